// flags: -Xmx400m
import java.nio.file.Files;
import java.nio.file.Path;

/** Turns over a cache that fills most of the heap, drops it, and prints sizes in megabytes. */
public class Footprint {
    static byte[][] cache = new byte[260_000][];

    static long megabytes(String key) throws Exception {
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (line.startsWith(key)) {
                return Long.parseLong(line.replaceAll("\\D", "")) >> 10;
            }
        }
        throw new AssertionError(key);
    }

    public static void main(String[] args) throws Exception {
        long writable = megabytes("VmData"), start = megabytes("VmRSS");
        for (int i = 0; i < 5 * cache.length; i++) {
            cache[i % cache.length] = new byte[1000];
        }
        cache = null;
        if (Boolean.getBoolean("idles")) {
            for (int wait = 0; wait < 600 && megabytes("RssAnon") > 100; wait++) {
                Thread.sleep(500);
            }
        } else {
            System.gc();
        }
        System.out.println(writable + " " + (megabytes("VmHWM") - start) + " " + megabytes("RssAnon"));
    }
}
