// Parks many virtual threads deep in frames of every tier. Meanwhile their objects move, the code under them loses an
// assumption, and the sweeper runs. Each must wake with the values that it had.
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;

public class ParkedFrames {
    record Pair(long number, String text) {}

    static class Step {
        long apply(long value) { return value + 1; }
    }

    static class LateStep extends Step {
        @Override long apply(long value) { return value + 1000; }
    }

    static final int THREADS = 300;
    static Step step = new Step();

    interface Pause { void at() throws InterruptedException; }

    // The pair need not be allocated, the array is live across the pause, and `step` is read only after it.
    static long descend(int depth, long seed, double scale, Pause pause) throws InterruptedException {
        Pair pair = new Pair(seed * 31 + depth, "d" + depth % 7);
        int[] kept = {depth, (int) seed};
        long below = 0;
        if (depth == 0) {
            pause.at();
        } else {
            below = descend(depth - 1, seed + 1, scale * 1.5, pause);
        }
        return step.apply(below) + pair.number() + pair.text().hashCode() + kept[0] * kept[1] + (long) scale;
    }

    static long loop(int seed) {
        List<int[]> recent = new ArrayList<>();
        long sum = 0;
        for (int i = 0; i < 150_000; i++) {
            if (i % 1000 == 0) {
                recent.add(new int[] {i + seed});
                Thread.yield();
            }
            sum += recent.get(i % recent.size())[0];
        }
        return sum;
    }

    static int overflow(int depth) {
        if (depth == 100) Thread.yield();
        return overflow(depth + 1) + 1;
    }

    static int count(int depth) {
        if (depth == 0) Thread.yield();
        return depth == 0 ? 0 : count(depth - 1) + 1;
    }

    static void churn() {
        Object[] ring = new Object[64];
        for (int i = 0; i < 400_000; i++) ring[i & 63] = new int[16];
    }

    static void round(String label, Runnable whileParked) throws InterruptedException {
        CountDownLatch parked = new CountDownLatch(THREADS), gate = new CountDownLatch(1);
        AtomicLong total = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int seed = i;
            threads.add(Thread.startVirtualThread(() -> {
                try {
                    for (int turn = 0; turn < 20; turn++) total.addAndGet(descend(seed % 20, turn, 1, Thread::yield));
                    total.addAndGet(descend(seed % 40, seed, 1, () -> { parked.countDown(); gate.await(); }));
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }));
        }
        parked.await();
        for (Thread thread : threads) while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        whileParked.run();
        long frames = 0;
        for (Thread thread : threads) {
            for (StackTraceElement frame : thread.getStackTrace()) if (frame.getMethodName().equals("descend")) frames++;
        }
        gate.countDown();
        for (Thread thread : threads) thread.join();
        System.out.println(label + ": " + total + ", " + frames + " frames");
    }

    static void onVirtualThread(Runnable job) throws InterruptedException {
        Thread.startVirtualThread(job).join();
    }

    public static void main(String[] args) throws Exception {
        round("young collections", ParkedFrames::churn);
        round("full collections", () -> { System.gc(); churn(); System.gc(); });
        round("a new subclass", () -> {
            try {
                step = (Step) Class.forName("ParkedFrames$LateStep").getDeclaredConstructor().newInstance();
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
            System.gc();
        });
        round("afterwards", ParkedFrames::churn);

        AtomicLong sum = new AtomicLong();
        List<Thread> loops = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            int seed = i;
            loops.add(Thread.startVirtualThread(() -> sum.addAndGet(loop(seed))));
        }
        for (Thread thread : loops) thread.join();
        System.out.println("loops: " + sum);

        onVirtualThread(() -> System.out.println("depth: " + count(1500)));
        onVirtualThread(() -> {
            try {
                overflow(1);
            } catch (StackOverflowError e) {
                Thread.yield();
                System.out.println("overflow: " + count(10));
            }
        });
        onVirtualThread(() -> {
            Thread.yield();
            List<String> walked = StackWalker.getInstance().walk(all -> all.map(it -> it.getClassName()).toList());
            System.out.println("walked: " + walked + ", trace: " + new Throwable().getStackTrace().length);
        });
    }
}
