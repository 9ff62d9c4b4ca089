import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntBinaryOperator;

/** A loop that many lambdas share, and a caller that passes it only one, until it changes its mind. */
public class Callers {
    static final IntBinaryOperator[] OTHERS = {
        (x, y) -> x ^ y, (x, y) -> x | y, (x, y) -> x & y, (x, y) -> x - y, (x, y) -> x * y, Math::max
    };
    static IntBinaryOperator chosen = (x, y) -> x + y;
    static int[] numbers = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8};

    static int fold(IntBinaryOperator operator) {
        int result = 1;
        for (int number : numbers) result = operator.applyAsInt(result, number);
        return result;
    }

    static int total() {
        return fold(chosen);
    }

    static long totals(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += total();
        return sum;
    }

    static boolean hasSecondCompile(Path log) throws Exception {
        return Files.readAllLines(log).stream().anyMatch(it -> it.contains("\"compiled\"") && it.contains("\"studied\""));
    }

    /** With `-Dlog`, it goes on until that file shows a second compile. */
    static void work() throws Exception {
        for (int i = 0; i < 30_000; i++) fold(OTHERS[i % OTHERS.length]);
        System.out.println(totals(40_000));
        String log = System.getProperty("log");
        while (log != null && !hasSecondCompile(Path.of(log))) {
            for (int i = 0; i < 100; i++) {
                if (totals(10_000) != 530_000) throw new AssertionError();
                numbers = numbers.clone();
                for (int k = 0; k < 1000; k++) System.setProperty("garbage", "number " + k);
            }
        }
        if (Boolean.getBoolean("changes")) chosen = OTHERS[3];
        System.out.println(totals(5000));
    }

    public static void main(String[] args) throws Exception {
        if (Boolean.getBoolean("virtual")) {
            var executor = java.util.concurrent.Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            java.util.concurrent.Callable<Void> task = () -> {
                work();
                return null;
            };
            ((java.util.concurrent.ExecutorService) executor).submit(task).get();
        } else {
            work();
        }
    }
}
