import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/*
 * Makes many copies of one method hot at once, which gives level 4 a long queue. Then it calls `test` at a slow and
 * steady rate, and at the end prints how many threads level 4 has.
 *
 * Properties: `copies`, and the `rounds` of about a millisecond.
 */
public class Crowd {
    public static final class Member implements IntUnaryOperator {
        public int applyAsInt(int x) {
            return (x & 1) == 0 ? x * 31 : x >>> 3;
        }
    }

    static final class FreshLoader extends ClassLoader {
        IntUnaryOperator copy(byte[] classFile) throws ReflectiveOperationException {
            return (IntUnaryOperator) defineClass(null, classFile, 0, classFile.length).getConstructor().newInstance();
        }
    }

    static int test(int x) {
        return (x & 3) == 0 ? x + 7 : x * 5;
    }

    public static void main(String[] args) throws Exception {
        byte[] classFile;
        try (InputStream in = Crowd.class.getResourceAsStream("Crowd$Member.class")) {
            classFile = in.readAllBytes();
        }
        IntUnaryOperator[] copies = new IntUnaryOperator[Integer.getInteger("copies")];
        for (int i = 0; i < copies.length; i++) {
            copies[i] = new FreshLoader().copy(classFile);
        }
        int rounds = Integer.getInteger("rounds");
        for (int i = 0; i < 40_000; i++) {
            for (IntUnaryOperator copy : copies) {
                copy.applyAsInt(i);
            }
        }
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < 20; i++) {
                test(i);
            }
            Thread.sleep(1);
        }
        int threads = 0;
        try (Stream<Path> tasks = Files.list(Path.of("/proc/self/task"))) {
            for (Path task : tasks.toList()) {
                threads += Files.readString(task.resolve("comm")).startsWith("LLVM") ? 1 : 0;
            }
        }
        System.out.println(threads + " threads");
    }
}
