import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Stops, suspends and resumes threads that are in each kind of loop and wait. */
@SuppressWarnings("removal")
public class ThreadControl {
    static final long WARM = 3_000_000;
    static final Object lock = new Object();
    static volatile long progress;
    static volatile String fate;

    interface Work {
        void run() throws Exception;
    }

    /** Nothing in the inner loop can throw, and only the handler needs `message`. */
    static void pureLoop(long rounds) {
        String message = "caught after " + Math.min(rounds, 7);
        long value = 1;
        progress++;
        try {
            for (long round = 0; round < rounds; round++) {
                value = value * 31 ^ round;
            }
        } catch (ThreadDeath death) {
            fate = message;
            throw death;
        }
        if (value == 42) fate = "impossible";
    }

    static void emptyLoopInLock() {
        synchronized (lock) {
            try {
                progress = WARM;
                while (true) {}
            } finally {
                fate = "finally, holding the lock: " + Thread.holdsLock(lock);
            }
        }
    }

    static void countingLoop() {
        int[] box = {0};
        synchronized (lock) {
            try {
                while (true) {
                    box[0] = 5;
                    progress++;
                }
            } finally {
                fate = "box " + box[0];
            }
        }
    }

    static synchronized int recursion(int depth) {
        progress++;
        return depth == 0 ? 1 : recursion(depth - 1) + recursion(depth - 1);
    }

    static void nativeLoop() {
        while (true) {
            progress += Runtime.getRuntime().freeMemory() >= 0 ? 20 : 0;
        }
    }

    static Thread start(Work work) {
        progress = 0;
        fate = "";
        Thread thread = new Thread(() -> {
            try {
                work.run();
                fate += " returned";
            } catch (ThreadDeath death) {
                fate += " died";
            } catch (Exception e) {
                fate += " " + e;
            }
        });
        thread.start();
        return thread;
    }

    static void awaitProgress(long goal) throws InterruptedException {
        while (progress < goal) Thread.sleep(1);
    }

    static void awaitState(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static void stop(String name, Thread thread) throws InterruptedException {
        thread.stop();
        thread.join();
        synchronized (lock) {
            synchronized (ThreadControl.class) {
                System.out.println(name + ":" + fate);
            }
        }
    }

    static void suspendAndStop(String name, Work work) throws InterruptedException {
        Thread thread = start(work);
        awaitProgress(WARM);
        boolean stoodStill = true;
        for (int round = 0; round < 10; round++) {
            thread.suspend();
            long seen = progress;
            if (round == 0) System.gc();
            Thread.sleep(2);
            stoodStill &= progress == seen;
            thread.resume();
            awaitProgress(seen + 1);
        }
        thread.suspend();
        stop(name + ", stood still " + stoodStill, thread);
    }

    static void stopLoops() throws InterruptedException {
        Thread thread = start(() -> {
            for (int call = 0; call < 20_000; call++) pureLoop(50);
            pureLoop(Long.MAX_VALUE);
        });
        awaitProgress(20_001);
        Thread.sleep(300);
        stop("pure loop", thread);

        thread = start(ThreadControl::emptyLoopInLock);
        awaitProgress(WARM);
        Thread.sleep(300);
        stop("empty loop", thread);

        suspendAndStop("counting loop", ThreadControl::countingLoop);
        suspendAndStop("recursion", () -> recursion(100));
        suspendAndStop("native calls", ThreadControl::nativeLoop);
    }

    static void stopWait(String name, Thread.State state, Work work) throws InterruptedException {
        Thread thread = start(work);
        awaitState(thread, state);
        stop(name, thread);
    }

    static void stopWaits() throws InterruptedException {
        stopWait("sleep", Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        stopWait("latch", Thread.State.WAITING, () -> new CountDownLatch(1).await());
        stopWait("park", Thread.State.WAITING, () -> {
            while (true) LockSupport.park();
        });
        stopWait("wait", Thread.State.WAITING, () -> {
            synchronized (lock) {
                lock.wait();
            }
        });
    }

    static void suspendWhileBlocked() throws InterruptedException {
        Thread thread;
        synchronized (lock) {
            thread = start(() -> {
                synchronized (lock) {
                    progress++;
                }
            });
            awaitState(thread, Thread.State.BLOCKED);
            thread.suspend();
        }
        Thread.sleep(20);
        synchronized (lock) {
            boolean isShown = ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId()).isSuspended();
            System.out.println("suspended while blocked: progress " + progress + ", shown " + isShown);
        }
        thread.resume();
        thread.join();
        System.out.println("resumed: progress " + progress);
    }

    static void controlItself() throws InterruptedException {
        start(() -> Thread.currentThread().stop()).join();
        System.out.println("stopped itself:" + fate);
        Thread thread = start(() -> Thread.currentThread().suspend());
        while (!ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId()).isSuspended()) Thread.sleep(1);
        thread.resume();
        thread.join();
        System.out.println("suspended itself:" + fate);
        thread.stop();
        thread.suspend();

        Thread unborn = new Thread(() -> System.out.println("a stopped thread has run"));
        unborn.stop();
        unborn.start();
        unborn.join();
    }

    public static void main(String[] args) throws InterruptedException {
        stopLoops();
        stopWaits();
        suspendWhileBlocked();
        controlItself();
    }
}
