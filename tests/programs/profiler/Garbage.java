/** Allocates in a strict rhythm, which a sampler with a fixed interval would misjudge. It prints the bytes of each kind. */
public class Garbage {
    static final class Small {
        long value;
    }

    static volatile Object sink;

    static void small() {
        sink = new Small();
    }

    static void medium() {
        sink = new long[4];
    }

    static void large() {
        sink = new byte[(1 << 20) - 16];
    }

    static void round() {
        for (int i = 0; i < 1 << 14; i++) {
            small();
            medium();
        }
        large();
    }

    public static void main(String[] args) throws InterruptedException {
        var threads = (com.sun.management.ThreadMXBean) java.lang.management.ManagementFactory.getThreadMXBean();
        long[] bytes = new long[3];
        Runnable[] kinds = {Garbage::small, Garbage::medium, Garbage::large};
        for (int kind = 0; kind < 3; kind++) {
            kinds[kind].run();
            long before = threads.getCurrentThreadAllocatedBytes();
            kinds[kind].run();
            bytes[kind] = (threads.getCurrentThreadAllocatedBytes() - before) << (kind < 2 ? 14 : 0);
        }
        // The samples come at a rate in time, so it takes its time.
        long rounds = 0;
        for (long end = System.nanoTime() + 6_000_000_000L; System.nanoTime() < end; rounds++) {
            round();
            Thread.sleep(5);
        }
        for (long ofRound : bytes) System.out.println(ofRound * rounds);
    }
}
