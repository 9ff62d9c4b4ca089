import java.io.FileInputStream;
import java.io.IOException;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntSupplier;

/** Damages class files by seed, and prints for each whether it links. Arguments: the first seed and a count. */
public class Mutations {
    static final String[] SAMPLES = {"Numbers", "Objects", "Shape", "Pair", "Numbers:49", "Objects:49", "Objects:50"};

    static class Single extends ClassLoader {
        /** No sample has an initializer, so initializing one only links it. */
        void link(byte[] bytes) throws ClassNotFoundException {
            Class.forName(defineClass(null, bytes, 0, bytes.length).getName(), true, this);
        }
    }

    /** A sample is a class's name, and perhaps the version that it is to claim. */
    static byte[] read(String sample) throws IOException {
        String[] parts = sample.split(":");
        try (var in = new FileInputStream(System.getProperty("java.class.path") + "/" + parts[0] + ".class")) {
            byte[] bytes = in.readAllBytes();
            if (parts.length > 1) bytes[7] = Byte.parseByte(parts[1]);
            return bytes;
        }
    }

    static byte[] damage(byte[] sound, Random random) {
        byte[] bytes = sound.clone();
        // Half of the changes go to the later part, where the code is.
        int from = random.nextBoolean() ? 8 : bytes.length / 2;
        int at = from + random.nextInt(bytes.length - from);
        switch (random.nextInt(4)) {
            case 0 -> bytes[at] ^= 1 << random.nextInt(8);
            case 1 -> bytes[at] += random.nextBoolean() ? 1 : -1;
            case 2 -> bytes[at] = bytes[from + random.nextInt(bytes.length - from)];
            default -> bytes[at] = (byte) random.nextInt(256);
        }
        return bytes;
    }

    static String verdict(byte[] bytes) {
        try {
            new Single().link(bytes);
            return "links";
        } catch (LinkageError | SecurityException | ClassNotFoundException e) {
            String message = String.valueOf(e.getMessage()).split("\n")[0].replaceAll("[^ -~]", "?");
            return e.getClass().getSimpleName() + " " + message;
        }
    }

    public static void main(String[] args) throws IOException {
        List<byte[]> sound = new ArrayList<>();
        for (String sample : SAMPLES) {
            sound.add(read(sample));
            String verdict = verdict(read(sample));
            if (!verdict.equals("links")) throw new AssertionError(sample + ": " + verdict);
        }
        int first = Integer.parseInt(args[0]);
        for (int seed = first; seed < first + Integer.parseInt(args[1]); seed++) {
            Random random = new Random(seed * 0x9E3779B97F4A7C15L);
            System.out.println(seed + " " + verdict(damage(sound.get(seed % SAMPLES.length), random)));
        }
    }
}

class Numbers {
    static final long BIG = 1L << 40;
    double total;
    long[] counts;

    double mix(int a, long b, float c, double d, byte[] bytes, char[][] grid) {
        for (int i = 0; i < a; i++) {
            long wide = counts[i] += b << i;
            total = d = i % 2 == 0 ? d * c : wide / 3.5;
            bytes[i] = (byte) (grid[i][a]++ ^ (short) c);
            if (wide > BIG || c < d) break;
        }
        return total++ - -a;
    }

    static int choose(int key, boolean flag) {
        switch (key) {
            case 1: key += 300;
            case 2: return new int[key][2].length;
            case 3: break;
            default: flag = !flag;
        }
        switch (key) {
            case -100: return 1;
            case 1000: { float f = key; while (f > 1) f /= 2; return (int) f; }
            default: return flag ? key : 0;
        }
    }
}

class Objects extends AbstractList<Object> implements Cloneable {
    Object[] items;

    Objects(int size) { this(size > 0 ? new String[size] : null); }

    Objects(Object[] items) { this.items = items; }

    public Object get(int index) {
        synchronized (this) {
            modCount++;
            return items[index] instanceof Number ? (Number) items[index] : new StringBuilder(index < 0 ? "a" : "b");
        }
    }

    public int size() {
        try {
            List<Object> copy = (Objects) super.clone();
            removeRange(0, copy.indexOf(items.clone()));
            return items.length;
        } catch (CloneNotSupportedException | IllegalStateException e) {
            throw new IllegalArgumentException(e);
        } finally {
            items[0] = Objects.class;
        }
    }
}

interface Shape {
    String NAME = "shape";

    int sides() throws IOException;

    default IntSupplier twice(int n) { return () -> n * 2 + helper(NAME + n); }

    private static int helper(CharSequence text) { return text == null ? 0 : text.length(); }
}

record Pair<T>(T first, long second) {
    class Inner {
        T read() { return first; }
    }

    Object anonymous() { return new Object() {}; }
}
