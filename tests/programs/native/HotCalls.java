import java.lang.ref.WeakReference;
import java.util.function.IntToLongFunction;

/** Native methods of many shapes, called from compiled code while another thread collects. */
public class HotCalls {
    static native double mix(byte a, float b, Object c, long d, double e, int f, String g, short h, float i, char j,
            double k, Object l, float m, double n, float o, double p, boolean q, double r, int[] s);
    native Object either(boolean first, Object other);
    static native boolean asBoolean(int bits);
    static native byte asByte(int bits);
    static native char asChar(int bits);
    static native short asShort(int bits);
    static native float halve(float value);
    static native Object ownClass();
    static native Object throwIfOdd(int value);
    static native long callBack(int depth, Object kept);
    static synchronized native boolean holdsOwnLock();
    static native int replaceable();
    static native void register(int answer);
    static native int slotsForChain(int length);
    static native int slotsForBatches(int batches, int size);
    static native boolean framesRelease();
    static native void leaveFramesOpen(Object object);
    static native String region(String text, int start, int count);

    static volatile boolean done;
    static WeakReference<Object> watched;

    static long fromNative(int depth, Object kept) {
        return depth == 0 ? new Throwable().getStackTrace()[1].getMethodName().length() : callBack(depth - 1, kept) + 1;
    }

    static Object makeWatched() {
        Object object = new Object();
        watched = new WeakReference<>(object);
        return object;
    }

    static boolean isWatchedGone() {
        System.gc();
        return watched.get() == null;
    }

    static void repeat(String name, IntToLongFunction call) {
        long sum = 0;
        for (int i = 0; i < 12_000; i++) {
            sum = sum * 31 + call.applyAsLong(i);
        }
        System.out.println(name + " " + sum);
    }

    public static void main(String[] args) {
        System.load(System.getProperty("library"));
        Thread collector = new Thread(() -> {
            for (int i = 0; i < 50 && !done; i++) {
                System.gc();
                java.util.concurrent.locks.LockSupport.parkNanos(5_000_000);
            }
        });
        collector.start();
        repeat("arguments", i -> (long) mix((byte) i, i, i % 2 == 0 ? null : "c", -i, i * 0.5, i * 3, "g" + i, (short) (i * 9),
                1.5f, (char) -i, 2, i % 3 == 0 ? null : new Object(), 3, 4, 5, 6, i % 5 == 0, i, new int[i % 7]));
        repeat("references", i -> {
            HotCalls receiver = new HotCalls();
            Object other = i % 3 == 0 ? null : new int[1];
            return receiver.either(i % 2 == 0, other) == (i % 2 == 0 ? receiver : other) && ownClass() == HotCalls.class ? i : -1;
        });
        repeat("results", i -> (asBoolean(i * 64) ? 1 : 0) + asByte(i * 7) + asChar(i * -77) + asShort(i * 77) + (long) halve(i));
        repeat("exceptions", i -> {
            try {
                return throwIfOdd(i).toString().length();
            } catch (IllegalStateException e) {
                return e.getStackTrace()[0].isNativeMethod() ? 100 : 200;
            }
        });
        repeat("callbacks", i -> callBack(i % 4, "kept" + i));
        repeat("synchronized", i -> holdsOwnLock() ? 1 : 0);
        repeat("registered", i -> {
            if (i % 2000 == 0) {
                register(i / 2000 % 3);
            }
            try {
                return replaceable();
            } catch (UnsatisfiedLinkError e) {
                return -1;
            }
        });
        repeat("open frames", i -> {
            leaveFramesOpen(makeWatched());
            return 1;
        });
        done = true;
        System.out.println("popping a frame releases it: " + framesRelease());
        System.out.println("deleted references are reused: " + (slotsForChain(20_000) < 200) + " " + (slotsForBatches(100, 50) < 200));
        System.out.println(region("plain text", 6, 4) + " " + region("\u0436wide\u0436", 1, 4) + region("end", 3, 0));
    }
}
