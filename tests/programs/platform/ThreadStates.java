// A notified thread waits to take the monitor again, so it is blocked, and can be part of a deadlock.
import java.lang.management.*;

public class ThreadStates {
    static final Object OUTER = new Object(), INNER = new Object();

    static Thread runUntil(Thread.State state, Runnable body) {
        Thread thread = new Thread(body);
        thread.setDaemon(true);
        thread.start();
        while (thread.getState() != state) Thread.yield();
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

    public static void main(String[] args) {
        Thread waiter = runUntil(Thread.State.WAITING, ThreadStates::await);
        Thread notifier = runUntil(Thread.State.BLOCKED, ThreadStates::notifyAndBlock);
        ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(waiter.getId());
        System.out.println(waiter.getState() + " by the notifier: " + (info.getLockOwnerId() == notifier.getId()));
        System.out.println("waited " + info.getWaitedCount() + ", blocked " + info.getBlockedCount());
    }
}
