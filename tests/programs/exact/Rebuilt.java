// flags: -Xmx32m
/** A deep stack of frames with removed arrays is invalidated at once. The arrays together are larger than the heap. */
public class Rebuilt {
    static class Base {
        int bottom(boolean load) {
            return load ? new Late().bottom(false) : 1;
        }
    }

    static class Late extends Base {
        @Override
        int bottom(boolean load) {
            return 2;
        }
    }

    static final boolean KEEPS = Boolean.getBoolean("keeps");
    static Base base = new Base();
    static Object[] kept;

    static long down(int depth, boolean load) {
        long[] local = new long[60];
        local[7] = depth;
        long below = depth == 0 ? base.bottom(load) : down(depth - 1, load);
        if (KEEPS && load) kept[depth] = local;
        return below + local[7] + base.bottom(false);
    }

    static void run() {
        for (int i = 0; i < 2000; i++) down(50, false);
        try {
            kept = new Object[150_001];
            System.out.println(down(150_000, true));
        } catch (OutOfMemoryError expected) {
            kept = null;
            System.out.println("out of memory, and then " + down(10, false));
        }
    }

    public static void main(String[] args) {
        new Thread(null, Rebuilt::run, "deep", 256 << 20).start();
    }
}
