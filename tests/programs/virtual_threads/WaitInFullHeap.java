// flags: -Xmx32m
// A virtual thread waits with a timeout while no object can be made, and must still wake.
import java.util.concurrent.locks.LockSupport;

public class WaitInFullHeap {
    static final Object LOCK = new Object();
    static Object[] ballast;

    static void rest() {
        try {
            synchronized (LOCK) { LOCK.wait(5); }
            LockSupport.parkNanos(5_000_000);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void fill() {
        for (int size = 1 << 20; size > 0; ) {
            try {
                Object[] next = new Object[size];
                next[0] = ballast;
                ballast = next;
            } catch (OutOfMemoryError e) {
                size /= 2;
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread thread = Thread.startVirtualThread(() -> {
            rest();
            fill();
            rest();
            ballast = null;
            System.out.println("woke");
        });
        thread.join();
    }
}
