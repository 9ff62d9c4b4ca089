import java.util.function.IntBinaryOperator;

/** Methods about which the graph says one thing, and the code that LLVM makes of it another. */
public class Truths {
    static Object sink;
    static int[] data = new int[2000];
    static IntBinaryOperator plus = (x, y) -> x + y;

    static void fill() {
        for (int i = 0; i < 2000; i++) sink = new int[4];
    }

    static void allocatesInCallee() {
        fill();
    }

    static int checkThatLlvmRemoves(int[] a, int x) {
        int index = (x & 3) + (x & 4);
        return a.length > 7 ? a[index] : 0;
    }

    static int gather(int[] a, int[] places) {
        int sum = 0;
        for (int place : places) sum += a[place];
        return sum;
    }

    static void strided(int[] a, int stride) {
        for (int x = 0; x < 400; x++) a[stride * x + 1] = x;
    }

    static float floatSum(float[] a) {
        float sum = 0;
        for (float value : a) sum += value;
        return sum;
    }

    static void twoLoops(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) a[i] *= 3;
        for (int i = 1; i < a.length; i++) b[i] = b[i - 1] * 5 + a[i];
    }

    static int nested(int[][] rows) {
        int sum = 0;
        for (int[] row : rows) {
            for (int value : row) sum += value;
        }
        return sum;
    }

    static int uncounted(int x) {
        int steps = 0;
        for (; x > 1; steps++) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
        return steps;
    }

    static int fold(int[] a, IntBinaryOperator operator) {
        int sum = 0;
        for (int value : a) sum = operator.applyAsInt(sum, value);
        return sum;
    }

    static int megamorphicInCallee() {
        return fold(data, plus);
    }

    public static void main(String[] args) {
        IntBinaryOperator[] others = {(x, y) -> x ^ y, (x, y) -> x | y, (x, y) -> x & y, (x, y) -> x - y, (x, y) -> x * y, Math::max};
        for (int i = 0; i < 600; i++) fold(data, others[i % others.length]);
        int[] other = new int[2000];
        int[][] rows = new int[20][200];
        float[] floats = new float[2000];
        long sum = 0;
        for (int i = 0; i < 6000; i++) {
            allocatesInCallee();
            strided(other, 2);
            twoLoops(data, other);
            sum += checkThatLlvmRemoves(data, i) + gather(data, data) + floatSum(floats) + nested(rows) + uncounted(27);
            sum += megamorphicInCallee();
        }
        System.out.println(sum);
    }
}
