import sun.misc.Unsafe;

/** Writes to the address 16, after as many harmless calls as the property `calls` says. */
public class Crash {
    static final Unsafe UNSAFE = unsafe();

    static Unsafe unsafe() {
        try {
            var field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void poke(long address) {
        UNSAFE.putLong(address, 1);
    }

    public static void main(String[] args) {
        long valid = UNSAFE.allocateMemory(8);
        for (int i = Integer.getInteger("calls"); i > 0; i--) {
            poke(valid);
        }
        poke(16);
    }
}
