import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import sun.misc.Unsafe;

/** Bulk transfers that swap bytes, and a raw store whose base is declared as an array but turns out to be null. */
public class BufferViews {
    static final Unsafe UNSAFE = unsafe();

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** The base and offset may lead to the array's first byte, to the native one, or to neither. */
    static int store(byte[] base, long offset, byte[] array, long address, int value) {
        int before = array[0] + UNSAFE.getByte(address);
        UNSAFE.putByte(base, offset, (byte) value);
        return before * 31 + array[0] * 7 + UNSAFE.getByte(address);
    }

    static int swapped(int count) {
        ByteBuffer bytes = ByteBuffer.allocateDirect(8 * count + 1).position(1).order(ByteOrder.BIG_ENDIAN);
        long[] longs = new long[count];
        int[] ints = new int[2 * count];
        char[] chars = new char[4 * count];
        Arrays.setAll(longs, i -> i * 0x9E3779B97F4A7C15L);
        bytes.asLongBuffer().put(longs);
        bytes.asIntBuffer().get(ints);
        bytes.asCharBuffer().get(chars);
        return bytes.hashCode() + Arrays.hashCode(ints) + Arrays.hashCode(chars);
    }

    public static void main(String[] args) {
        byte[] array = new byte[8];
        long address = UNSAFE.allocateMemory(8), sum = 0;
        UNSAFE.putByte(address, (byte) 0);
        for (int i = 0; i < 60_000; i++) {
            boolean isNative = i > 30_000 && i % 3 == 0;
            sum = sum * 31 + store(isNative ? null : array, isNative ? address : Unsafe.ARRAY_BYTE_BASE_OFFSET, array, address, i);
        }
        for (int count = 0; count < 150; count++) sum = sum * 31 + swapped(count);
        System.out.println(sum);
    }
}
