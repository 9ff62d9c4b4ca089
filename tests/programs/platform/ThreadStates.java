// What the VM says of threads and of itself. A notified thread waits to take the monitor again, so it is blocked.
import java.lang.management.*;

public class ThreadStates {
    static final Object OUTER = new Object(), INNER = new Object();

    /** Without a state, it does not wait. */
    static Thread runUntil(Thread.State state, Runnable body) {
        Thread thread = new Thread(body);
        thread.setDaemon(true);
        thread.start();
        while (state != null && thread.getState() != state) Thread.yield();
        return thread;
    }

    static void await() {
        synchronized (OUTER) {
            synchronized (INNER) {
                try {
                    INNER.wait();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }
        }
    }

    static void notifyAndBlock() {
        synchronized (INNER) {
            INNER.notify();
            synchronized (OUTER) {
            }
        }
    }

    static int tracedDepth(int depth) {
        return depth > 0 ? tracedDepth(depth - 1) : Thread.getAllStackTraces().get(Thread.currentThread()).length;
    }

    static void select() {
        try {
            java.nio.channels.Selector.open().select();
        } catch (java.io.IOException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        Thread waiter = runUntil(Thread.State.WAITING, ThreadStates::await);
        Thread notifier = runUntil(Thread.State.BLOCKED, ThreadStates::notifyAndBlock);
        ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(waiter.getId());
        System.out.println(waiter.getState() + " by the notifier: " + (info.getLockOwnerId() == notifier.getId()));
        System.out.println("waited " + info.getWaitedCount() + ", blocked " + info.getBlockedCount());

        int listed = 0;
        for (int i = 0; i < 50; i++) {
            Thread started = runUntil(null, ThreadStates::await);
            if (Thread.getAllStackTraces().containsKey(started)) listed++;
        }
        System.out.println("listed as soon as started: " + listed);
        long selector = runUntil(Thread.State.RUNNABLE, ThreadStates::select).getId();
        while (!ManagementFactory.getThreadMXBean().getThreadInfo(selector).isInNative()) Thread.sleep(10);
        System.out.println("blocked in native code: " + info.isInNative());
        System.out.println("a whole deep stack: " + (tracedDepth(2000) > 2000));
        System.out.println("an initial heap: " + (ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getInit() > 0));
        System.out.println(new sun.misc.Signal("CLD").getNumber() + " " + new sun.misc.Signal("POLL").getNumber());
    }
}
