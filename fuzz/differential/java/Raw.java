import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.util.Objects;
import sun.misc.Unsafe;

/** Other ways to the fields and elements that programs also reach by name. */
final class Raw {
    static final Unsafe U;
    static final Object STATICS;
    static final long SI;
    static final long SL;
    static final long KEPT;
    static final long I;
    static final long L;
    static final long ANY;
    static final VarHandle SI_HANDLE;
    static final VarHandle I_HANDLE;
    /** The same as the constants, where no compiler can know that. */
    static Object someStatics;
    static long someSi;
    static long someI;

    static {
        try {
            Field own = Unsafe.class.getDeclaredField("theUnsafe");
            own.setAccessible(true);
            U = (Unsafe) own.get(null);
            someStatics = STATICS = U.staticFieldBase(Trial.class.getDeclaredField("si"));
            someSi = SI = U.staticFieldOffset(Trial.class.getDeclaredField("si"));
            SL = U.staticFieldOffset(Trial.class.getDeclaredField("sl"));
            KEPT = U.staticFieldOffset(Trial.class.getDeclaredField("kept"));
            someI = I = U.objectFieldOffset(Node.class.getDeclaredField("i"));
            L = U.objectFieldOffset(Node.class.getDeclaredField("l"));
            ANY = U.objectFieldOffset(Node.class.getDeclaredField("any"));
            SI_HANDLE = MethodHandles.lookup().findStaticVarHandle(Trial.class, "si", int.class);
            I_HANDLE = MethodHandles.lookup().findVarHandle(Node.class, "i", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private Raw() {}

    /** {@code Unsafe} itself checks nothing. */
    static Node checked(Node node) {
        return Objects.requireNonNull(node);
    }

    static long offset(int[] array, int index) {
        return Unsafe.ARRAY_INT_BASE_OFFSET + 4L * Objects.checkIndex(index, array.length);
    }
}
