// flags: --add-modules=jdk.incubator.foreign
import java.util.concurrent.atomic.AtomicLong;
import jdk.incubator.foreign.MemoryAccess;
import jdk.incubator.foreign.MemorySegment;
import jdk.incubator.foreign.ResourceScope;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Closes a scope while other threads use its memory. That is unmapped at once, so a late access would crash. */
public class SharedScopes {
    static final int INTS = 1 << 12;
    static final AtomicLong rounds = new AtomicLong();

    interface Use {
        void forever(MemorySegment segment);
    }

    /** It has no fence, so the test of the scope may be hoisted out of both loops. */
    static long sum(MemorySegment segment, long passes) {
        long sum = 0;
        for (long pass = 0; pass < passes; pass++) {
            for (int index = 0; index < INTS; index++) {
                MemoryAccess.setIntAtOffset(segment, 4L * index, index);
                sum += MemoryAccess.getIntAtOffset(segment, 4L * index);
            }
        }
        return sum;
    }

    static void read(MemorySegment segment) {
        rounds.incrementAndGet();
        sum(segment, Long.MAX_VALUE);
    }

    static void copy(MemorySegment segment) {
        MemorySegment other = MemorySegment.ofArray(new int[INTS]);
        rounds.incrementAndGet();
        while (true) {
            other.copyFrom(segment);
        }
    }

    /** HotSpot refuses to close a scope during an access. */
    static void close(ResourceScope scope) {
        while (scope.isAlive()) {
            try {
                scope.close();
            } catch (IllegalStateException e) {
                Thread.yield();
            }
        }
    }

    static String closeDuring(Path file, Use use) throws Exception {
        ResourceScope scope = ResourceScope.newSharedScope();
        MemorySegment segment = MemorySegment.mapFile(file, 0, 4L * INTS, FileChannel.MapMode.READ_WRITE, scope);
        sum(segment, 3);
        String[] outcome = new String[1];
        Thread user = new Thread(() -> {
            try {
                use.forever(segment);
            } catch (Throwable e) {
                outcome[0] = e.toString();
            }
        });
        long before = rounds.get();
        user.start();
        while (rounds.get() == before) Thread.sleep(1);
        Thread.sleep(60);
        close(scope);
        user.join();
        return outcome[0];
    }

    public static void main(String[] args) throws Exception {
        Path file = Files.createTempFile("scope", null);
        for (int round = 0; round < 8; round++) {
            System.out.println(closeDuring(file, SharedScopes::read) + ", " + closeDuring(file, SharedScopes::copy));
        }
        Files.delete(file);
    }
}
