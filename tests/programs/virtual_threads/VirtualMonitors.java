// Monitors on virtual threads. Where a release lets them unmount, far more hold, want or await one than there are carriers.
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

public class VirtualMonitors {
    interface Job { void run() throws Exception; }

    static final boolean UNMOUNTS = Runtime.version().feature() >= 24;
    static final int MANY = UNMOUNTS ? 500 : 1;
    static final Object LOCK = new Object();
    static long counter;
    static int turn;
    static boolean isOpen;

    static Thread start(Thread.Builder builder, Job job) {
        return builder.start(() -> {
            try {
                job.run();
            } catch (Exception e) {
                System.out.println(e + ", interrupted: " + Thread.currentThread().isInterrupted());
            }
        });
    }

    static List<Thread> startAll(int count, Job job) {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) threads.add(start(Thread.ofVirtual(), job));
        return threads;
    }

    static void awaitAll(List<Thread> threads, Thread.State state) throws InterruptedException {
        for (Thread thread : threads) while (thread.getState() != state) Thread.sleep(1);
    }

    static void joinAll(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) thread.join();
    }

    static synchronized void add(int amount) {
        long before = counter;
        if (before % 97 == 0) Thread.yield();
        counter = before + amount;
    }

    static void contend() throws InterruptedException {
        Job job = () -> { for (int i = 0; i < 3000; i++) add(1); };
        List<Thread> threads = startAll(20, job);
        threads.add(start(Thread.ofPlatform(), job));
        joinAll(threads);
        System.out.println("counted: " + counter);
    }

    static void parkWhileHolding() throws InterruptedException {
        CountDownLatch all = new CountDownLatch(MANY);
        AtomicInteger held = new AtomicInteger();
        joinAll(startAll(MANY, () -> {
            Object own = new Object();
            synchronized (own) {
                all.countDown();
                all.await();
                if (Thread.holdsLock(own)) held.incrementAndGet();
            }
        }));
        System.out.println("held across a park: " + held);
    }

    static void block() throws InterruptedException {
        List<Thread> threads;
        synchronized (LOCK) {
            threads = startAll(MANY, () -> { synchronized (LOCK) { turn++; } });
            awaitAll(threads, Thread.State.BLOCKED);
            System.gc();
        }
        joinAll(threads);
        System.out.println("entered: " + turn);
    }

    static void awaitNotification() throws InterruptedException {
        List<Thread> threads = startAll(MANY, () -> { synchronized (LOCK) { while (!isOpen) LOCK.wait(); turn++; } });
        awaitAll(threads, Thread.State.WAITING);
        System.gc();
        synchronized (LOCK) {
            isOpen = true;
            LOCK.notifyAll();
            awaitAll(threads, Thread.State.BLOCKED);
        }
        joinAll(threads);
        System.out.println("notified: " + turn);
    }

    static void takeTurns() throws InterruptedException {
        turn = 0;
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            int own = i;
            threads.add(start(i == 0 ? Thread.ofPlatform() : Thread.ofVirtual(), () -> {
                for (int round = 0; round < 1000; round++) {
                    synchronized (LOCK) {
                        while (turn % 3 != own) LOCK.wait(own == 1 ? 1 : 0);
                        turn++;
                        LOCK.notifyAll();
                    }
                }
            }));
        }
        joinAll(threads);
        System.out.println("turns: " + turn);
    }

    static void interrupt(Thread.State state, Job job) throws InterruptedException {
        List<Thread> thread = startAll(1, job);
        awaitAll(thread, state);
        thread.get(0).interrupt();
        joinAll(thread);
    }

    // A class's initializer pins. Its thread must get the lock although the one before it in the queue has no carrier.
    static class Pinning {
        static {
            LockSupport.parkNanos(1_000_000);
            synchronized (LOCK) { turn++; }
        }

        static void use() {}
    }

    static void overtake() throws InterruptedException {
        turn = 0;
        List<Thread> threads;
        synchronized (LOCK) {
            threads = startAll(1, () -> { synchronized (LOCK) { turn++; } });
            awaitAll(threads, Thread.State.BLOCKED);
            threads.addAll(startAll(1, Pinning::use));
            awaitAll(threads, Thread.State.BLOCKED);
        }
        joinAll(threads);
        System.out.println("with every carrier pinned: " + turn);
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", args.length > 0 ? args[0] : "3");
        contend();
        parkWhileHolding();
        block();
        awaitNotification();
        takeTurns();
        interrupt(Thread.State.WAITING, () -> { synchronized (LOCK) { LOCK.wait(); } });
        interrupt(Thread.State.TIMED_WAITING, () -> { synchronized (LOCK) { LOCK.wait(100_000); } });
        interrupt(Thread.State.TIMED_WAITING, () -> Thread.sleep(100_000));
        if (UNMOUNTS) overtake();
    }
}
