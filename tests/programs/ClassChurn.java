// Defines, runs and drops 100,000 classes. Prints the peak resident kilobytes after each fifth of them.
// With -Dkeep=true it drops none.
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

public class ClassChurn {
    public static class Guest implements IntUnaryOperator {
        static final int[] TABLE = new int[20];
        static String name = "guest";

        public int applyAsInt(int x) { return x + TABLE.length + name.length(); }
    }

    static class Once extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = ClassChurn.class.getResourceAsStream("ClassChurn$Guest.class").readAllBytes();
        List<Object> kept = new ArrayList<>();
        try {
            for (int count = 1; count <= 100_000; count++) {
                Class<?> type = count % 2 == 0 ? new Once().define(bytes) : MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
                IntUnaryOperator guest = (IntUnaryOperator) type.getConstructor().newInstance();
                int sum = 0, calls = count % 1000 == 0 ? 20_000 : count % 10 == 0 ? 500 : 1;
                for (int i = 0; i < calls; i++) sum = guest.applyAsInt(sum);
                if (sum != 25 * calls) throw new AssertionError(sum);
                if (Boolean.getBoolean("keep")) kept.add(guest);
                if (count % 20_000 == 0) {
                    String status = Files.readString(Path.of("/proc/self/status"));
                    System.out.println(status.replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1"));
                }
            }
        } catch (OutOfMemoryError e) {
            kept.clear();
            new Once().define(bytes);
            System.out.println(e.getMessage());
        }
    }
}
