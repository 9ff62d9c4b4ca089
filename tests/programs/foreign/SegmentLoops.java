// flags: --enable-preview
import static java.lang.foreign.MemoryLayout.PathElement.sequenceElement;
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Supplier;

/**
 * Loops whose checks level 4 makes before they start. Each is compiled, and then given the one fault that the argument
 * names, which must stop it in the same iteration as it stops the interpreter.
 */
public class SegmentLoops {
    static final int SIZE = 1024;
    static int made;
    static final VarHandle ELEMENT = withoutBase(MemoryLayout.sequenceLayout(SIZE / 4, JAVA_INT).varHandle(sequenceElement()));

    /** It then takes a segment and an index, on JDK 21 and 25 alike. */
    static VarHandle withoutBase(VarHandle handle) {
        return handle.coordinateTypes().size() > 2 ? MethodHandles.insertCoordinates(handle, 1, 0L) : handle;
    }

    interface Loop {
        long run(MemorySegment segment, long from, long to, long factor);
    }

    static class Loops {
        static long byIntIndex(MemorySegment segment, long from, long to, long factor) {
            for (int i = (int) from; i < (int) to; i++) {
                segment.setAtIndex(JAVA_INT, i, i * 3);
            }
            return 0;
        }

        static long byLongOffset(MemorySegment segment, long from, long to, long factor) {
            int sum = 0;
            for (long offset = from * 4; offset < to * 4; offset += 4) {
                sum += segment.get(JAVA_INT, offset);
            }
            return sum;
        }

        static long ofBytes(MemorySegment segment, long from, long to, long factor) {
            for (long i = from * 4; i < to * 4; i++) {
                segment.set(JAVA_BYTE, i, (byte) (segment.get(JAVA_BYTE, i) + 1));
            }
            return 0;
        }

        static long byHandle(MemorySegment segment, long from, long to, long factor) {
            for (long i = from; i < to; i++) {
                ELEMENT.set(segment, i, (int) ELEMENT.get(segment, i) + (int) i);
            }
            return 0;
        }

        static long falling(MemorySegment segment, long from, long to, long factor) {
            long i = to - 1;
            do {
                segment.setAtIndex(JAVA_FLOAT, i, i);
            } while (--i >= from);
            return 0;
        }

        static long strided(MemorySegment segment, long from, long to, long factor) {
            for (long offset = from * 4; offset < to * 4; offset += factor) {
                segment.set(JAVA_INT, offset, (int) offset);
            }
            return 0;
        }

        static long scaledInLongs(MemorySegment segment, long from, long to, long factor) {
            for (long i = from; i < to; i++) {
                segment.set(JAVA_INT, i * factor, (int) i);
            }
            return 0;
        }

        static long scaledInInts(MemorySegment segment, long from, long to, long factor) {
            for (int i = (int) from; i < (int) to; i++) {
                segment.set(JAVA_INT, i * (int) factor, i);
            }
            return 0;
        }

        static long scaledExactly(MemorySegment segment, long from, long to, long factor) {
            for (long i = from; i < to; i++) {
                segment.set(JAVA_BYTE, Math.addExact(Math.multiplyExact(i, factor), 1) & 63, (byte) i);
            }
            return 0;
        }

        /** The two overlap, so each value is read after it was written. */
        static long overlapping(MemorySegment segment, long from, long to, long factor) {
            MemorySegment next = segment.asSlice(4);
            for (long i = from; i < to - 1; i++) {
                next.setAtIndex(JAVA_INT, i, segment.getAtIndex(JAVA_INT, i) + 1);
            }
            return 0;
        }
    }

    static final Loop[] LOOPS = {Loops::byIntIndex, Loops::byLongOffset, Loops::ofBytes,
        Loops::byHandle, Loops::falling, Loops::strided, Loops::scaledInLongs, Loops::scaledInInts,
        Loops::scaledExactly, Loops::overlapping};

    static String attempt(Loop loop, MemorySegment segment, long from, long to, long factor) {
        try {
            return Long.toString(loop.run(segment, from, to, factor));
        } catch (RuntimeException refusal) {
            return refusal.getClass().getSimpleName();
        }
    }

    static MemorySegment closed() {
        try (Arena arena = Arena.ofConfined()) {
            return arena.allocate(SIZE, 8);
        }
    }

    static MemorySegment ofAnotherThread() throws InterruptedException {
        MemorySegment[] made = {null};
        Thread owner = new Thread(() -> made[0] = Arena.ofConfined().allocate(SIZE, 8));
        owner.start();
        owner.join();
        return made[0];
    }

    static String withFault(String fault, Loop loop, MemorySegment segment) throws InterruptedException {
        int count = SIZE / 4;
        return switch (fault) {
            case "none" -> attempt(loop, segment, 3, count - 5, 4);
            case "beyond" -> attempt(loop, segment, 0, count + 2, 4);
            case "before" -> attempt(loop, segment, -2, count, 4);
            case "misaligned" -> attempt(loop, segment.asSlice(2), 0, count / 2, 4);
            case "stride" -> attempt(loop, segment, 0, count / 2 + 1, 2);
            // The first offset and the last are in bounds, but only because the product wraps.
            case "wrapping" -> attempt(loop, segment, 0, 17, (1L << 60) + 4);
            case "wrappingInt" -> attempt(loop, segment, 0, 17, (1L << 28) + 4);
            case "readOnly" -> attempt(loop, segment.asReadOnly(), 0, count, 4);
            case "closed" -> attempt(loop, closed(), 0, count, 4);
            case "foreign" -> attempt(loop, ofAnotherThread(), 0, count, 4);
            default -> throw new IllegalArgumentException(fault);
        };
    }

    /** Makes the library's profiles those of a program that uses every kind of memory, and has met every fault. */
    static void pollute() throws InterruptedException {
        MemorySegment[] all = {Arena.ofConfined().allocate(8, 8), Arena.global().allocate(8, 8),
            MemorySegment.ofArray(new long[1]), MemorySegment.ofArray(new int[2]), MemorySegment.ofArray(new byte[8]),
            closed(), ofAnotherThread()};
        for (int i = 0; i < 3000; i++) {
            ByteBuffer.allocate(8).putInt(0, i).put(0, (byte) i).putFloat(0, i).getInt(0);
            attempt((segment, offset, _0, _1) -> {
                segment.set(JAVA_INT, offset, segment.get(JAVA_INT, offset));
                segment.set(JAVA_BYTE, offset, segment.get(JAVA_BYTE, offset));
                return 0;
            }, all[i % all.length], i % 10 > 2 ? 0 : 7 * (i % 10) - 4, 0, 0);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Supplier<MemorySegment> kind = switch (System.getProperty("kind")) {
            case "heap" -> () -> MemorySegment.ofArray(new int[SIZE / 4]);
            case "confined" -> () -> Arena.ofConfined().allocate(SIZE, 8);
            case "shared" -> () -> Arena.ofShared().allocate(SIZE, 8);
            case "both" -> () -> ++made % 2 == 0 ? MemorySegment.ofArray(new int[SIZE / 4]) : Arena.ofConfined().allocate(SIZE, 8);
            default -> () -> Arena.global().allocate(SIZE, 8);
        };
        if (Boolean.getBoolean("pollutes")) {
            pollute();
        }
        for (Loop loop : LOOPS) {
            MemorySegment segment = kind.get(), other = kind.get();
            for (int i = 0; i < 300; i++) {
                loop.run(i % 2 == 0 ? segment : other, 0, i < 10 ? SIZE / 4 : 64, 4);
            }
            String outcome = withFault(args[0], loop, segment);
            System.out.println(outcome + " " + Arrays.hashCode(segment.toArray(JAVA_BYTE)));
        }
    }
}
