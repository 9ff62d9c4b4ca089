import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.util.function.IntUnaryOperator;

/** Each hot method relies on one thing that a system property changes. */
public class Cached {
    static final int ROUNDS = 20_000;
    static final int FACTOR = Integer.getInteger("factor", 3);
    static final int[] LEFT = new int[1];
    static final int[] RIGHT = Boolean.getBoolean("alias") ? LEFT : new int[1];
    static final Range RANGE = new Range(Integer.getInteger("low", 5));
    static final MutableCallSite SITE = new MutableCallSite(MethodType.methodType(int.class, int.class));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    record Range(int low) {}

    static class Shape {
        int area(int x) {
            return x + 1;
        }
    }

    static class Square extends Shape {
        @Override
        int area(int x) {
            return x * x;
        }

        static Shape make() {
            return new Square();
        }
    }

    static class Helper {
        static int step(int x) {
            return x + 7;
        }
    }

    static class Late {
        static int value = Boolean.getBoolean("late") ? announce() : 1;

        static int announce() {
            System.out.println("initializing Late");
            return 2;
        }
    }

    static int scaled(int x) {
        return x * FACTOR;
    }

    static int aliased(int x) {
        LEFT[0] = x;
        RIGHT[0] = -1;
        return LEFT[0];
    }

    static int ranged(int x) {
        return x - RANGE.low();
    }

    static int measured(Shape shape, int x) {
        return shape.area(x);
    }

    static int helped(int x) {
        return Helper.step(x);
    }

    static int applied(IntUnaryOperator operator, int x) {
        return operator.applyAsInt(x);
    }

    static int dynamic(int x) throws Throwable {
        return (int) INVOKER.invokeExact(x);
    }

    static int initializing(boolean reads) {
        return reads ? Late.value : 0;
    }

    static int trapping(int x, int limit) {
        return x < limit ? x : x % 7;
    }

    static int twice(int x) {
        return 2 * x;
    }

    static int negated(int x) {
        return -x;
    }

    public static void main(String[] args) throws Throwable {
        if (Boolean.getBoolean("lambda")) {
            Runnable earlier = () -> {};
            earlier.run();
        }
        IntUnaryOperator operator = x -> x ^ 9;
        Shape shape = Boolean.getBoolean("square") ? Square.make() : new Shape();
        SITE.setTarget(MethodHandles.lookup().findStatic(Cached.class, System.getProperty("target", "twice"), SITE.type()));
        int limit = Integer.getInteger("limit", ROUNDS);
        int readsFrom = Boolean.getBoolean("late") ? ROUNDS / 2 : 0;
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            if (i == ROUNDS / 4) {
                System.out.println("a quarter");
            }
            sum = 31 * sum + scaled(i) + aliased(i) + ranged(i) + measured(shape, i) + helped(i) + applied(operator, i);
            sum += dynamic(i) + initializing(i >= readsFrom) + trapping(i, limit);
        }
        System.out.println(sum);
    }
}
