import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Short threads run classes that are unloaded at once, deoptimize and throw, so that samples outlive what they name. */
public class Churn {
    public static class Mortal implements IntUnaryOperator {
        static int step(int x, int i) {
            if (i == 39_000) throw new IllegalStateException();
            return new int[] {x * 31, i}[i & 1] + Integer.toString(i).length();
        }

        public int applyAsInt(int x) {
            for (int i = 0; i < 40_000; i++) {
                try {
                    x = step(x, i);
                } catch (IllegalStateException e) {
                    x++;
                }
            }
            return x;
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Churn.class.getResourceAsStream("Churn$Mortal.class").readAllBytes();
        int[] results = new int[3];
        for (int round = 0; round < 60; round++) {
            List<Thread> threads = new ArrayList<>();
            for (int index = 0; index < results.length; index++) {
                Class<?> mortal = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
                IntUnaryOperator operator = (IntUnaryOperator) mortal.getConstructor().newInstance();
                int own = index;
                threads.add(new Thread(() -> results[own] = operator.applyAsInt(operator.applyAsInt(results[own] + own))));
            }
            threads.forEach(Thread::start);
            for (Thread thread : threads) thread.join();
            threads.clear();
            System.gc();
        }
        System.out.println(java.util.Arrays.toString(results));
    }
}
