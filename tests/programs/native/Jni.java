// A user's library calls each family of JNI functions, from Java's threads and from its own.
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;

public class Jni {
    static class Base { String who() { return "base"; } }

    static class Derived extends Base {
        boolean z; byte b; char c; short s; int i; long j; float f; double d; Object o;
        static double shared;
        Derived(int i, float f) { this.i = i; this.f = f; }
        @Override String who() { return "derived"; }
        @Override public String toString() { return z + " " + b + " " + (int) c + " " + s + " " + i + " " + j + " " + f + " " + d + " " + o; }
    }

    static native double sum(byte a, float b, short c, double d, char e, long f, int g, boolean h, Object i, int j,
            double k, double l, double m, double n, double o, double p, float q, long r);
    static native Object fields();
    static native String calls(Base receiver);
    static native String strings(String text);
    static native void arrays(int[] numbers, double[] reals, Object[] objects);
    static native void exceptions(int kind);
    static native boolean references(Object kept);
    static native ByteBuffer buffers(ByteBuffer direct);
    static native Object reflect(Method method, Field field);
    static native synchronized boolean monitors(Object lock);
    static native int threads();
    static native int registered(int value);
    static native int größe$_1(int[] overloaded);
    static native int größe$_1(String overloaded);
    static native void absent();

    static String mixed(byte a, float b, char c, double d, long e, boolean f, Object g, short h, int i, int j) {
        return a + " " + b + " " + c + " " + d + " " + e + " " + f + " " + g + " " + h + " " + i + " " + j;
    }

    static void say(String text) { System.out.println(text); }
    static void fail() { throw new IllegalStateException("from Java"); }
    static int recurse(int depth) { return recurse(depth + 1) + 1; }

    static void attached() {
        Thread me = Thread.currentThread();
        System.gc();
        say(me.getName() + " " + me.isDaemon() + " " + me.getThreadGroup().getName() + " " + me.isAlive());
        try { recurse(0); } catch (StackOverflowError e) { say("overflow"); }
        last = me;
    }

    static Thread last;

    public static void main(String[] args) throws Exception {
        System.load(System.getProperty("library"));
        double total = 0;
        for (int n = 0; n < 30_000; n++) total += sum((byte) -1, 2, (short) -3, 4, '\uffff', 1L << 40, n, true, args, 9, 1, 2, 3, 4, 5, 6, 7, -8);
        say("" + (long) total);
        say(fields() + " " + Derived.shared);
        say(calls(new Derived(0, 0)));
        say(Arrays.toString(strings("a\u0000\u00e9\u20ac\ud83d\ude00").chars().toArray()));
        int[] numbers = {1, 2, 3, 4};
        double[] reals = {0.5, 1.5};
        Object[] objects = {"first", null, null};
        arrays(numbers, reals, objects);
        say(Arrays.toString(numbers) + Arrays.toString(reals) + Arrays.deepToString(objects));
        for (int kind = 0; kind < 9; kind++) {
            try { exceptions(kind); say("none"); } catch (Throwable e) { say(e.getClass().getName() + (kind < 3 ? e.getMessage() : "")); }
        }
        say("" + references(args));
        ByteBuffer made = buffers(ByteBuffer.allocateDirect(5).put(0, (byte) 42));
        say(made.capacity() + " " + made.get(0) + " " + made.get(1));
        say("" + reflect(Jni.class.getDeclaredMethod("say", String.class), Derived.class.getDeclaredField("j")));
        say("" + monitors(args) + Thread.holdsLock(args));
        say(threads() + " " + last.getState());
        say(registered(20) + " " + größe$_1(numbers) + " " + größe$_1("abc"));
        try { absent(); } catch (UnsatisfiedLinkError e) { say(e.getMessage()); }
    }
}
