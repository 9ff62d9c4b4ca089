import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;

/** Asks about a thread that waits, and about one that runs. */
public class OneThread {
    static volatile boolean done;

    static void spin() {
        while (!done) {
            Thread.onSpinWait();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        var bean = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        CountDownLatch never = new CountDownLatch(1);
        Thread waiter = new Thread(() -> {
            try {
                never.await();
            } catch (InterruptedException e) {
                done = true;
            }
        });
        Thread runner = new Thread(OneThread::spin);
        waiter.start();
        runner.start();
        while (waiter.getState() != Thread.State.WAITING || !java.util.Arrays.toString(runner.getStackTrace()).contains("spin")) {
            Thread.sleep(1);
        }
        for (Thread thread : new Thread[] {waiter, runner}) {
            long id = thread.getId();
            boolean hasFigures = bean.getThreadCpuTime(id) > 0 && bean.getThreadUserTime(id) >= 0 && bean.getThreadAllocatedBytes(id) >= 0;
            System.out.println("answer: " + bean.getThreadInfo(id, 1).getThreadState() + " " + hasFigures);
        }
        System.out.println("answer: " + bean.getThreadInfo(1000) + " " + bean.getThreadCpuTime(1000));
        System.out.println("now all");
        Thread.getAllStackTraces();
        waiter.interrupt();
    }
}
