// flags: --enable-preview
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.Consumer;

/** Closes a shared arena while another thread uses it. The memory is a file's, so an access that comes too late faults. */
public class ClosedArenas {
    static final int SIZE = 1 << 20, ROUNDS = 8;
    static volatile boolean hasStarted, isOver;
    static int sink;

    /** Compiled code tests the arena once, before the loop. */
    static int sum(MemorySegment ints, long count) {
        int sum = 0;
        for (long i = 0; i < count; i++) {
            sum += ints.getAtIndex(JAVA_INT, i & (SIZE / 4 - 1));
        }
        return sum;
    }

    static void put(ByteBuffer bytes, long count) {
        for (long i = 0; i < count; i++) {
            bytes.put((int) i & (SIZE - 1), (byte) i);
        }
    }

    static void closeUnder(String name, FileChannel file, Consumer<MemorySegment> use) throws Exception {
        int[] refusals = {0};
        for (int round = 0; round < ROUNDS; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE, arena);
            hasStarted = false;
            Thread user = new Thread(() -> {
                try {
                    for (hasStarted = true; ; ) {
                        use.accept(segment);
                    }
                } catch (IllegalStateException closed) {
                    refusals[0]++;
                }
            });
            user.start();
            while (!hasStarted) {
                Thread.yield();
            }
            Thread.sleep(round);
            close(arena);
            user.join();
        }
        System.out.println(name + " was refused " + refusals[0] + " times");
    }

    /** HotSpot 21 may refuse while an access is under way. */
    static void close(Arena arena) {
        while (true) {
            try {
                arena.close();
                return;
            } catch (IllegalStateException inUse) {
                Thread.yield();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        MemorySegment other = Arena.ofShared().allocate(SIZE, 4);
        for (int i = 0; i < 100; i++) {
            sink += sum(other, 1000);
            put(other.asByteBuffer(), 1000);
        }
        Path path = Files.createTempFile("arena", null);
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
            closeUnder("a loop", file, segment -> sink += sum(segment, 1L << 50));
            closeUnder("a buffer", file, segment -> put(segment.asByteBuffer(), 1L << 50));
            closeUnder("a copy", file, other::copyFrom);
            closeUnder("a comparison", file, segment -> sink += (int) segment.mismatch(other));
        }

        Thread busy = new Thread(() -> {
            while (!isOver) {
                other.fill((byte) 1);
            }
        });
        busy.start();
        for (int i = 0; i < 20; i++) {
            Arena.ofShared().close();
        }
        isOver = true;
        System.out.println("a thread that uses another arena holds nothing up");
    }
}
