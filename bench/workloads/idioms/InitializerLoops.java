import java.io.IOException;
import java.io.InputStream;

/** A static initializer fills a table by calling its own class, in a new loader each time. */
public class InitializerLoops {
    static int rounds = 1;

    public static class Table {
        public static int[] entries = new int[16384];

        static int step(int bits) {
            return (bits & 1) != 0 ? 0xEDB88320 ^ bits >>> 1 : bits >>> 1;
        }

        static {
            for (int i = 0; i < entries.length; i++) {
                entries[i] = i;
                for (int k = 0; k < 64; k++) {
                    entries[i] = step(entries[i]);
                }
            }
        }
    }

    static class FreshLoader extends ClassLoader {
        Class<?> defineTable() throws IOException {
            try (InputStream in = InitializerLoops.class.getResourceAsStream("InitializerLoops$Table.class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(null, bytes, 0, bytes.length);
            }
        }
    }

    static long pass() throws Exception {
        return java.util.Arrays.hashCode((int[]) new FreshLoader().defineTable().getField("entries").get(null));
    }

    public static long run() throws Exception {
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            checksum = checksum * 31 + pass();
        }
        return checksum;
    }
}
