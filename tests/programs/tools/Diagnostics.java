// flags: -XX:MaxInlineSize=20
import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.ObjectName;

/** Asks its own VM for flags, runs diagnostic commands, and times a contended lock. */
public class Diagnostics {
    static final HotSpotDiagnosticMXBean FLAGS = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static String nothing;

    static void show(String name, Callable<Object> question) {
        try {
            System.out.println(name + ": " + question.call());
        } catch (Exception e) {
            System.out.println(name + ": " + e);
        }
    }

    static VMOption set(String name, String value) {
        FLAGS.setVMOption(name, value);
        return FLAGS.getVMOption(name);
    }

    static String command(String name, String... arguments) throws Exception {
        ObjectName bean = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String[] signature = {String[].class.getName()};
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(bean, name, new Object[] {arguments}, signature);
    }

    static void flags() {
        for (String name : List.of("MaxInlineSize", "HeapDumpPath", "PrintCompilation", "NoSuchFlag")) {
            show(name, () -> FLAGS.getVMOption(name));
        }
        show("switch", () -> set("HeapDumpOnOutOfMemoryError", "TRUE"));
        show("text", () -> set("HeapDumpPath", "a=b c"));
        show("number", () -> set("HeapDumpGzipLevel", "3"));
        show("out of range", () -> set("HeapDumpGzipLevel", "10"));
        show("no number", () -> set("HeapDumpGzipLevel", "x"));
        show("fixed", () -> set("MaxInlineSize", "1"));
        show("without effect", () -> set("G1PeriodicGCSystemLoadThreshold", "0.5"));
        // Lanner has that flag on every JDK, and HotSpot only on 25.
        show("listed", () -> FLAGS.getDiagnosticOptions().stream().map(VMOption::getName).filter(name -> !name.equals("FullGCHeapDumpLimit")).sorted().toList());
        for (String isOn : List.of("false", "true")) {
            set("ShowCodeDetailsInExceptionMessages", isOn);
            show("null", () -> nothing.length());
        }
    }

    static void commands() {
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        show("locks", () -> command("threadPrint", "-l").contains("ReentrantLock$NonfairSync"));
        lock.unlock();
        show("histogram", () -> command("gcClassHistogram").contains("java.lang.String (java.base@"));
        show("set", () -> command("vmSetFlag", "PrintClassHistogram", "true") + FLAGS.getVMOption("PrintClassHistogram"));
        show("changed", () -> command("vmFlags").contains("-XX:+PrintClassHistogram"));
        show("recorder", () -> command("jfrCheck").lines().findFirst());
        show("bad argument", () -> command("vmFlags", "-x"));
        show("not offered", () -> command("gcHeapDump", "x.hprof").length());
    }

    /** A sleep takes at least as long as it is asked to, so the lower bounds always hold. */
    static void contention() throws Exception {
        show("untimed", () -> THREADS.getThreadInfo(Thread.currentThread().getId()).getBlockedTime());
        THREADS.setThreadContentionMonitoringEnabled(true);
        Object lock = new Object();
        Thread contender = new Thread(() -> {
            synchronized (lock) {
                ThreadInfo info = THREADS.getThreadInfo(Thread.currentThread().getId());
                System.out.println("blocked: " + (info.getBlockedTime() >= 40) + ", waited: " + info.getWaitedTime());
            }
        });
        synchronized (lock) {
            contender.start();
            while (contender.getState() != Thread.State.BLOCKED) {
                Thread.yield();
            }
            Thread.sleep(50);
        }
        contender.join();
        show("slept", () -> THREADS.getThreadInfo(Thread.currentThread().getId()).getWaitedTime() >= 40);
        THREADS.setThreadContentionMonitoringEnabled(false);
        THREADS.setThreadContentionMonitoringEnabled(true);
        show("reset", () -> THREADS.getThreadInfo(Thread.currentThread().getId()).getWaitedTime());
    }

    public static void main(String[] args) throws Exception {
        flags();
        commands();
        contention();
    }
}
