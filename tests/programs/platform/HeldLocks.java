// The thread bean finds deadlocks, and says which locks each thread holds.
// flags: -Dgiven=1
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.ReentrantLock;

public class HeldLocks {
    static final Phaser BOTH = new Phaser(2);

    static void inner(Object second) { BOTH.arriveAndAwaitAdvance(); synchronized (second) {} }

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void show(ThreadMXBean bean, long[] ids) {
        List<String> lines = new ArrayList<>();
        for (ThreadInfo info : bean.getThreadInfo(ids, true, true)) {
            String line = info.getThreadName() + " waits for " + info.getLockInfo().getClassName() + " of " + info.getLockOwnerName();
            for (MonitorInfo it : info.getLockedMonitors()) line += ", holds " + it.getClassName() + " at depth " + it.getLockedStackDepth();
            for (LockInfo it : info.getLockedSynchronizers()) line += ", owns " + it.getClassName();
            lines.add(line);
        }
        lines.stream().sorted().forEach(System.out::println);
    }

    public static void main(String[] args) throws Exception {
        var bean = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        System.out.println(Arrays.toString(bean.findDeadlockedThreads()));
        Object text = new StringBuilder(), list = new ArrayList<>();
        start("a", () -> { synchronized (text) { inner(list); } });
        start("b", () -> { synchronized (list) { inner(text); } });
        while (bean.findMonitorDeadlockedThreads() == null) Thread.sleep(1);
        ReentrantLock first = new ReentrantLock(), second = new ReentrantLock(true);
        start("c", () -> { first.lock(); BOTH.arriveAndAwaitAdvance(); second.lock(); });
        start("d", () -> { second.lock(); BOTH.arriveAndAwaitAdvance(); first.lock(); });
        while (bean.findDeadlockedThreads().length < 4) Thread.sleep(1);
        System.out.println(bean.findMonitorDeadlockedThreads().length);
        show(bean, bean.findDeadlockedThreads());

        long user = bean.getCurrentThreadUserTime();
        System.out.println("user time " + (user > 0 && user < bean.getCurrentThreadCpuTime() + 1_000_000_000));
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        System.out.println("pid " + (runtime.getPid() == ProcessHandle.current().pid() && runtime.getName().startsWith(runtime.getPid() + "@")));
        System.out.println(runtime.getInputArguments().contains("-Dgiven=1"));
        System.out.println(ManagementFactory.getOperatingSystemMXBean().getAvailableProcessors() == Runtime.getRuntime().availableProcessors());
    }
}
