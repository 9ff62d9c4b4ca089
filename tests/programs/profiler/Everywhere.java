import java.lang.management.ManagementFactory;
import java.security.MessageDigest;
import java.util.Random;
import java.util.zip.Deflater;

/** Spends time in a kernel, a JNI method, the collector and a stack that is too deep to keep. */
public class Everywhere {
    static final byte[] DATA = new byte[1 << 16];
    static Object[] kept = new Object[200_000];
    static long sink;

    interface Work {
        void run() throws Exception;
    }

    static void digest() throws Exception {
        sink += MessageDigest.getInstance("SHA-256").digest(DATA)[0];
    }

    static void deflate() {
        Deflater deflater = new Deflater();
        deflater.setInput(DATA);
        deflater.finish();
        sink += deflater.deflate(new byte[1 << 17]);
        deflater.end();
    }

    static void collect() {
        for (int i = 0; i < kept.length; i++) kept[i] = new int[2];
        System.gc();
    }

    static long descend(int depth) {
        if (depth > 0) return descend(depth - 1) + 1;
        for (int i = 0; i < 1_000_000; i++) sink = sink * 31 + (sink >>> 7);
        return 0;
    }

    static void spend(Work work) throws Exception {
        var threads = ManagementFactory.getThreadMXBean();
        for (long end = threads.getCurrentThreadCpuTime() + 500_000_000; threads.getCurrentThreadCpuTime() < end; ) work.run();
    }

    public static void main(String[] args) throws Exception {
        new Random(1).nextBytes(DATA);
        spend(Everywhere::digest);
        spend(Everywhere::deflate);
        spend(Everywhere::collect);
        spend(() -> descend(9000));
    }
}
