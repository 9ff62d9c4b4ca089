import java.util.function.IntBinaryOperator;

/** Loops that level 4 reshapes must run the same iterations, also at the ends of their types and of their arrays. */
public class LoopShapes {
    static final int[] CELLS = new java.util.Random(5).ints(9000, 0, 1000).toArray();
    static final byte[] TEXT = new byte[9000];

    static int bottom(int from, int to) {
        int sum = 0, i = from;
        do {
            sum += CELLS[i];
        } while (++i < to);
        return sum * 31 + i;
    }

    static int downward(int from, int to) {
        int sum = 0, i = to;
        do {
            sum ^= CELLS[i] + i;
        } while ((i -= 3) >= from);
        return sum * 31 + i;
    }

    static int middle(int from, int to) {
        int[] copy = new int[9000];
        for (int i = from; ; i++) {
            copy[i] += 3;
            if (i >= to) break;
            if (CELLS[i] > 500) copy[i + 1] = i;
        }
        return copy[to] * 31 + copy[(from + to) / 2];
    }

    /** As Kotlin compiles `from..to step s`, and Scala a range's `foreach`. */
    static int progression(int from, int to) {
        int step = (from & 1) == 0 ? 2 : -5, first = step > 0 ? from : to, sum = 0;
        int last = first + (to - from) / Math.abs(step) * step;
        for (int i = first; ; i += step) {
            sum = sum * 3 + CELLS[i];
            if (i == last) return sum;
        }
    }

    static int meeting(int from, int to) {
        int sum = 0;
        for (int i = from, j = to; i < j; i++, j -= 2) sum += CELLS[i] * CELLS[j];
        return sum;
    }

    static int packing(int from, int to) {
        int sum = 0, j = 0;
        for (long i = from; i + 2 < to; i += 3) sum += CELLS[(int) i + 2] - CELLS[j++];
        return sum + j;
    }

    static int counting(int from, int to) {
        int total = 5, i = from;
        long wide = 0;
        for (; i < to; i += 1 << 20) {
            for (int k = 0; k <= (to & 15); k++) total += 0x1234_5677;
            wide -= from;
            if (i > Integer.MAX_VALUE - (1 << 20)) break;
        }
        return total + i + Long.hashCode(wide);
    }

    static int wrapping(int from, int to) {
        int steps = 0, i = from;
        do {
            steps++;
            i += 1 << 24;
        } while (i < to && steps < 1000);
        return steps * 31 + i;
    }

    static int search(int from, int to) {
        int i = from;
        while (i < to && TEXT[i] != '\n' && TEXT[i] >= 0) i++;
        return i;
    }

    static int sentinel(int from, int to) {
        int i = from;
        while (TEXT[i] == 0) i++;
        for (int j = to; ; j--) {
            if (CELLS[j] == CELLS[3]) return i * 31 + j;
        }
    }

    static int machine(int from, int to) {
        int state = 0, sum = 0;
        for (int i = from; i < to; i++) {
            switch (state) {
                case 0 -> state = CELLS[i] > 500 ? 1 : 2;
                case 1 -> state = 3;
                case 2 -> state = CELLS[i] & 3;
                default -> state = 0;
            }
            sum = sum * 5 + state;
        }
        return sum;
    }

    static int searchBack(int from, int to) {
        int i = to;
        while (--i >= from && CELLS[i] != CELLS[from]) {}
        return i;
    }

    static void test(String name, IntBinaryOperator loop) {
        int sum = 0;
        for (int i = 0; i < 3000; i++) sum = sum * 31 + loop.applyAsInt(i % 7, 200 + i % 100);
        StringBuilder results = new StringBuilder(name + " " + sum);
        int[][] ends = {{0, 0}, {4, 5}, {0, 8999}, {1, 8999}, {300, 8500}, {9, 2}, {0, 9000}, {8000, 9005}, {-1, 50},
            {Integer.MAX_VALUE - 2, Integer.MAX_VALUE}, {Integer.MIN_VALUE, Integer.MAX_VALUE}, {5, Integer.MIN_VALUE}};
        for (int[] pair : ends) {
            // Each failed guard must find compiled code.
            for (int i = 0; i < 300; i++) loop.applyAsInt(i % 7, 200);
            try {
                results.append(' ').append(loop.applyAsInt(pair[0], pair[1]));
            } catch (ArrayIndexOutOfBoundsException e) {
                results.append(" (").append(e.getMessage()).append(')');
            }
        }
        System.out.println(results);
    }

    public static void main(String[] args) {
        TEXT[250] = '\n';
        TEXT[7777] = -1;
        test("bottom", LoopShapes::bottom);
        test("downward", LoopShapes::downward);
        test("middle", LoopShapes::middle);
        test("progression", LoopShapes::progression);
        test("meeting", LoopShapes::meeting);
        test("packing", LoopShapes::packing);
        test("counting", LoopShapes::counting);
        test("wrapping", LoopShapes::wrapping);
        test("search", LoopShapes::search);
        test("sentinel", LoopShapes::sentinel);
        test("machine", LoopShapes::machine);
        test("searchBack", LoopShapes::searchBack);
    }
}
