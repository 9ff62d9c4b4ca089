import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;

/** Obeys stdin: a byte asks the driver to finish, and the end halts the VM. */
final class LannerBenchControl extends Thread {
    private final InputStream control = System.in;

    volatile boolean isAskedToFinish;

    /** The workload gets an empty stdin. */
    static LannerBenchControl listen() {
        LannerBenchControl listener = new LannerBenchControl();
        listener.setDaemon(true);
        listener.start();
        System.setIn(new ByteArrayInputStream(new byte[0]));
        return listener;
    }

    /** The end also comes when the benchmark is killed, so the workload never outlives it. */
    @Override
    public void run() {
        try {
            while (control.read() >= 0) {
                isAskedToFinish = true;
            }
        } catch (IOException e) {
            e.printStackTrace();
        }
        Runtime.getRuntime().halt(0);
    }
}
