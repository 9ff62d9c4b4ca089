// flags: -Xmx64m
import java.util.ArrayList;
import java.util.List;

/** A frame that is deoptimized in a poll or an allocation keeps the numbers that were in its registers. */
public class LiveRegisters {
    static class Step {
        int next(int value) {
            return value * 5 + 1;
        }
    }

    static class FirstOverride extends Step {
        @Override
        int next(int value) {
            return 0;
        }
    }

    static class Factory {
        long[] make() {
            return new long[500];
        }
    }

    static class SecondOverride extends Factory {
        @Override
        long[] make() {
            return null;
        }
    }

    static volatile int rounds;
    static volatile boolean isDone;

    /** Every number follows from `a`, so the result does not depend on when the loop ends. */
    static boolean spin(Step step, Factory factory) {
        int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, count = 0;
        long wide = 7;
        double real = 0;
        while (!isDone) {
            a = step == null ? a * 5 + 1 + factory.make().length - 500 : step.next(a);
            b = b * 5 - 3;
            c = c * 5 - 7;
            d = d * 5 - 11;
            e = e * 5 - 15;
            f = f * 5 - 19;
            wide = wide * 5 - 23;
            real++;
            rounds = ++count;
        }
        return b == a + 1 && c == a + 2 && d == a + 3 && e == a + 4 && f == a + 5 && (int) wide == a + 6 && real == count;
    }

    static void invalidateDuring(Runnable loop, String subclass) throws Exception {
        rounds = 0;
        isDone = false;
        Thread spinner = new Thread(loop);
        spinner.start();
        while (rounds < 600_000) {
            Thread.sleep(1);
        }
        Class.forName("LiveRegisters$" + subclass).getDeclaredConstructor().newInstance();
        isDone = true;
        spinner.join();
    }

    static long countUntilFull(List<long[]> kept, int limit) {
        int count = 0;
        long triple = 0;
        double half = 0;
        try {
            while (count < limit) {
                kept.add(new long[limit == 100 ? 1 : 1 << 16]);
                count++;
                triple += 3;
                half += 0.5;
            }
        } catch (OutOfMemoryError e) {
            kept.clear();
        }
        return triple - 3L * count + (long) (half * 2) - count;
    }

    public static void main(String[] args) throws Exception {
        invalidateDuring(() -> System.out.println(spin(new Step(), null)), "FirstOverride");
        invalidateDuring(() -> System.out.println(spin(null, new Factory())), "SecondOverride");
        long drift = 0;
        for (int i = 0; i < 10_000; i++) {
            drift += countUntilFull(new ArrayList<>(), 100);
        }
        System.out.println(drift + countUntilFull(new ArrayList<>(), Integer.MAX_VALUE));
    }
}
