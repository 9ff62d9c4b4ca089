package lanner.optimizer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.function.IntUnaryOperator;
import lanner.jit.Compiled;
import lanner.jit.Jit;
import lanner.jit.JitTest;
import lanner.jit.View;
import lanner.jit.WarmMethod;

class SpeculationTest {
    static int clamp(int x) {
        return x < 100 ? x + 1 : x * 3;
    }

    @JitTest
    void aPrunedBranchComesBackAfterOneTrap(Jit jit) {
        WarmMethod method = jit.method(SpeculationTest.class, "clamp").warmUp(() -> clamp(1));
        Compiled pruned = method.compile().assertSnapshot(View.SSA, "pruned").assertSnapshot(View.LLVM_IR, "pruned");
        assertEquals(1, pruned.deoptimizations(() -> clamp(100)).size());
        method.compile()
                .assertNoDeoptimization(() -> clamp(100))
                .assertSnapshot(View.SSA, "whole")
                .assertSnapshot(View.COMPILE_LOG);
    }

    static int apply(IntUnaryOperator operator, int x) {
        return operator.applyAsInt(x);
    }

    @JitTest
    void twoReceiversAreInlinedAndAThirdTraps(Jit jit) {
        IntUnaryOperator next = x -> x + 1;
        IntUnaryOperator square = x -> x * x;
        Compiled code = jit.compile(SpeculationTest.class, "apply", () -> apply(next, apply(next, apply(square, 2))));
        code.assertInlined(IntUnaryOperator.class, "applyAsInt").assertSnapshot(View.INLINING);
        code.assertNoDeoptimization(() -> apply(square, -1));
        assertEquals(1, code.deoptimizations(() -> apply(x -> -x, 1)).size());
    }
}
