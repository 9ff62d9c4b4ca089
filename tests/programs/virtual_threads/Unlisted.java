// The thread bean knows only platform threads.
import java.lang.management.ManagementFactory;
import java.util.Arrays;

public class Unlisted {
    public static void main(String[] args) {
        var bean = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long id = Thread.startVirtualThread(() -> {
            while (true) java.util.concurrent.locks.LockSupport.park();
        }).threadId();
        System.out.println(bean.getThreadInfo(id) + " " + bean.getThreadInfo(new long[] {id}, true, true)[0]);
        System.out.println(bean.getThreadCpuTime(id) + " " + bean.getThreadUserTime(id) + " " + bean.getThreadAllocatedBytes(id));
        System.out.println(Arrays.stream(bean.getAllThreadIds()).anyMatch(it -> it == id));
        System.out.println(Arrays.stream(bean.dumpAllThreads(false, false)).anyMatch(it -> it.getThreadId() == id));
    }
}
