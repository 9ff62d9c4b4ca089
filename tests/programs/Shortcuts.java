/** Small callees that levels 1 and 2 inline, on their simple paths and on those that need the call. */
public class Shortcuts {
    static final long WIDE = 1L << 40;
    static Object label = "label";

    int top;
    byte small;
    long total;
    int[] cells = new int[4];
    Object[] names = new String[2];
    Shortcuts next;

    void push(int value) {
        cells[top++] = value;
    }

    int pop() {
        return cells[--top];
    }

    void name(int index, Object value) {
        total++;
        names[index] = value;
    }

    int storeThenRead(Shortcuts other) {
        top = 7;
        return other.top;
    }

    int narrowed(int value) {
        small = (byte) value;
        return small + small;
    }

    int storeThenDivide(int divisor) {
        total += 3;
        return 100 / divisor;
    }

    int storeThenLoad(int[] other) {
        cells[0] = 9;
        return other[0];
    }

    boolean isEmpty() {
        return top == 0;
    }

    int peek() {
        return isEmpty() ? -1 : cells[top - 1];
    }

    int depth() {
        return next == null ? 1 : 1 + next.depth();
    }

    int weight() {
        return top + 1;
    }

    Object orLabel(Object value) {
        return value == null ? label : value;
    }

    Object orNew(Object value) {
        return value != null ? value : new int[50_000];
    }

    static double mix(long a, double b, int c, float d) {
        return a > WIDE ? Math.sqrt(b) : Math.abs(d) - c;
    }

    static int many(int a, int b, int c, int d, int e, int f, int g, int h) {
        a += h;
        return a * b - c * d + (e ^ f) % g;
    }

    static class Heavy extends Shortcuts {
        @Override
        int weight() {
            return 1000;
        }

        static Shortcuts make() {
            return new Heavy();
        }
    }

    static long round(Shortcuts it, Shortcuts other, int i, boolean odd) {
        long sum = 0;
        double scale = i * 0.5;
        for (int step = 0; step < 12; step++) {
            try {
                sum = 31 * sum + step(it, other, i, step, odd) + it.weight() + (long) mix(sum, scale, i, -1.5f);
            } catch (RuntimeException e) {
                sum += e.getClass().getName().hashCode() + e.getStackTrace()[0].getMethodName().hashCode();
            }
            sum += it.top + it.total + it.small;
        }
        return sum;
    }

    static long step(Shortcuts it, Shortcuts other, int i, int step, boolean odd) {
        switch (step) {
            case 0 -> it.top = odd ? 4 : i & 1;
            case 1 -> it.push(i);
            case 2 -> it.name(odd ? i & 3 : 1, odd && i % 3 == 0 ? (Object) i : "name");
            case 3 -> {
                return it.peek() + it.pop() * (long) it.peek();
            }
            case 4 -> {
                return it.storeThenRead(odd ? it : other);
            }
            case 5 -> {
                return it.narrowed(i) + it.storeThenDivide(odd ? i % 3 - 1 : 7);
            }
            case 6 -> {
                it.cells[0] = i;
                return it.storeThenLoad(odd ? it.cells : other.cells);
            }
            case 7 -> {
                return (odd && i % 5 == 0 ? null : it).depth();
            }
            case 8 -> {
                return pair(new int[] {i}, it.orNew(odd ? null : it), it.orLabel(odd ? null : other));
            }
            case 9 -> {
                return many(i, 2, step, i, 5, i, odd ? i & 1 : 7, 8);
            }
            default -> it.next = odd ? other : null;
        }
        return 0;
    }

    static int pair(int[] held, Object first, Object second) {
        return held[0] + (first instanceof int[] ? 1 : 0) + (second == label ? 2 : 0);
    }

    public static void main(String[] args) {
        Shortcuts it = new Shortcuts();
        Shortcuts other = new Shortcuts();
        long sum = 0;
        for (int i = 0; i < 6000; i++) {
            if (i == 4000) {
                it = Heavy.make();
            }
            sum = 7 * sum + round(it, other, i, i % 7 == 0);
            if (i % 1000 == 999) {
                System.out.println(sum);
            }
        }
    }
}
