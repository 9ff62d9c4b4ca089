import java.nio.file.Path;
import java.time.Duration;
import java.util.TreeSet;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;

/** Records its own samples, and prints each innermost frame of its own with its thread. */
public class Recorded {
    static long sink;
    static volatile Object kept;

    static long step(long x) {
        return (x ^ x >>> 9) * 0x9E3779B97F4A7C15L * (x | 1);
    }

    static void busy() {
        for (int i = 0; i < 100_000; i++) sink = step(sink) + i;
    }

    static void allocate() {
        for (int i = 0; i < 1000; i++) kept = new double[20];
    }

    static void work() {
        var threads = java.lang.management.ManagementFactory.getThreadMXBean();
        for (long end = threads.getCurrentThreadCpuTime() + 1_500_000_000; threads.getCurrentThreadCpuTime() < end; ) {
            busy();
            allocate();
        }
    }

    public static void main(String[] args) throws Exception {
        Path file = Path.of(System.getProperty("file"));
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
            recording.enable("jdk.ObjectAllocationSample").withStackTrace().with("throttle", "100/s");
            recording.start();
            Thread worker = new Thread(Recorded::work, "a worker with a long name");
            worker.start();
            worker.join();
            recording.stop();
            recording.dump(file);
        }
        TreeSet<String> seen = new TreeSet<>();
        int samples = 0;
        for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
            RecordedFrame top = event.getStackTrace().getFrames().get(0);
            if (!top.getMethod().getType().getName().equals("Recorded")) continue;
            String place = top.getMethod().getName() + ":" + top.getLineNumber();
            if (event.hasField("objectClass")) {
                seen.add(event.getThread().getJavaName() + " allocates " + event.getClass("objectClass").getName() + " at " + place);
            } else {
                samples++;
                seen.add(event.getThread("sampledThread").getJavaName() + " runs " + place + " " + top.getType());
            }
        }
        System.out.println(samples);
        seen.forEach(System.out::println);
    }
}
