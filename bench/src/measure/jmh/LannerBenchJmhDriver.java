import java.io.FileInputStream;
import java.io.ObjectInputStream;
import java.lang.reflect.Field;
import java.util.Collection;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.results.BenchmarkResult;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.format.OutputFormat;
import org.openjdk.jmh.runner.options.Options;

/**
 * Has JMH run one benchmark in this VM, which stands for its fork, and reports each iteration as a
 * batch: {@code LannerBenchJmhDriver OPTIONS ROWS}.
 */
public final class LannerBenchJmhDriver implements OutputFormat {
    private final LannerBenchControl control = LannerBenchControl.listen();
    private final LannerBenchRows rows;
    private long loading;
    private long allocatedBefore;
    private boolean hasHeader;
    private long start;

    private LannerBenchJmhDriver(LannerBenchRows rows) {
        this.rows = rows;
    }

    public static void main(String[] args) {
        try (ObjectInputStream options = new ObjectInputStream(new FileInputStream(args[0]))) {
            new Runner((Options) options.readObject(), new LannerBenchJmhDriver(new LannerBenchRows(args[1]))).run();
        } catch (Throwable e) {
            // JMH hands the benchmark's own exception on as a suppressed one.
            Throwable[] thrown = e.getCause() == null ? new Throwable[0] : e.getCause().getSuppressed();
            (thrown.length > 0 ? thrown[0] : e).printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    /** JMH cannot be told to stop, and only its last iteration tears the trial down. */
    private static void makeLast(IterationParams iterations, int number) throws ReflectiveOperationException {
        for (Class<?> holder = IterationParams.class; holder != null; holder = holder.getSuperclass()) {
            for (Field field : holder.getDeclaredFields()) {
                if (field.getName().equals("count")) {
                    field.setAccessible(true);
                    field.setInt(iterations, number);
                    return;
                }
            }
        }
        throw new NoSuchFieldException("this JMH keeps its count of iterations elsewhere");
    }

    /** Over all threads. A score in time is that of one thread. */
    private static double operationsPerNanosecond(BenchmarkParams benchmark, IterationResult result) {
        double score = result.getPrimaryResult().getScore();
        double perUnit = benchmark.getMode() == Mode.Throughput ? score : benchmark.getThreads() / score;
        return perUnit / benchmark.getTimeUnit().toNanos(1);
    }

    @Override
    public void startBenchmark(BenchmarkParams benchmark) {
        loading = LannerBenchRows.uptime();
    }

    @Override
    public void iteration(BenchmarkParams benchmark, IterationParams iterations, int number) {
        try {
            if (control.isAskedToFinish) {
                makeLast(iterations, number);
            }
            allocatedBefore = rows.allocatedBytes();
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void iterationResult(
            BenchmarkParams benchmark, IterationParams iterations, int number, IterationResult result) {
        try {
            long now = System.nanoTime();
            double bytes = rows.allocatedBytes() - allocatedBefore;
            double speed = operationsPerNanosecond(benchmark, result);
            if (!(speed > 0)) {
                throw new IllegalStateException("JMH has no score for an iteration");
            }
            long calls = Math.max(1, result.getMetadata().getMeasuredOps());
            long length = Math.max(1, Math.round(calls / speed));
            if (!hasHeader) {
                // The trial's set-up came before this.
                start = now - length;
                long running = LannerBenchRows.uptime() - TimeUnit.NANOSECONDS.toMillis(length);
                rows.addHeader(loading, running, benchmark.getThreads());
                hasHeader = true;
            }
            double bytesPerCall = bytes / Math.max(1, result.getMetadata().getAllOps());
            rows.addBatch(now - start, length, calls, Math.round(bytesPerCall * calls), 0);
            rows.flush();
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    // What follows is JMH's report for a reader.

    @Override
    public void endBenchmark(BenchmarkResult result) {}

    @Override
    public void startRun() {}

    @Override
    public void endRun(Collection<RunResult> results) {}

    @Override
    public void print(String text) {}

    @Override
    public void println(String text) {}

    @Override
    public void verbosePrintln(String text) {}

    @Override
    public void write(int value) {}

    @Override
    public void write(byte[] bytes) {}

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
