import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;

/** Calls a workload until stdin ends: {@code LannerBenchDriver CLASS ROWS}. */
public final class LannerBenchDriver {
    private static final long SHORTEST_BATCH = 1_000_000;

    /** Not final, so that no compiler sees through the call and moves the work out of the loop. */
    private static MethodHandle run;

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

    private static void measure(String name, LannerBenchRows rows) throws Throwable {
        // Linking the call takes time and memory that are not the workload's.
        run = MethodHandles.lookup().unreflect(LannerBenchDriver.class.getDeclaredMethod("nothing"));
        call();
        long loading = LannerBenchRows.uptime();
        Method method = Class.forName(name).getMethod("run");
        method.setAccessible(true);
        run = MethodHandles.lookup().unreflect(method);
        rows.addHeader(loading, LannerBenchRows.uptime(), 1);

        long allocatedBefore = rows.allocatedBytes();
        long start = System.nanoTime();
        long checksum = 0;
        long calls = 1;
        for (boolean isFirst = true; ; isFirst = false) {
            long before = System.nanoTime();
            if (isFirst) {
                checksum = call();
            } else {
                repeat(calls, checksum);
            }
            long after = System.nanoTime();
            long allocated = rows.allocatedBytes();
            rows.addBatch(after - start, after - before, calls, allocated - allocatedBefore, checksum);
            allocatedBefore = allocated;
            if (after - before < SHORTEST_BATCH) {
                calls *= 2;
            }
        }
    }

    public static void main(String[] args) {
        LannerBenchControl.listen();
        try {
            measure(args[0], new LannerBenchRows(args[1]));
        } catch (Throwable e) {
            e.printStackTrace();
            System.exit(1);
        }
    }
}
