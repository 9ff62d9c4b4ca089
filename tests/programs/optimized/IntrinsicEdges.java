import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** The library methods that level 4 replaces, hot, on the operands where a machine instruction differs from Java. */
public class IntrinsicEdges {
    static final double[] DOUBLES = {0.0, -0.0, 0.5, -0.5, 2.5, -3.5, Double.NaN, 1e300, Double.NEGATIVE_INFINITY};
    static final long[] LONGS = {0, 1, -1, Integer.MIN_VALUE, Long.MIN_VALUE, Long.MAX_VALUE, 0x0123_4567_89ab_cdefL};
    static final MethodHandle LENGTH;
    static MethodHandle changing;

    static {
        try {
            LENGTH = MethodHandles.lookup().findVirtual(CharSequence.class, "length", MethodType.methodType(int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long mix(long hash, double value) {
        return hash * 31 + Double.doubleToLongBits(value);
    }

    static long floating(double a, double b) {
        long hash = mix(mix(mix(1, Math.min(a, b)), Math.max(a, b)), Math.abs(a));
        hash = mix(mix(hash, Math.min((float) a, (float) b)), Math.sqrt(a));
        return mix(mix(mix(mix(hash, Math.floor(a)), Math.ceil(a)), Math.rint(a)), a % b);
    }

    static long integral(long a, long b) {
        long hash = Math.abs(a) ^ Math.abs((int) a) * 3L ^ Math.min(a, b) * 5 ^ Math.max((int) a, (int) b) * 7L;
        hash = hash * 31 + Long.numberOfLeadingZeros(a) + 65 * Integer.numberOfTrailingZeros((int) a);
        return hash * 31 + Math.multiplyHigh(a, b) + Long.reverseBytes(a) + Long.bitCount(b);
    }

    static int copyInts(int[] source, int from, Object target, int to, int count) {
        try {
            System.arraycopy(source, from, target, to, count);
            return 0;
        } catch (RuntimeException e) {
            return e.getClass().getName().length();
        }
    }

    static int copyObjects(Object[] source, Object[] target) {
        try {
            System.arraycopy(source, 0, target, 1, 2);
            return 0;
        } catch (ArrayStoreException e) {
            return 1;
        }
    }

    static int identity(Object object, Class<?> type) {
        int hash = System.identityHashCode(object);
        return (hash == System.identityHashCode(object) ? 1 : 0)
                + (type.isInstance(object) ? 2 : 0)
                + (object != null && object.getClass() == String.class ? 4 : 0);
    }

    static int throughHandles(CharSequence text) throws Throwable {
        return (int) LENGTH.invokeExact(text) * 7 + (int) changing.invokeExact(text);
    }

    public static void main(String[] args) throws Throwable {
        int[] ints = {1, 2, 3, 4, 5, 6, 7, 8};
        Object[] things = {null, "text", 7, ints, new String[3], new StringBuilder()};
        Class<?>[] types = {String.class, Comparable.class, int.class, Object[].class, Object.class};
        AtomicLong counter = new AtomicLong();
        AtomicReference<Object> cell = new AtomicReference<>();
        for (int phase = 0; phase < 3; phase++) {
            changing = phase == 1 ? MethodHandles.dropArguments(MethodHandles.constant(int.class, 9), 0, CharSequence.class) : LENGTH;
            long hash = 0;
            for (int i = 0; i < 20_000; i++) {
                hash = hash * 31 + floating(DOUBLES[i % 9], DOUBLES[i / 9 % 9]) + integral(LONGS[i % 7], LONGS[i / 7 % 7]);
                boolean isOdd = phase > 0 && i % 64 == 0;
                ints[i & 7] += i;
                hash += isOdd
                        ? copyInts(ints, i / 64 % 3 - 1, things[i / 192 % 6], 1, i / 1152 % 2 == 0 ? 7 : Integer.MAX_VALUE)
                        : copyInts(ints, i & 1, ints, i >> 1 & 1, 6);
                Object[] source = {"a", isOdd ? 1 : "b", "c"};
                Object[] target = (i & 3) == 0 ? new String[3] : (i & 3) == 1 ? source : new Object[3];
                hash = hash * 31 + copyObjects(source, target) + Arrays.hashCode(target) + Arrays.hashCode(ints);
                hash += identity(things[i % 6], types[i % 5]) + throughHandles(isOdd ? new StringBuilder("ab") : "abc");
                hash += counter.addAndGet(i) + (cell.compareAndSet(things[i % 2], things[i % 3 % 2]) ? 1 : 0);
            }
            System.out.println(hash);
        }
    }
}
