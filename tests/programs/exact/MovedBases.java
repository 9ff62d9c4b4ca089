// flags: -Xmx48m
import java.util.Arrays;

/** Only a pointer into each old buffer is live while the next is allocated, which may collect more than once. */
public class MovedBases {
    static int[] ints(int count) {
        if (count == 0) return null;
        int[] buffer = new int[4];
        for (int i = 0; i < count; i++) {
            if (i == buffer.length) buffer = Arrays.copyOf(buffer, 2 * i);
            buffer[i] = i + 1;
        }
        return buffer;
    }

    static Object[] objects(int count, Object item) {
        if (count == 0) return null;
        Object[] buffer = new Object[2];
        for (int i = 0; i < count; i++) {
            if (i == buffer.length) {
                Object[] larger = new Object[i + i / 2];
                System.arraycopy(buffer, 0, larger, 0, i);
                buffer = larger;
            }
            buffer[i] = item;
        }
        return buffer;
    }

    public static void main(String[] args) {
        for (int round = 0; round < 100_000; round++) {
            ints(round % 200 == 0 ? 10 : 0);
            objects(round % 200 == 0 ? 10 : 0, args);
        }
        Object[] kept = new Object[6];
        long sum = 0;
        for (int round = 0; round < 120; round++) {
            int[] numbers = ints(300_000 + round);
            Object[] items = objects(100_000 + round, numbers);
            kept[round % kept.length] = items;
            for (int i = 0; i < 100_000; i += 101) sum += items[i] == numbers ? numbers[3 * i] : -1;
        }
        System.out.println(sum);
    }
}
