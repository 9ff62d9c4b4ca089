import io.micrometer.core.instrument.Measurement;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.binder.jvm.*;
import io.micrometer.core.instrument.binder.system.*;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** Prints the series of Micrometer's binders for the JVM, and whether each that should has moved. */
public class Meters {
    static final MeterRegistry REGISTRY = new SimpleMeterRegistry();
    static final Set<String> MAY_BE_ZERO = Set.of("jvm.buffer.count", "jvm.buffer.memory.used", "jvm.buffer.total.capacity",
            "jvm.classes.unloaded", "jvm.threads.deadlocked", "jvm.threads.deadlocked.monitor", "jvm.gc.overhead",
            "process.cpu.usage", "system.cpu.usage", "system.load.average.1m");
    static final List<byte[]> kept = new ArrayList<>();
    static byte[] dropped;

    static double value(String name) {
        double sum = 0;
        for (Meter meter : REGISTRY.find(name).meters()) {
            for (Measurement measurement : meter.measure()) {
                sum += Math.max(0, measurement.getValue());
            }
        }
        return sum;
    }

    /** The collectors' notifications come on another thread. */
    static boolean eventually(BooleanSupplier condition) throws InterruptedException {
        for (int attempt = 0; attempt < 3000 && !condition.getAsBoolean(); attempt++) {
            Thread.sleep(10);
        }
        return condition.getAsBoolean();
    }

    static void allocate(int keptKilobytes) {
        for (int i = 0; i < keptKilobytes; i++) {
            kept.add(new byte[1024]);
            dropped = new byte[4096];
        }
    }

    public static void main(String[] args) throws Exception {
        List<MeterBinder> binders = List.of(new JvmMemoryMetrics(), new JvmGcMetrics(), new JvmThreadMetrics(),
                new JvmThreadDeadlockMetrics(), new ClassLoaderMetrics(), new JvmCompilationMetrics(),
                new JvmHeapPressureMetrics(), new ProcessorMetrics(), new UptimeMetrics(), new FileDescriptorMetrics(),
                new JvmInfoMetrics());
        binders.forEach(binder -> binder.bindTo(REGISTRY));

        allocate(20_000);
        System.gc();
        System.out.println("live size is known: " + eventually(() -> value("jvm.gc.live.data.size") > 20e6));
        allocate(40_000);
        System.gc();
        System.out.println("live size has grown: " + eventually(() -> value("jvm.gc.live.data.size") > 60e6));
        System.out.println("most is allocated: " + eventually(() -> value("jvm.gc.memory.allocated") > 250e6));
        System.out.println("what is kept is promoted: " + eventually(() -> value("jvm.gc.memory.promoted") > 50e6));
        System.out.println("the limit is known: " + (value("jvm.gc.max.data.size") > 200e6));

        TreeMap<String, List<String>> series = new TreeMap<>();
        for (Meter meter : REGISTRY.getMeters()) {
            series.put(meter.getId().getName(), meter.getId().getTags().stream().map(Tag::getKey).toList());
        }
        series.forEach((name, tags) -> System.out.println(name + tags + (MAY_BE_ZERO.contains(name) ? "" : " " + (value(name) > 0))));
    }
}
