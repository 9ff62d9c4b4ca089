/** One thread writes two values in turn, and another sets one bit in them or copies them. No mixture may appear. */
public class Torn {
    static final int A = 0x11111011, B = 0x22222222, BIT = 0x100;
    static final int[] WORDS = new int[64];
    static int word = A;
    static volatile boolean done;
    static volatile int strange;

    static void setBits(int[] words, int index) {
        word |= BIT;
        words[index] |= BIT;
    }

    static void check(int seen) {
        if ((seen & ~BIT) != A && (seen & ~BIT) != B) strange = seen;
    }

    public static void main(String[] args) throws InterruptedException {
        java.util.Arrays.fill(WORDS, A);
        Thread other =
                new Thread(
                        () -> {
                            for (int[] copy = new int[64]; !done; check(copy[2])) {
                                setBits(WORDS, 3);
                                System.arraycopy(WORDS, 1, copy, 0, 61);
                            }
                        });
        other.start();
        for (int turn = 0; turn < 3_000_000 && !done; turn++) {
            check(word);
            check(WORDS[3]);
            word = WORDS[3] = turn % 2 == 0 ? A : B;
        }
        done = true;
        System.out.println(Integer.toHexString(strange));
    }
}
