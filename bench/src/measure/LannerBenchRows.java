import com.sun.management.ThreadMXBean;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;

/**
 * The file through which a driver reports, in rows of five longs.
 *
 * <p>The first is the process id, the VM's uptime in milliseconds before and after the workload was
 * set up, whether all threads' allocations are counted, and how many threads call the workload. Each
 * further one is a batch of calls: its end and its length in nanoseconds, its calls, the bytes that
 * were allocated, and the checksum.
 */
final class LannerBenchRows {
    private static final long WRITE_INTERVAL = 50_000_000;

    private final ByteBuffer rows = ByteBuffer.allocate(40 * 1024);
    private final FileOutputStream out;
    private final long process = Long.parseLong(new File("/proc/self").getCanonicalFile().getName());
    private long written = -WRITE_INTERVAL;

    /** A handle, because reflection would allocate. */
    private final MethodHandle allocationCounter;

    private final boolean countsAllThreads;

    LannerBenchRows(String file) throws Throwable {
        out = new FileOutputStream(file, true);
        String counter = "getTotalThreadAllocatedBytes";
        countsAllThreads = hasCounter(counter);
        MethodHandle getter = MethodHandles.lookup().unreflect(
                ThreadMXBean.class.getMethod(countsAllThreads ? counter : "getCurrentThreadAllocatedBytes"));
        allocationCounter = getter.bindTo(ManagementFactory.getThreadMXBean());
        // A handle is linked, and later specialized, with allocations that are not the workload's.
        for (int call = 0; call < 200; call++) {
            allocatedBytes();
        }
    }

    /** The total came with JDK 17.0.9. */
    private static boolean hasCounter(String name) {
        try {
            return (long) ThreadMXBean.class.getMethod(name).invoke(ManagementFactory.getThreadMXBean()) >= 0;
        } catch (ReflectiveOperationException e) {
            return false;
        }
    }

    static long uptime() {
        return ManagementFactory.getRuntimeMXBean().getUptime();
    }

    long allocatedBytes() throws Throwable {
        return (long) allocationCounter.invokeExact();
    }

    void addHeader(long loading, long running, int threads) {
        rows.putLong(process).putLong(loading).putLong(running).putLong(countsAllThreads ? 1 : 0).putLong(threads);
    }

    void addBatch(long end, long length, long calls, long bytes, long checksum) throws IOException {
        rows.putLong(end).putLong(length).putLong(calls).putLong(bytes).putLong(checksum);
        if (end - written >= WRITE_INTERVAL || !rows.hasRemaining()) {
            flush();
            written = end;
        }
    }

    void flush() throws IOException {
        out.write(rows.array(), 0, rows.position());
        rows.clear();
    }
}
