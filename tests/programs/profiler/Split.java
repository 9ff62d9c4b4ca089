import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Divides its CPU time in known ways. It runs by that clock, so the count of samples does not depend on the machine. */
public class Split {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static long sink = 1;

    /** Each step needs the last, so it takes the same time wherever it stands. */
    static long mix(long x) {
        x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L;
        x = (x ^ x >>> 31) * 0xBF58476D1CE4E5B9L;
        x = (x ^ x >>> 27) * 0x94D049BB133111EBL;
        return (x ^ x >>> 33) * 0xD6E8FEB86659FD93L;
    }

    static long once(long x) {
        return mix(x);
    }

    static long thrice(long x) {
        return mix(mix(mix(x)));
    }

    /** At level 4 it has no call and no poll between its two parts. */
    static void withinOneLoop() {
        long x = sink;
        for (int i = 0; i < 20_000; i++) x = thrice(once(x));
        sink = x;
    }

    static void twoLines() {
        long x = sink;
        for (int i = 0; i < 20_000; i++) x = (x ^ x >>> 29) * 31 + i;
        sink = x;
    }

    static void spend(long millis, Runnable work) {
        for (long end = THREADS.getCurrentThreadCpuTime() + millis * 1_000_000; THREADS.getCurrentThreadCpuTime() < end; ) {
            work.run();
        }
    }

    static void half() {
        spend(250, Split::twoLines);
    }

    static void threeTenths() {
        spend(150, Split::twoLines);
    }

    static void fifth() {
        spend(100, Split::twoLines);
    }

    public static void main(String[] args) throws InterruptedException {
        if (Boolean.getBoolean("inlined")) {
            spend(6000, Split::withinOneLoop);
            return;
        }
        for (int round = 0; round < 4; round++) {
            Thread other = new Thread(Split::threeTenths);
            other.start();
            half();
            // Waiting takes no CPU time, and must get no samples.
            Thread.sleep(50);
            fifth();
            other.join();
        }
    }
}
