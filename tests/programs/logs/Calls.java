import java.util.function.IntUnaryOperator;

/** One call for each kind of verdict on inlining. */
public class Calls {
    static final IntUnaryOperator[] MANY = {x -> x + 1, x -> x + 2, x -> x + 3, x -> x + 4, x -> x + 5};
    static Object kept;

    static int test(int x, int[] cells) {
        int sum = outer(x) + large(x) + barred(x) + Math.abs(x) + recursive(3);
        if (x % 50 == 0) {
            sum += medium(x);
        }
        if (x < 0) {
            sum += never();
        }
        for (int i = 0; i < cells.length; i++) {
            kept = new int[] {cells[i]};
        }
        return sum + MANY[x % 5].applyAsInt(x);
    }

    static int outer(int x) {
        return inner(x) + 1;
    }

    static int inner(int x) {
        return x * 3;
    }

    static int medium(int x) {
        return x * 11 + x * 12 + x * 13 + x * 14 + x * 15 + x * 16 + x * 17 + x * 18;
    }

    static int large(int x) {
        return x * 11 + x * 12 + x * 13 + x * 14 + x * 15 + x * 16 + x * 17 + x * 18 + x * 19 + x * 20 + x * 21
                + x * 22 + x * 23;
    }

    static int barred(int x) {
        return x;
    }

    static int recursive(int depth) {
        return depth == 0 ? 0 : 1 + recursive(depth - 1);
    }

    static int never() {
        return 0;
    }

    static int[] once() {
        return new int[1];
    }

    public static void main(String[] args) {
        int[] cells = once();
        for (int i = 0; i < 20_000; i++) {
            test(i, cells);
        }
    }
}
