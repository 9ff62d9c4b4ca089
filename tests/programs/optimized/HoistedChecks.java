/** Checks and loads that level 4 moves out of loops must fail, or not, exactly where the bytecode says. */
public class HoistedChecks {
    static class Shape {}

    static final class Box extends Shape {
        int[] cells = new int[8];
    }

    static final class Weight extends Shape {
        long grams = 0x1234_5678_9abcL;
    }

    static int fillStrided(int[] a, int from, int to, int offset) {
        int written = 0;
        try {
            for (int i = from; i < to; i += 3) {
                a[2 * i + offset] = i;
                written++;
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            return -written - 1;
        }
        return written;
    }

    static long sumDownward(int[] a, int from, int to) {
        long sum = 0;
        for (int i = from; i >= to; i--) {
            sum = sum * 3 + a[a.length - 1 - i];
        }
        return sum;
    }

    static long column(int[] a, int rows, int width, int column) {
        long sum = 0;
        for (int row = 0; row < rows; row++) {
            sum += a[row * width + column];
        }
        return sum;
    }

    /** The load of `cells` is invariant, but a Weight has a number in that place. */
    static int lengthsUntilOther(Shape shape, int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            if (!(shape instanceof Box)) {
                break;
            }
            sum += ((Box) shape).cells.length;
        }
        return sum;
    }

    static int divideEach(int rounds, int dividend, int divisor) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum += dividend / divisor;
        }
        return sum;
    }

    /** Ends only because the counter wraps. */
    static int countPast(int from, int limit) {
        int steps = 0;
        for (int i = from; i <= limit; i += 2) {
            if (i < 0) {
                break;
            }
            steps++;
        }
        return steps;
    }

    static int replacedInside(Box box, int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum += box.cells.length;
            box.cells = new int[i & 3];
        }
        return sum;
    }

    static long acrossStrips(int[] a, int from, int to) {
        long sum = 0;
        int i = from;
        for (; i <= to; i++) {
            sum += a[i];
        }
        return sum * 31 + i;
    }

    static String outcome(java.util.function.LongSupplier action) {
        try {
            return Long.toString(action.getAsLong());
        } catch (RuntimeException e) {
            return e.getClass().getSimpleName();
        }
    }

    public static void main(String[] args) {
        int[] small = new int[64];
        int[] large = new int[20_000];
        for (int i = 0; i < large.length; i++) {
            large[i] = i * i;
        }
        Box box = new Box();
        Shape[] shapes = {new Box(), new Weight()};
        for (int phase = 0; phase < 3; phase++) {
            long sum = 0;
            for (int i = 0; i < 20_000; i++) {
                sum += fillStrided(small, 0, 30, i & 3) + sumDownward(small, 20, i & 7) + column(small, 8, 8, i & 7);
                sum += lengthsUntilOther(shapes[i & 1], 5) + divideEach(5, i, 7) + countPast(0, 20);
                sum += replacedInside(box, 5) + (i % 200 == 0 ? acrossStrips(large, i, 19_999) : 0);
            }
            System.out.println(sum);
            System.out.println(fillStrided(small, 0, 32, 3) + " " + fillStrided(small, 0, 40, 0));
            System.out.println(fillStrided(null, 5, 5, 0) + " " + fillStrided(small, 1 << 30, (1 << 30) + 9, 1 << 31));
            System.out.println(outcome(() -> sumDownward(small, 64, 0)) + " " + sumDownward(small, -1, 0));
            System.out.println(outcome(() -> column(small, 3, 1 << 31, 0)) + " " + column(small, 8, -8, 63));
            System.out.println(lengthsUntilOther(null, 5) + " " + divideEach(0, 1, 0));
            System.out.println(outcome(() -> divideEach(1, 1, 0)) + " " + divideEach(1, Integer.MIN_VALUE, -1));
            System.out.println(countPast(Integer.MAX_VALUE - 9, Integer.MAX_VALUE) + " " + countPast(0, 400_000));
            for (int to : new int[] {-1, 4095, 4096, 4097, 8193, 20_000}) {
                System.out.println(outcome(() -> acrossStrips(large, 0, to)));
            }
        }
    }
}
