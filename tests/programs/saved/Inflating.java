// Inflates a class file and defines it. Then it inflates the same bytes in other ways, and prints all that it can see.
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.Inflater;

public class Inflating {
    static final int STEP = 300;

    interface Interruption {
        int on(Inflater inflater, byte[] output, int start) throws DataFormatException;
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static Class<?> kept;

    /** The call with this index is made in another way. */
    static byte[] inflate(Inflater inflater, byte[] input, int index, Interruption other) {
        byte[] output = new byte[20_000];
        Arrays.fill(output, (byte) 7);
        inflater.reset();
        inflater.setInput(input);
        int length = 0;
        StringBuilder seen = new StringBuilder();
        try {
            for (int call = 0; !inflater.finished() && call < 50; call++) {
                length += call == index ? other.on(inflater, output, length) : inflater.inflate(output, length, STEP);
                seen.append(' ').append(length).append('/').append(inflater.getRemaining());
            }
            seen.append(' ').append(inflater.inflate(output, length, 5)).append(inflater.inflate(ByteBuffer.allocateDirect(5)));
        } catch (DataFormatException | IllegalArgumentException fault) {
            seen.append(' ').append(fault);
        }
        System.out.println(Arrays.hashCode(output) + " " + inflater.getBytesRead() + " " + inflater.getAdler() + seen);
        return Arrays.copyOf(output, length);
    }

    public static void main(String[] args) throws Exception {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (DeflaterOutputStream stream = new DeflaterOutputStream(packed, new Deflater(9, true))) {
            stream.write(Inflating.class.getResourceAsStream("Inflating.class").readAllBytes());
        }
        byte[] input = packed.toByteArray();
        Inflater raw = new Inflater(true);
        kept = new Loader().define(inflate(raw, input, -1, null));
        Interruption[] others = {
            (inflater, output, start) -> inflater.inflate(output, start, STEP - 1),
            (inflater, output, start) -> inflater.inflate(output, start, 0),
            (inflater, output, start) -> inflater.inflate(ByteBuffer.allocateDirect(STEP)),
            (inflater, output, start) -> {
                inflater.setDictionary(new byte[] {1, 2, 3});
                return 0;
            },
            (inflater, output, start) -> {
                inflater.setInput(ByteBuffer.allocateDirect(input.length).put(input, input.length - inflater.getRemaining(), inflater.getRemaining()).flip());
                return 0;
            },
            (inflater, output, start) -> {
                byte[] rest = Arrays.copyOfRange(input, input.length - inflater.getRemaining(), input.length);
                rest[rest.length / 2] ^= 0x55;
                inflater.setInput(rest);
                return 0;
            },
        };
        for (Interruption other : others) {
            for (int index : new int[] {0, 1, 4}) inflate(raw, input, index, other);
        }
        inflate(new Inflater(), input, -1, null);
    }
}
