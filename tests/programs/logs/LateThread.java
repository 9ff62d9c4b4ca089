/** Collects while another thread is in a long copy, which has no safepoint inside. */
public class LateThread {
    static volatile int copies;

    public static void main(String[] args) {
        long[] array = new long[16 << 20];
        Thread copier = new Thread(() -> {
            while (true) {
                System.arraycopy(array, 0, array, 1, array.length - 1);
                copies++;
            }
        }, "copier");
        copier.setDaemon(true);
        copier.start();
        while (copies < 30) {
            System.gc();
            for (int seen = copies; copies == seen; ) {
                Thread.yield();
            }
        }
    }
}
