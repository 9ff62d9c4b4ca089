import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Static fields are reached by name and through Unsafe, with bases and offsets that are constant or not. */
public class StaticPlaces {
    static int number;
    static long wide;
    static Object reference;
    int own;

    static final Unsafe U;
    static final Object BASE;
    static final long NUMBER, WIDE, REFERENCE, OWN;
    static final VarHandle HANDLE;
    static final MethodHandle SETTER;
    static final Field FIELD;

    static {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            U = (Unsafe) field.get(null);
            FIELD = StaticPlaces.class.getDeclaredField("number");
            BASE = U.staticFieldBase(FIELD);
            NUMBER = U.staticFieldOffset(FIELD);
            WIDE = U.staticFieldOffset(StaticPlaces.class.getDeclaredField("wide"));
            REFERENCE = U.staticFieldOffset(StaticPlaces.class.getDeclaredField("reference"));
            OWN = U.objectFieldOffset(StaticPlaces.class.getDeclaredField("own"));
            HANDLE = MethodHandles.lookup().findStaticVarHandle(StaticPlaces.class, "number", int.class);
            SETTER = MethodHandles.lookup().findStaticSetter(StaticPlaces.class, "number", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long byConstants(int value) throws Throwable {
        number = -1;
        U.putInt(BASE, NUMBER, value);
        long sum = number;
        HANDLE.set(value + 1);
        sum += number;
        SETTER.invokeExact(value + 2);
        sum += number + U.getAndAddInt(BASE, NUMBER, 3) + number;
        FIELD.setInt(null, value + 4);
        wide = number;
        U.putInt(BASE, WIDE + 4, 1);
        reference = null;
        U.compareAndSwapObject(BASE, REFERENCE, null, new int[] {value});
        return sum + wide + ((int[]) reference)[0];
    }

    static int byVariables(StaticPlaces object, Object base, long offset, int value) {
        number = 1;
        object.own = 2;
        U.putInt(base, offset, value);
        U.getAndAddInt(base, offset, 1);
        return 3 * number + 5 * object.own + U.getInt(base, offset);
    }

    public static void main(String[] args) throws Throwable {
        System.out.println((BASE == StaticPlaces.class) + " " + HANDLE.describeConstable().get());
        StaticPlaces object = new StaticPlaces();
        long memory = U.allocateMemory(4), sum = 0;
        Object[] bases = {object, null, BASE};
        long[] offsets = {OWN, memory, NUMBER};
        for (int i = 0; i < 90_000; i++) {
            int kind = i % (1 + i / 30_000);
            sum = 31 * sum + byConstants(i) + byVariables(object, bases[kind], offsets[kind], i);
        }
        System.out.println(sum);
    }
}
