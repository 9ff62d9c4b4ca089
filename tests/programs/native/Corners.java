// What native libraries rely on, at the edges of JNI's specification and a little beyond.
import java.lang.management.*;
import java.lang.reflect.*;

@SuppressWarnings("deprecation")
public class Corners {
    static class Peer {
        @Override
        protected native void finalize();
    }

    static class LazyField {
        static int value = Integer.parseInt("7");
    }

    static int lazyMethodState;

    static class LazyMethod {
        static {
            lazyMethodState = 8;
        }

        static int get() {
            return lazyMethodState;
        }
    }

    static class NoMessage extends RuntimeException {}

    static native int finalized();

    static native void registerAtExit();

    static native int enter(Object object);

    static native int exit(Object object);

    static native int read(Class<?> holder, Field field);

    static native int call(Class<?> holder, Method method);

    static native void fail(int how, Object subject);

    static native void leaveThreadsAttached();

    /** A new thread calls `workEarly`, and then `workLate` from one of its destructors. */
    static native void workInDestructor();

    static void workEarly() {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) sum += i % 7;
        System.out.println("early: " + (sum + StackWalker.getInstance().walk(frames -> frames.count())));
    }

    static void workLate() {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) sum += i % 9;
        System.out.println("late: " + (sum + StackWalker.getInstance().walk(frames -> frames.count())));
    }

    static native void giveUp();

    static int calls;

    static void count() {
        calls += String.valueOf(calls).intern().length();
    }

    static void attempt(Runnable action) {
        try {
            action.run();
            System.out.println("no exception");
        } catch (Throwable e) {
            System.out.println(e);
        }
    }

    static boolean isFree(Object lock) throws Exception {
        Thread other =
                new Thread(
                        () -> {
                            synchronized (lock) {
                            }
                        });
        other.start();
        while (other.isAlive() && other.getState() != Thread.State.BLOCKED) Thread.yield();
        // A thread that is ending may be blocked on its own monitor.
        ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(other.getId());
        return info == null || info.getLockOwnerId() != Thread.currentThread().getId();
    }

    static void enterInBlock(Object lock) {
        synchronized (lock) {
            enter(lock);
        }
    }

    static void monitors() throws Exception {
        Object lock = new Object();
        int held = 0;
        for (int i = 0; i < 20_000; i++) {
            enterInBlock(lock);
            if (Thread.holdsLock(lock)) held++;
            exit(lock);
        }
        System.out.println("held after the block: " + held + ", free: " + isFree(lock));
        enter(lock);
        long[] self = {Thread.currentThread().getId()};
        for (MonitorInfo it : ManagementFactory.getThreadMXBean().getThreadInfo(self, true, false)[0].getLockedMonitors()) {
            System.out.println("locked at depth " + it.getLockedStackDepth());
        }
        synchronized (lock) {
            exit(lock);
            System.out.println("free inside the block: " + isFree(lock));
        }
        System.out.println("held after both: " + Thread.holdsLock(lock));
        attempt(() -> exit(new Object()));
    }

    public static void main(String[] args) throws Exception {
        System.load(System.getProperty("library"));
        if (args.length > 0) giveUp();
        System.out.println(read(LazyField.class, LazyField.class.getDeclaredField("value")));
        System.out.println(call(LazyMethod.class, LazyMethod.class.getDeclaredMethod("get")));
        new Peer();
        for (int i = 0; i < 1000 && finalized() == 0; i++) {
            System.gc();
            System.runFinalization();
        }
        System.out.println("native finalizers run: " + finalized());
        monitors();
        Object[] subjects = {
            null, null, null, null, null, null, null, null, new int[1], new int[1][1][1],
            java.nio.ByteBuffer.allocate(1), null, Class.class, NoMessage.class, String.class
        };
        for (int how = 0; how < subjects.length; how++) {
            int chosen = how;
            attempt(() -> fail(chosen, subjects[chosen]));
        }
        System.out.println("calls with an exception pending: " + calls);
        workInDestructor();
        leaveThreadsAttached();
        System.gc();
        System.out.println("listed: " + Thread.getAllStackTraces().containsKey(Thread.currentThread()));
        registerAtExit();
    }
}
