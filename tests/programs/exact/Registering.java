/** Registering an object for finalization allocates. The frames then lie where numbers have been. */
public class Registering {
    static final class Mortal {
        static int finalized;
        final int id;

        Mortal(int id) {
            this.id = id;
        }

        @Override
        @SuppressWarnings("deprecation")
        protected void finalize() {
            finalized++;
        }
    }

    /** Leaves numbers that are no addresses in the slots above its caller's frame. */
    static long litter(long a, long b, long c, long d, long e, long f, long g, long h, int depth) {
        long x = a * 0x7E0A_F096_4CE8_3AC1L | 1L << 62;
        return depth == 0 ? x : litter(x, x, x, x, x, x, x, x, depth - 1);
    }

    static int shifted(int depth, int id) {
        return depth == 0 ? make(id) : shifted(depth - 1, id);
    }

    static int make(int id) {
        return new Mortal(id).id;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += litter(i, 0, 0, 0, 0, 0, 0, 0, 4) + shifted(i % 3, i);
        }
        System.out.println(sum);
    }
}
