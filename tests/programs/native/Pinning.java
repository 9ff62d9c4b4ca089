// flags: -Xmx64m
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Native code holds arrays of every age through collections of every kind. It lets go only once
 * those are over, so a critical section that held them up would hang.
 */
public class Pinning {
    static final int ARRAYS = 6;
    static volatile Object sink;

    /** Adds 1 to each element before {@code release} is called with its index, and 1 after. */
    static native boolean hold(int[] array, int index);

    static native boolean isHeld(int index);

    static native void release(int index);

    static void churn(int megabytes) {
        for (int i = 0; i < 1000 * megabytes; i++) {
            sink = new byte[1000];
        }
    }

    public static void main(String[] args) throws Exception {
        System.load(System.getProperty("library"));
        int[][] arrays = new int[ARRAYS][];
        Thread[] holders = new Thread[ARRAYS];
        AtomicBoolean wasCopied = new AtomicBoolean();
        for (int i = 0; i < ARRAYS; i++) {
            int index = i;
            Object[] dying = new Object[5000];
            java.util.Arrays.setAll(dying, unused -> new byte[100]);
            arrays[i] = new int[i % 2 == 0 ? 10 : 100_000];
            // It is new, has survived, or is old with garbage below it.
            switch (i / 2) {
                case 1 -> churn(5);
                case 2 -> System.gc();
                default -> {}
            }
            holders[i] = new Thread(() -> wasCopied.compareAndSet(false, hold(arrays[index], index)));
            holders[i].start();
            while (!isHeld(i)) {
                Thread.yield();
            }
        }
        for (int i = 0; i < ARRAYS; i++) {
            churn(20);
            System.gc();
            release(i);
            holders[i].join();
        }
        churn(20);
        System.gc();
        for (int[] array : arrays) {
            System.out.print(java.util.Arrays.stream(array).allMatch(it -> it == 2) + " ");
        }
        System.out.println(wasCopied);
    }
}
