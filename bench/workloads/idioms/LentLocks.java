/** A synchronized generator that is made for one task, and seeded by a call that is not inlined. */
public class LentLocks {
    static int rounds = 1500;
    static int warmUpSteps = 300;

    static final class Generator {
        private long state;

        synchronized long next() {
            state ^= state << 13;
            state ^= state >>> 7;
            return state ^= state << 17;
        }
    }

    /** The recursion is deeper than any compiler inlines. */
    static void seed(Generator generator, int steps) {
        generator.state = generator.state * 31 + steps;
        if (steps > 0) {
            seed(generator, steps - 10);
        }
    }

    static long pass() {
        Generator generator = new Generator();
        seed(generator, warmUpSteps);
        long sum = 0;
        for (int i = 0; i < 2000; i++) {
            sum += generator.next() & 255;
        }
        return sum;
    }

    public static long run() {
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            checksum = checksum * 31 + pass();
        }
        return checksum;
    }
}
