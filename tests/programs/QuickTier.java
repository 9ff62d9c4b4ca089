import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntUnaryOperator;

/** The corners of the one-pass emitter: edge values, register pressure, and code compiled before it is linked. */
public class QuickTier {
    static final int ROUNDS = 400;
    static final int[] INTS = {0, 1, -1, 6, -7, 49, Integer.MIN_VALUE, Integer.MAX_VALUE, -1_000_000_007};
    static final long[] LONGS = {0, 1, -1, -21, 1L << 32, Long.MIN_VALUE, Long.MAX_VALUE, -1_000_000_007_000L};
    static final double[] DOUBLES = {0, -0.0, 1.5, -2.5, 3e9, -3e9, 1e19, -1e19, Double.NaN, 1 / 0.0, -2147483648.0};
    static long hash;

    static void add(long value) { hash = hash * 31 + value; }

    static void divisions(int a, int b, long c, long d) {
        add(a / 2); add(a % 2); add(a / 7); add(a % 7); add(a / 1024); add(a / Integer.MAX_VALUE); add(a / -3);
        add(c / 2); add(c % 2); add(c / 7); add(c % 1_000_000_007); add(c / (1L << 40)); add(c % Long.MAX_VALUE);
        add(a << b); add(c >>> b); add(a >> 33); add(c * 8); add(5 - a); add((byte) a + (char) b + (short) c);
        add(Math.abs(a)); add(Math.abs(c)); add(Math.min(a, b)); add(Math.max(c, d)); add(5L < c ? 1 : 2);
        try { add(a / b); add(a % b); add(c / d); add(c % d); } catch (ArithmeticException e) { add(a); }
    }

    static void floats(double a, double b) {
        float f = (float) a, g = (float) b;
        add((int) a); add((long) a); add((int) f); add((long) f); add(Double.doubleToLongBits(a % b));
        add(Float.floatToIntBits(f % g)); add(Float.floatToIntBits(-f)); add(Double.doubleToLongBits(Math.abs(a)));
        add((a < b ? 1 : 0) + (a <= b ? 2 : 0) + (a == b ? 4 : 0) + (a != b ? 8 : 0) + (f > g ? 16 : 0));
        add((!(f >= g) ? 1 : 0) + (!(a < b) ? 2 : 0) + (f == 0 ? 4 : 0));
    }

    static double many(int a, double b, long c, float d, Object e, int f, int g, int h, long i, double j, double k,
            double l, double m, double n, double o, float p, byte q, double r) {
        return a + 2 * b + 3 * c + 4 * d + e.hashCode() + 5 * f + 6 * g + 7 * h + 8 * i + j - k + l * m - n + o * p + q * r;
    }

    static long pressure(int a, int b, long[] longs, int[] ints) {
        add(longs[a & 1] = longs[b & 1] += ints[a & 1]++ + (ints[b & 1] = a++ + a++ * --b));
        return (a + 1) * ((b + 2) * ((a + 3) * ((b + 4) * ((a + 5) * ((b + 6) ^ (a = b) - a))))) + (long) a;
    }

    static int select(int key) {
        switch (key) {
            case Integer.MIN_VALUE: return 1;
            case -7: case -6: case -4: case -3: case -1: return 2;
            case 0: case 1: case 2: case 3: case 6: return key;
            case 1000: case Integer.MAX_VALUE: return 4;
            default: return 5;
        }
    }

    /** The local is dead once it is loaded, and the allocations may move its object. */
    static int deadLocal(Object kept, int size) {
        return pair(kept, new int[size], new Object[size][2]);
    }

    static int pair(Object kept, int[] ints, Object[][] grid) { return kept.toString().length() + ints.length + grid.length; }

    synchronized int locked(int depth) {
        synchronized (this) { return depth == 0 ? 1 : 1 + locked(depth - 1); }
    }

    interface Late { int value(int n); }

    static class First implements Late {
        static volatile long counter = 5;
        boolean flag;
        volatile Object link;

        public int value(int n) { return n + (flag ? 1 : 0); }
    }

    /** Compiled while its second half has never run. */
    static int late(boolean now, Object none, MethodHandle handle) throws Throwable {
        if (!now) return 0;
        First first = new First();
        first.flag = true;
        first.link = new First[] {first};
        Object[] array = (Object[]) first.link;
        IntUnaryOperator twice = n -> 2 * n + first.value(n);
        add(First.counter++ + Double.doubleToLongBits(1.25e100) + ("late" + now).length());
        try { array[0] = "text"; } catch (ArrayStoreException e) { add(1); }
        try { add(((Late) none).value(1)); } catch (NullPointerException e) { add(2); }
        try { add(((Late) (Object) array).value(1)); } catch (ClassCastException e) { add(3); }
        return ((Late) array[0]).value(twice.applyAsInt(3)) + (array[0] instanceof Late ? 1 : 0) + (int) handle.invokeExact(6);
    }

    static void report(String name) {
        System.out.println(name + " " + hash);
        hash = 0;
    }

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 8 * ROUNDS; i++) divisions(INTS[i % 9], INTS[i / 9 % 9], LONGS[i % 8], LONGS[i / 8 % 8]);
        report("integers");
        for (int i = 0; i < 2 * ROUNDS; i++) floats(DOUBLES[i % 11], DOUBLES[i / 11 % 11]);
        report("floats");
        long[] longs = {1, 2};
        int[] ints = {3, 4};
        for (int i = 0; i < 2 * ROUNDS; i++) {
            add((long) many(i, 1.5, -i, 2.5f, "e", 3, -4, 5, 1L << 33, 6, 7, 8, 9, 10, 11, 12, (byte) -i, 13));
            add(pressure(i, i / 2, longs, ints) + select(INTS[i % 9]) + select(i % 20 - 10));
            add(deadLocal(new StringBuilder("kept"), i) + new QuickTier().locked(i % 40));
        }
        report("frames");
        AtomicLong number = new AtomicLong();
        AtomicReference<Object> reference = new AtomicReference<>();
        for (int i = 0; i < 2 * ROUNDS; i++) {
            add(number.addAndGet(i) + (number.compareAndSet(i, 0) ? 1 : 0));
            add(reference.compareAndSet(reference.get(), "v" + i) ? reference.get().hashCode() : 0);
        }
        report("atomics");
        MethodType type = MethodType.methodType(int.class, int.class);
        MethodHandle handle = MethodHandles.lookup().findStatic(QuickTier.class, "select", type);
        for (int i = 0; i < 2 * ROUNDS; i++) add(late(i > ROUNDS, null, handle));
        report("late");
    }
}
