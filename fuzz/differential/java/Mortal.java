import java.util.concurrent.atomic.AtomicInteger;

/** An object with a finalizer, which must run at most once and only on what the constructor has built. */
final class Mortal {
    private static final AtomicInteger FLAWS = new AtomicInteger();

    final int odd;
    final long square;
    final Node node;
    private boolean isFinalized;

    static {
        Trial.finalizes = true;
    }

    Mortal(int seed, Node node) {
        odd = seed | 1;
        square = (long) odd * odd;
        this.node = node == null ? new Node(0) : node;
    }

    @Override
    @SuppressWarnings("deprecation")
    protected void finalize() {
        if (isFinalized || odd == 0 || square != (long) odd * odd || node == null) {
            FLAWS.incrementAndGet();
        }
        isFinalized = true;
    }

    /** Gives the count of finalizers that saw something wrong. */
    static int finish() {
        System.gc();
        System.runFinalization();
        return FLAWS.get();
    }
}
