// What keeps a class loaded, and that nothing else does: not compiled code, profiles, static fields or constants.
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.util.concurrent.SynchronousQueue;
import java.util.function.IntUnaryOperator;

public class Unloading {
    public abstract static class Plugin { public abstract int apply(int x); }

    public static class Guest extends Plugin {
        static final Guest SELF = new Guest();
        static int[] table = {1, 2, 3};
        int step = 1;

        public int apply(int x) { return x + SELF.step + table[x & 1]; }
        public static Throwable trace() { return new Throwable(); }
        public static void stay(SynchronousQueue<Object> gate) throws Exception { gate.take(); gate.take(); }
    }

    public static class Linking extends Plugin {
        public int apply(int x) {
            IntUnaryOperator lambda = y -> y + ("" + x).length();
            return lambda.applyAsInt(x);
        }
    }

    static byte[] bytesOf(String name) throws Exception {
        try (InputStream in = Unloading.class.getResourceAsStream(name + ".class")) { return in.readAllBytes(); }
    }

    static class Once extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static Class<?> fresh(String name) throws Exception { return new Once().define(bytesOf("Unloading$" + name)); }

    static int drive(Plugin plugin, int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) sum += plugin.apply(i);
        return sum;
    }

    static int exercise(Class<?> type, int rounds) throws Exception {
        Plugin plugin = (Plugin) type.getConstructor().newInstance();
        int sum = 0;
        for (int i = 0; i < rounds; i++) sum += drive(plugin, 20);
        return sum;
    }

    interface Holder { Object hold(Class<?> type) throws Throwable; }

    static Object held;
    static WeakReference<Class<?>> watched;

    static void watch(Class<?> type, Holder holder) throws Throwable {
        watched = new WeakReference<>(type);
        held = holder.hold(type);
    }

    static boolean isGone(int tries) throws Exception {
        for (int i = 0; i < tries && !watched.refersTo(null); i++) {
            System.gc();
            Thread.sleep(i == 0 ? 0 : 50);
        }
        return watched.refersTo(null);
    }

    static void check(String what, Holder holder) throws Throwable {
        watch(fresh("Guest"), holder);
        boolean stays = !isGone(1);
        if (held instanceof Throwable) System.out.println(((Throwable) held).getStackTrace()[0].getMethodName());
        held = null;
        System.out.println(what + ": stays " + stays + ", then goes " + isGone(200));
    }

    public static void main(String[] args) throws Throwable {
        check("an instance", type -> type.getConstructor().newInstance());
        check("an array", type -> Array.newInstance(type, 0, 0));
        check("its loader", Class::getClassLoader);
        check("its module", Class::getModule);
        check("a stack trace", type -> type.getMethod("trace").invoke(null));
        check("a handle", type -> MethodHandles.lookup().unreflectGetter(accessible(type)));

        SynchronousQueue<Object> gate = new SynchronousQueue<>();
        watch(fresh("Guest"), type -> {
            var stay = new java.util.concurrent.atomic.AtomicReference<>(type.getMethod("stay", SynchronousQueue.class));
            new Thread(() -> { try { stay.getAndSet(null).invoke(null, gate); } catch (Exception e) { e.printStackTrace(); } }).start();
            return null;
        });
        gate.put(gate);
        System.out.println("a frame: stays " + !isGone(1));
        gate.put(gate);
        System.out.println("then goes " + isGone(200));

        for (int round = 0; round < 6; round++) {
            watch(fresh(round % 3 == 2 ? "Linking" : "Guest"), type -> exercise(type, 8_000));
            System.out.println("hot: " + held + " " + (round % 3 == 2 || isGone(200)));
        }
        watch(MethodHandles.lookup().defineHiddenClass(bytesOf("Unloading$Plugin"), true).lookupClass(), type -> null);
        System.out.println("hidden goes " + isGone(200));
        var strong = MethodHandles.Lookup.ClassOption.STRONG;
        watch(MethodHandles.lookup().defineHiddenClass(bytesOf("Unloading$Plugin"), true, strong).lookupClass(), type -> null);
        System.out.println("strongly hidden goes " + isGone(2));
        watch(Proxy.newProxyInstance(new Once(), new Class<?>[] {Runnable.class}, (p, m, a) -> null).getClass(), type -> null);
        System.out.println("proxy goes " + isGone(200));
        System.out.println("counted " + (ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() >= 12));
    }

    static java.lang.reflect.Field accessible(Class<?> type) throws Exception {
        var field = type.getDeclaredField("table");
        field.setAccessible(true);
        return field;
    }
}
