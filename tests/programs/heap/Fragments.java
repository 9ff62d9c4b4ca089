// flags: -Xmx64m
/** Leaves holes all over the heap, and then wants half of it in one piece. */
public class Fragments {
    public static void main(String[] args) {
        byte[][] small = new byte[45_000][];
        for (int i = 0; i < small.length; i++) {
            small[i] = new byte[1000];
            small[i][999] = (byte) i;
        }
        System.gc();
        for (int i = 0; i < small.length; i++) {
            small[i] = i % 4 == 0 ? small[i] : null;
        }
        long[] large = new long[5 << 20];
        long sum = large.length;
        for (byte[] kept : small) {
            sum = 31 * sum + (kept == null ? 0 : kept[999]);
        }
        System.out.println(sum);
    }
}
