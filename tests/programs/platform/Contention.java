import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;

/** Many threads on few monitors. A lost wake-up shows as a hang, and a broken lock as a wrong count. */
public class Contention {
    static void inThreads(int count, IntConsumer work) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int index = i;
            threads.add(new Thread(() -> work.accept(index)));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static void await(Object lock, long milliseconds) {
        try {
            lock.wait(milliseconds);
        } catch (InterruptedException e) {
            // Each caller tests its condition again.
        }
    }

    /** Owners that yield make the others sleep. */
    static void counting(int threads) throws InterruptedException {
        long[][] counters = new long[3][1];
        inThreads(threads, index -> {
            for (int i = 0; i < 60_000 / threads; i++) {
                long[] counter = counters[(i + index) % 3];
                synchronized (counter) {
                    long before = counter[0];
                    if (i % 97 == 0) {
                        Thread.yield();
                    }
                    counter[0] = before + 1;
                }
            }
        });
        System.out.println(threads + " threads counted " + (counters[0][0] + counters[1][0] + counters[2][0]));
    }

    /** One notification for each permit, which races with timeouts and interrupts. */
    static void permits() throws InterruptedException {
        int[] state = {2, 0, 0};
        Thread[] all = new Thread[12];
        inThreads(all.length, index -> {
            all[index] = Thread.currentThread();
            for (int i = 0; i < 300; i++) {
                synchronized (state) {
                    while (state[0] == 0) {
                        await(state, index % 3 == 0 ? 1 : 0);
                    }
                    state[1] = Math.max(state[1], 2 - --state[0]);
                }
                Thread other = all[(index + i) % all.length];
                if (other != null && i % 5 == 0) {
                    other.interrupt();
                }
                Thread.yield();
                synchronized (state) {
                    state[0]++;
                    state[2]++;
                    state.notify();
                }
            }
        });
        System.out.println("permits left " + state[0] + ", at most two in use " + (state[1] <= 2) + ", uses " + state[2]);
    }

    static void ring(int threads) throws InterruptedException {
        int[] turn = {0};
        inThreads(threads, index -> {
            for (int round = 0; round < 10; round++) {
                synchronized (turn) {
                    while (turn[0] % threads != index) {
                        await(turn, 0);
                    }
                    turn[0]++;
                    turn.notifyAll();
                }
            }
        });
        System.out.println("turns " + turn[0]);
    }

    /** A thread that has been started can be asked about at once, whether or not it has run. */
    static void startingThreads() throws InterruptedException {
        var bean = ManagementFactory.getThreadMXBean();
        int found = 0, gone = 0;
        for (int i = 0; i < 100; i++) {
            Object gate = new Object();
            Thread thread = new Thread(() -> {
                synchronized (gate) {
                    gate.notify();
                }
            });
            synchronized (gate) {
                thread.start();
                found += bean.getThreadInfo(thread.getId()) != null && bean.getThreadCpuTime(thread.getId()) >= 0 ? 1 : 0;
            }
            thread.join();
            gone += thread.getStackTrace().length == 0 ? 1 : 0;
        }
        System.out.println("found " + found + ", gone " + gone);
    }

    public static void main(String[] args) throws InterruptedException {
        for (int threads : new int[] {2, 5, 100}) {
            counting(threads);
        }
        permits();
        ring(20);
        startingThreads();
    }
}
