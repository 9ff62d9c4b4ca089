// flags: -Xmx16m
/** The frame that catches OutOfMemoryError has a removed object, which is rebuilt while the heap is still full. */
public class FullHandler {
    static final class Counter {
        int count;
    }

    static Object[] chain;

    static boolean fill(int links) {
        Counter counter = new Counter();
        try {
            for (; counter.count < links; counter.count++) chain = new Object[] {chain, new long[200 + links % 2]};
        } catch (OutOfMemoryError expected) {
            chain = null;
            return counter.count > 1000;
        }
        chain = null;
        return false;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) fill(3);
        System.out.println(fill(Integer.MAX_VALUE));
    }
}
