package lanner.optimizer;

import static lanner.jit.Failures.assertFails;

import lanner.jit.Compiled;
import lanner.jit.Driver;
import lanner.jit.Jit;
import lanner.jit.JitTest;

class LoopTest {
    private final int[] ints = new int[1000];

    private static Compiled compile(Jit jit, String name, Driver driver) {
        return jit.method(LoopTest.class, name).warmUp(100, driver).compile();
    }

    static int dot(int[] a, int[] b) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) {
            sum += a[i] * b[i];
        }
        return sum;
    }

    static float sum(float[] values) {
        float sum = 0;
        for (float value : values) {
            sum += value;
        }
        return sum;
    }

    @JitTest
    void intsAreSummedInLanesButFloatsKeepTheirOrder(Jit jit) {
        compile(jit, "dot", () -> dot(ints, ints)).assertVectorized().assertNoRangeCheckInLoop();
        float[] floats = new float[1000];
        compile(jit, "sum", () -> sum(floats)).assertVectorized(0).assertNoRangeCheckInLoop();
    }

    static void addToRows(int[][] rows, int amount) {
        for (int[] row : rows) {
            for (int i = 0; i < row.length; i++) {
                row[i] += amount;
            }
        }
    }

    @JitTest
    void theInnerLoopOfANestIsVectorized(Jit jit) {
        int[][] rows = new int[4][500];
        compile(jit, "addToRows", () -> addToRows(rows, 1)).assertVectorized().assertNoRangeCheckInLoop();
    }

    static void reverse(int[] values) {
        for (int low = 0, high = values.length - 1; low < high; low++, high--) {
            int swapped = values[low];
            values[low] = values[high];
            values[high] = swapped;
        }
    }

    static void markSquares(int[] values) {
        for (int i = 0; i < values.length; i++) {
            values[i * i >> 10] = i;
        }
    }

    @JitTest
    void onlyAnIndexThatIsLinearInTheCountersLosesItsCheck(Jit jit) {
        compile(jit, "reverse", () -> reverse(ints))
                .assertNoRangeCheckInLoop()
                .assertNoDeoptimization(() -> reverse(new int[1]));
        assertFails(compile(jit, "markSquares", () -> markSquares(ints))::assertNoRangeCheckInLoop, "in bounds");
    }
}
