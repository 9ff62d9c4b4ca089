import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** Under a limit on the address space, uses up the heap and then the room for threads, and goes on after each. */
public class Exhaustion {
    public static void main(String[] args) throws Exception {
        try {
            for (List<long[]> kept = new ArrayList<>(); ; ) {
                kept.add(new long[1 << 20]);
            }
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage());
        }
        CountDownLatch released = new CountDownLatch(1);
        List<Thread> threads = new ArrayList<>();
        try {
            while (threads.size() < 10_000) {
                Thread thread = new Thread(() -> {
                    try {
                        released.await();
                    } catch (InterruptedException e) {
                        throw new AssertionError(e);
                    }
                });
                thread.start();
                threads.add(thread);
            }
        } catch (OutOfMemoryError e) {
            // While no room is left, the VM must still be able to load classes, compile and collect.
            long sum = 0;
            for (int i = 0; i < 200_000; i++) {
                sum += String.format("%d", i).length();
            }
            System.gc();
            System.out.println(e.getMessage() + " " + sum);
        }
        released.countDown();
        for (Thread thread : threads) {
            thread.join();
        }
        Thread last = new Thread(() -> System.out.println("a new thread runs"));
        last.start();
        last.join();
    }
}
