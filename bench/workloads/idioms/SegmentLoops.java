// jdk: 25
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** Sums, fills and maps over native and heap memory segments. */
public class SegmentLoops {
    static final MemoryLayout POINT = MemoryLayout.structLayout(JAVA_INT.withName("x"), JAVA_INT.withName("y"));
    static final VarHandle X = POINT.arrayElementVarHandle(PathElement.groupElement("x"));
    static final VarHandle Y = POINT.arrayElementVarHandle(PathElement.groupElement("y"));
    static int length = 4096, rounds = 1500;
    static MemorySegment shared = Arena.ofShared().allocate(JAVA_FLOAT, length);
    static MemorySegment onHeap = MemorySegment.ofArray(new int[length]);

    static void fill(MemorySegment ints, int count, int seed) {
        for (int i = 0; i < count; i++) {
            ints.setAtIndex(JAVA_INT, i, i * 7 + seed);
        }
    }

    static int sum(MemorySegment ints) {
        int sum = 0;
        for (long offset = 0; offset < ints.byteSize(); offset += Integer.BYTES) {
            sum += ints.get(JAVA_INT, offset);
        }
        return sum;
    }

    static void scale(MemorySegment ints, MemorySegment floats, long count) {
        for (long i = 0; i < count; i++) {
            floats.setAtIndex(JAVA_FLOAT, i, ints.getAtIndex(JAVA_INT, i) * 0.5f);
        }
    }

    static int mixBytes(MemorySegment bytes) {
        int mixed = 0;
        for (long i = 0; i < bytes.byteSize(); i++) {
            mixed ^= bytes.get(JAVA_BYTE, i);
        }
        return mixed;
    }

    static int dot(MemorySegment points, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            sum += (int) X.get(points, 0L, (long) i) * (int) Y.get(points, 0L, (long) i);
        }
        return sum;
    }

    static void shift(MemorySegment from, MemorySegment to, int count) {
        for (int i = 0; i < count; i++) {
            to.setAtIndex(JAVA_INT, i, from.getAtIndex(JAVA_INT, i) >> 1);
        }
    }

    public static long run() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment ints = arena.allocate(JAVA_INT, length);
            long checksum = 0;
            for (int round = 0; round < rounds; round++) {
                fill(ints, length, round);
                scale(ints, shared, length);
                shift(ints, onHeap, length);
                checksum = checksum * 31 + sum(ints) + mixBytes(shared) + dot(onHeap, length / 2);
            }
            return checksum;
        }
    }
}
