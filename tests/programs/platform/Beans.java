// Checks that the management beans give figures that follow what the program does.
import java.lang.management.*;

public class Beans {
    static Object sink;

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(bean -> bean.getCollectionCount()).sum();
    }

    public static void main(String[] args) throws Exception {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        threads.getCurrentThreadAllocatedBytes();
        long before = threads.getCurrentThreadAllocatedBytes();
        sink = new long[1000];
        long allocated = threads.getCurrentThreadAllocatedBytes() - before;
        System.out.println("allocated " + allocated);

        long count = collections();
        sink = new byte[20 << 20];
        System.gc();
        System.out.println("collected " + (collections() > count));
        System.out.println("heap holds it " + (ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() > 20 << 20));
        long peaks = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP && pool.getMemoryManagerNames().length > 0) peaks += pool.getPeakUsage().getUsed();
        }
        System.out.println("pools held it " + (peaks > 20 << 20));

        long loaded = ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount();
        sink = new Object() {};
        System.out.println("loaded " + (ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount() > loaded));

        Object lock = new Object();
        Thread contender = new Thread(() -> { synchronized (lock) { sink = null; } }, "contender");
        synchronized (lock) {
            long started = threads.getTotalStartedThreadCount();
            contender.start();
            while (contender.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            ThreadInfo info = threads.getThreadInfo(contender.getId(), 1);
            System.out.println(info.getThreadState() + " by " + info.getLockOwnerName() + " in " + info.getStackTrace()[0].getMethodName());
            System.out.println("started " + (threads.getTotalStartedThreadCount() > started));
        }
        System.out.println("cpu " + (threads.getCurrentThreadCpuTime() > 0));
        System.out.println("uptime " + (ManagementFactory.getRuntimeMXBean().getUptime() > 0));
        var name = new javax.management.ObjectName("java.lang:type=Runtime");
        System.out.println(ManagementFactory.getPlatformMBeanServer().getAttribute(name, "SpecVersion"));
    }
}
