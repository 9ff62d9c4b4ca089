import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorSpecies;

/** The methods that only some releases have. Each handle takes and gives objects, and is null where it is missing. */
final class Newer {
    static final MethodHandle COMPRESS = find(Vector.class, "compress", "VectorMask");
    static final MethodHandle COMPRESS_MASK = find(VectorMask.class, "compress", "");
    static final MethodHandle EXPAND = find(Vector.class, "expand", "VectorMask");
    static final MethodHandle SELECT_FROM_TWO = find(Vector.class, "selectFrom", "Vector Vector");
    static final MethodHandle INTO_BUFFER = find(Vector.class, "intoByteBuffer", "ByteBuffer int ByteOrder");
    static final MethodHandle FROM_BYTES = find(VectorSpecies.class, "fromByteArray", "byte[] int ByteOrder");
    static final MethodHandle INTO_SEGMENT = find(Vector.class, "intoMemorySegment", "MemorySegment long ByteOrder");
    static final MethodHandle FROM_SEGMENT = find(VectorSpecies.class, "fromMemorySegment", "MemorySegment long ByteOrder");

    static MethodHandle find(Class<?> holder, String name, String parameters) {
        try {
            for (Method method : holder.getMethods()) {
                String[] types = Arrays.stream(method.getParameterTypes()).map(Class::getSimpleName).toArray(String[]::new);
                if (method.getName().equals(name) && String.join(" ", types).equals(parameters)) {
                    MethodHandle handle = MethodHandles.lookup().unreflect(method);
                    return handle.asType(handle.type().erase());
                }
            }
            return null;
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }

    /** A segment, or a buffer where there are none. */
    static Object wrap(byte[] bytes) {
        try {
            return INTO_SEGMENT == null
                    ? ByteBuffer.wrap(bytes)
                    : Class.forName("java.lang.foreign.MemorySegment").getMethod("ofArray", byte[].class).invoke(null, bytes);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
