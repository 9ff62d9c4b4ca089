import java.util.concurrent.locks.LockSupport;

/**
 * A thread that writes to {@link #SHARED} without synchronization. What a program reads there is left to chance, so it
 * observes only what holds in every race: each value is one that some thread wrote, and each object is whole.
 */
final class Racer extends Thread {
    static final int A = 0x11111011;
    static final int B = 0x22222222;
    /** Programs may set it in the ints. */
    static final int BIT = 0x100;
    static final Racer SHARED = new Racer();
    private static final int WRITES_PER_WAKING = 300;

    int word = A;
    final int[] words = new int[44];
    int[] sized = new int[1];
    Object object = new Node(A);
    private volatile boolean isDone;
    private int flaws;

    static {
        java.util.Arrays.fill(SHARED.words, A);
        SHARED.setDaemon(true);
        SHARED.start();
        Trial.races = true;
    }

    static boolean isWhole(int word) {
        return (word & ~BIT) == A || (word & ~BIT) == B;
    }

    @Override
    public void run() {
        for (int turn = 0; !isDone; turn++) {
            write(turn, turn % 2 == 0 ? A : B);
            if (turn % WRITES_PER_WAKING == 0) {
                LockSupport.park();
            }
        }
    }

    private void write(int turn, int value) {
        int index = turn / 3 % words.length;
        flaws += isWhole(word) && isWhole(words[index]) ? 0 : 1;
        word = value;
        words[index] = value;
        if (turn % 31 == 0) {
            sized = new int[1 + turn % 40];
            object = turn % 2 == 0 ? new Node(value) : new int[2];
        }
    }

    static void wake() {
        LockSupport.unpark(SHARED);
    }

    /** Gives the count of torn values that the thread has read. */
    static int finish() {
        SHARED.isDone = true;
        wake();
        try {
            SHARED.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        return SHARED.flaws;
    }
}
