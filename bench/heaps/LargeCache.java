// Run it with -Xmx3g.
import java.util.HashMap;
import java.util.Map;

/** A service's cache: eight million entries, about 1 GB, whose values are replaced at random. */
public class LargeCache {
    static int entries = 8_000_000;
    static final Map<Long, String> cache = new HashMap<>();
    static long random = 88172645463325252L;

    static {
        for (long key = 0; key < entries; key++) {
            cache.put(key, value(key));
        }
    }

    static String value(long key) {
        return "value-" + (100_000_000 + key);
    }

    static long nextKey() {
        random ^= random << 13;
        random ^= random >>> 7;
        random ^= random << 17;
        return (random >>> 1) % entries;
    }

    public static long run() {
        long length = 0;
        for (int request = 0; request < 20_000; request++) {
            long key = nextKey();
            length += cache.put(key, value(key)).length();
        }
        return length;
    }
}
