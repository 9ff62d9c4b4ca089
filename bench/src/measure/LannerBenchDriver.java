import com.sun.management.ThreadMXBean;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;

/**
 * Calls a workload until stdin ends: {@code LannerBenchDriver CLASS FILE}.
 *
 * <p>The file gets rows of five longs. The first is the process id and the VM's uptime in
 * milliseconds, before and after the class is initialized. Each further one is a batch of calls: its
 * end and its length in nanoseconds, its calls, the bytes that this thread allocated, and the
 * checksum.
 */
public final class LannerBenchDriver extends Thread {
    private static final long SHORTEST_BATCH = 1_000_000;
    private static final long WRITE_INTERVAL = 50_000_000;

    /** Not final, so that no compiler sees through the call and moves the work out of the loop. */
    private static MethodHandle run;

    private final InputStream control = System.in;

    /** The end of stdin also comes when the benchmark is killed, so the workload never outlives it. */
    @Override
    public void run() {
        try {
            control.readAllBytes();
        } catch (IOException e) {
            e.printStackTrace();
        }
        Runtime.getRuntime().halt(0);
    }

    private static long call() throws Throwable {
        return (long) run.invokeExact();
    }

    private static long nothing() {
        return 0;
    }

    private static void repeat(long calls, long checksum) throws Throwable {
        for (long call = 0; call < calls; call++) {
            long result = call();
            if (result != checksum) {
                throw new IllegalStateException("the checksum changed from " + checksum + " to " + result);
            }
        }
    }

    private static void measure(String name, FileOutputStream out) throws Throwable {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        // Linking the call takes time and memory that are not the workload's.
        run = MethodHandles.lookup().unreflect(LannerBenchDriver.class.getDeclaredMethod("nothing"));
        call();
        ByteBuffer rows = ByteBuffer.allocate(40 * 1024);
        rows.putLong(Long.parseLong(new File("/proc/self").getCanonicalFile().getName()));
        rows.putLong(ManagementFactory.getRuntimeMXBean().getUptime());
        Method method = Class.forName(name).getMethod("run");
        method.setAccessible(true);
        run = MethodHandles.lookup().unreflect(method);
        rows.putLong(ManagementFactory.getRuntimeMXBean().getUptime()).putLong(0).putLong(0);

        long start = System.nanoTime();
        long written = start - WRITE_INTERVAL;
        long checksum = 0;
        long calls = 1;
        for (boolean isFirst = true; ; isFirst = false) {
            long allocated = threads.getCurrentThreadAllocatedBytes();
            long before = System.nanoTime();
            if (isFirst) {
                checksum = call();
            } else {
                repeat(calls, checksum);
            }
            long after = System.nanoTime();
            allocated = threads.getCurrentThreadAllocatedBytes() - allocated;
            rows.putLong(after - start).putLong(after - before).putLong(calls).putLong(allocated).putLong(checksum);
            if (after - before < SHORTEST_BATCH) {
                calls *= 2;
            }
            if (after - written >= WRITE_INTERVAL || !rows.hasRemaining()) {
                out.write(rows.array(), 0, rows.position());
                rows.clear();
                written = after;
            }
        }
    }

    public static void main(String[] args) {
        Thread listener = new LannerBenchDriver();
        listener.setDaemon(true);
        listener.start();
        System.setIn(new ByteArrayInputStream(new byte[0]));
        try (FileOutputStream out = new FileOutputStream(args[1], true)) {
            measure(args[0], out);
        } catch (Throwable e) {
            e.printStackTrace();
            System.exit(1);
        }
    }
}
