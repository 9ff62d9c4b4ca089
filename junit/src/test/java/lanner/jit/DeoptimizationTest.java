package lanner.jit;

import static lanner.jit.Failures.assertFails;
import static lanner.jit.Failures.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeoptimizationTest {
    static int sign(int x) {
        return x < 0 ? -1 : 1;
    }

    static int sumOfSigns(int from, int to) {
        int sum = 0;
        for (int i = from; i < to; i++) {
            sum += sign(i);
        }
        return sum;
    }

    static int twice(int from, int to) {
        return 2 * sumOfSigns(from, to);
    }

    @JitTest
    void onlyNewInputsDeoptimize(Jit jit) {
        Compiled code = jit.compile(DeoptimizationTest.class, "sign", () -> sign(1));
        code.assertNoDeoptimization(() -> assertEquals(1, sign(7)));
        assertFails(() -> code.assertNoDeoptimization(() -> assertEquals(-1, sign(-7))),
                "sign deoptimizes", "DeoptimizationTest.java:13", "unstable_if");
        assertRefused(IllegalStateException.class, () -> code.assertNoDeoptimization(() -> sign(7)), "thrown away");
    }

    @JitTest
    void aCalleeThatStaysACallCounts(Jit jit) {
        Compiled code = jit.compile(DeoptimizationTest.class, "twice", () -> twice(0, 300));
        code.assertNotInlined(DeoptimizationTest.class, "sumOfSigns");
        assertFails(() -> code.assertNoDeoptimization(() -> twice(-5, 300)), "sumOfSigns had assumed");
    }

    /** Whichever runs second must not learn from the first. */
    @ParameterizedTest
    @ExtendWith(JitExtension.class)
    @ValueSource(ints = {1, -1})
    void eachTestStartsWithNothingLearned(int usual, Jit jit) {
        Compiled code = jit.compile(DeoptimizationTest.class, "sign", () -> sign(usual));
        assertEquals(1, code.deoptimizations(() -> sign(-usual)).size());
    }

    @JitTest
    void whatTheDriverDoesBesideTheMethodIsNotProfiled(Jit jit) {
        Compiled code = jit.compile(DeoptimizationTest.class, "sumOfSigns", () -> {
            sign(-1);
            sumOfSigns(0, 10);
        });
        assertEquals(1, code.deoptimizations(() -> sumOfSigns(-1, 10)).size());
    }

    @JitTest
    void inputsThatMissTheMethodProveNothing(Jit jit) {
        Compiled code = jit.compile(DeoptimizationTest.class, "sign", () -> sign(1));
        assertRefused(IllegalArgumentException.class, () -> code.assertNoDeoptimization(() -> {}), "never called");
    }

    static class Base {
        int value() {
            return 1;
        }
    }

    /** The class is local and the result an Object, or JUnit and the verifier would load it early. */
    static Object late() {
        class Late extends Base {
            @Override
            int value() {
                return 2;
            }
        }
        return new Late();
    }

    static int valueOf(Base base) {
        return base.value();
    }

    @JitTest
    void aClassThatBreaksAnAssumptionCounts(Jit jit) {
        Compiled code = jit.compile(DeoptimizationTest.class, "valueOf", () -> valueOf(new Base()));
        assertFails(() -> code.assertNoDeoptimization(DeoptimizationTest::late), "Late was loaded");
    }
}
