import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntUnaryOperator;

/** Runs something of the size in the property `size`. The classes `Big` and `Level0`... are assembled by the test. */
public class Limits {
    static final int SIZE = Integer.getInteger("size");

    public static void main(String[] args) throws Exception {
        System.out.println(switch (System.getProperty("subject")) {
            case "threads" -> threads();
            case "hierarchy" -> hierarchy();
            default -> method();
        });
        if (Boolean.getBoolean("measure")) {
            long cpu = ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
            var status = Files.readAllLines(Path.of("/proc/self/status")).stream();
            String peak = status.filter(line -> line.startsWith("VmHWM")).findFirst().orElseThrow();
            System.err.println(cpu + " ms, " + Long.parseLong(peak.replaceAll("\\D", "")) / 1024 + " MB");
        }
    }

    static long method() throws Exception {
        var run = Class.forName("Big").getMethod("run", int.class);
        long sum = 0;
        for (int i = 0; i < 5500; i++) {
            sum = 31 * sum + (int) run.invoke(null, i * 7919 % SIZE);
        }
        return sum;
    }

    static long hierarchy() throws Exception {
        Object[] objects = new Object[SIZE];
        for (int i = 0; i < SIZE; i++) {
            objects[i] = Class.forName("Level" + i).getConstructor().newInstance();
        }
        Class<?> middle = objects[SIZE / 2].getClass();
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            Object object = objects[i % SIZE];
            sum = 31 * sum + ((IntUnaryOperator) object).applyAsInt(i) + (middle.isInstance(object) ? 1 : 0);
        }
        return sum;
    }

    /** All are alive through a collection, each with an object that only its frame holds. */
    static long threads() throws Exception {
        CountDownLatch started = new CountDownLatch(SIZE), released = new CountDownLatch(1);
        AtomicLong sum = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < SIZE; i++) {
            int number = i;
            threads.add(new Thread(() -> {
                int[] own = {number};
                started.countDown();
                try {
                    released.await();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
                sum.addAndGet(own[0]);
            }));
            threads.get(i).start();
        }
        started.await();
        System.gc();
        released.countDown();
        for (Thread thread : threads) {
            thread.join();
        }
        return sum.get();
    }

    public static class Root implements IntUnaryOperator {
        @Override
        public int applyAsInt(int x) {
            return x;
        }
    }
}
