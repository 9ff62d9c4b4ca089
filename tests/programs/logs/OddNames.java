import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.function.IntUnaryOperator;

/** Runs a class whose names hold what means something to XML, JSON, Graphviz and a terminal. */
public class OddNames extends ClassLoader {
    static final String ODD = "a\"'&amp\\l\n\u0001{\u00e9";

    public static class Template implements IntUnaryOperator {
        int field;

        int renamed(int x) {
            return field += x;
        }

        public int applyAsInt(int x) {
            return renamed(x);
        }
    }

    /** A constant of the pool, one byte in each char. */
    static String constant(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(text);
        return bytes.toString(StandardCharsets.ISO_8859_1);
    }

    public static void main(String[] args) throws Exception {
        byte[] template = OddNames.class.getResourceAsStream("OddNames$Template.class").readAllBytes();
        byte[] odd = new String(template, StandardCharsets.ISO_8859_1)
                .replace(constant("OddNames$Template"), constant("Odd" + ODD))
                .replace(constant("OddNames.java"), constant(ODD + "!"))
                .replace(constant("field"), constant(ODD + "?"))
                .replace(constant("renamed"), constant(ODD))
                .getBytes(StandardCharsets.ISO_8859_1);
        Class<?> type = new OddNames().defineClass(null, odd, 0, odd.length);
        IntUnaryOperator operator = (IntUnaryOperator) type.getConstructor().newInstance();
        for (int i = 0; i < 20_000; i++) {
            operator.applyAsInt(i);
        }
    }
}
