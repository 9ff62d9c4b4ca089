// JMH benchmarks whose figures have bounds that no machine can break.
package naps;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

@State(Scope.Benchmark)
public class Naps {
    @Param({"20", "40"})
    long millis;

    int calls;

    @Benchmark
    @BenchmarkMode(Mode.All)
    @OutputTimeUnit(TimeUnit.MICROSECONDS)
    @Warmup(iterations = 2)
    @Measurement(iterations = 3)
    public void modes() throws InterruptedException {
        calls++;
        Thread.sleep(millis);
    }

    @Benchmark
    @BenchmarkMode(Mode.AverageTime)
    @OutputTimeUnit(TimeUnit.MILLISECONDS)
    @Threads(2)
    @Fork(jvmArgsAppend = {"-Dfork=annotation", "-Dboth=annotation"})
    public Object allocates() throws InterruptedException {
        Thread.sleep(millis);
        return new byte[1_000_000];
    }

    @Benchmark
    public void fails() {
        throw new IllegalStateException("no luck");
    }

    @TearDown
    public void tell() throws Exception {
        String fork = System.getProperty("fork") + ", " + System.getProperty("both");
        String line = calls + " calls, " + fork + ", " + System.getProperty("compilerBlackholesEnabled") + "\n";
        Files.writeString(Path.of("torn-down"), line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
}
