// flags: -Xmx128m
import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GcInfo;

import java.lang.management.*;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** Listens to the collectors and to the old pool, as metrics libraries and query engines do. */
public class Watchers {
    static final BlockingQueue<Notification> collections = new LinkedBlockingQueue<>();
    static final BlockingQueue<Notification> warnings = new LinkedBlockingQueue<>();
    static byte[][] kept;

    static GarbageCollectionNotificationInfo collect() throws Exception {
        System.gc();
        while (true) {
            var data = (CompositeData) collections.take().getUserData();
            var info = GarbageCollectionNotificationInfo.from(data);
            if (info.getGcCause().equals("System.gc()")) {
                return info;
            }
        }
    }

    static void expectWarning(String type, MemoryPoolMXBean pool) throws Exception {
        Notification warning = warnings.take();
        var info = MemoryNotificationInfo.from((CompositeData) warning.getUserData());
        boolean fits = warning.getType().equals(type) && info.getPoolName().equals(pool.getName());
        System.out.println(fits + " " + (info.getUsage().getUsed() > 20 << 20) + " " + info.getCount());
    }

    public static void main(String[] args) throws Exception {
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) collector)
                    .addNotificationListener((notice, unused) -> collections.add(notice), null, null);
        }
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean())
                .addNotificationListener((notice, unused) -> warnings.add(notice), null, null);
        var pools = ManagementFactory.getMemoryPoolMXBeans().stream();
        var olds = pools.filter(it -> it.getType() == MemoryType.HEAP && it.isUsageThresholdSupported());
        MemoryPoolMXBean old = olds.reduce((first, second) -> null).orElseThrow();

        old.setUsageThreshold(20 << 20);
        kept = new byte[300][100_000];
        collect();
        expectWarning(MemoryNotificationInfo.MEMORY_THRESHOLD_EXCEEDED, old);
        old.setCollectionUsageThreshold(20 << 20);
        collect();
        expectWarning(MemoryNotificationInfo.MEMORY_COLLECTION_THRESHOLD_EXCEEDED, old);
        System.out.println(old.isUsageThresholdExceeded() + " " + old.isCollectionUsageThresholdExceeded());

        kept = null;
        var told = collect();
        GcInfo info = told.getGcInfo();
        long freed =
                info.getMemoryUsageBeforeGc().get(old.getName()).getUsed()
                        - info.getMemoryUsageAfterGc().get(old.getName()).getUsed();
        System.out.println(told.getGcAction() + " " + (freed > 25 << 20) + " " + (info.getDuration() >= 0));
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            if (collector.getName().equals(told.getGcName())) {
                GcInfo last = ((com.sun.management.GarbageCollectorMXBean) collector).getLastGcInfo();
                System.out.println(last.getId() + " " + info.getId() + " " + collector.getCollectionCount());
            }
        }
        System.out.println(old.isUsageThresholdExceeded() + " " + warnings.size());
    }
}
