package lanner.jit;

import static lanner.jit.Failures.assertFails;
import static lanner.jit.Failures.assertRefused;

import java.util.List;
import java.util.function.IntSupplier;

/** The assertions hold of the code that runs, and of the callees that stay calls. */
class FinalCodeTest {
    static Object sink;
    static int count;

    private static Compiled compile(Jit jit, String name, Driver driver) {
        return jit.method(FinalCodeTest.class, name).warmUp(200, driver).compile();
    }

    static void fill() {
        for (int i = 0; i < 300; i++) {
            sink = new int[4];
        }
    }

    static void allocatesInCallee() {
        fill();
    }

    @JitTest
    void aCalleesAllocationFailsWithItsLineAndTheExplanation(Jit jit) {
        Compiled code = compile(jit, "allocatesInCallee", FinalCodeTest::allocatesInCallee);
        code.assertNotInlined(FinalCodeTest.class, "fill").assertNoLock();
        assertFails(code::assertNoAllocation, "FinalCodeTest.java:20", "an allocation of int[], in a loop",
                "== lanner.jit.FinalCodeTest::allocatesInCallee()V", "Calls run at level 4");
    }

    static synchronized void countUp() {
        for (int i = 0; i < 300; i++) {
            count = 31 * count + i;
        }
    }

    static void locksInCallee() {
        countUp();
    }

    @JitTest
    void aCalleesLockFails(Jit jit) {
        Compiled code = compile(jit, "locksInCallee", FinalCodeTest::locksInCallee);
        code.assertNotInlined(FinalCodeTest.class, "countUp").assertNoAllocation();
        assertFails(code::assertNoLock, "a lock, in lanner.jit.FinalCodeTest::countUp");
    }

    static int gather(int[] values, int[] indices) {
        int sum = 0;
        for (int index : indices) {
            sum += values[index];
        }
        return sum;
    }

    static int gatherInCallee(int[] values, int[] indices) {
        return gather(values, indices);
    }

    static int first(int[] values) {
        return values[0];
    }

    @JitTest
    void onlyARangeCheckInALoopFails(Jit jit) {
        int[] zeros = new int[300];
        Compiled code = compile(jit, "gatherInCallee", () -> gatherInCallee(zeros, zeros));
        code.assertNotInlined(FinalCodeTest.class, "gather");
        assertFails(code::assertNoRangeCheckInLoop, "FinalCodeTest.java:56", "the index is in bounds, in a loop");
        compile(jit, "first", () -> first(zeros)).assertNoRangeCheckInLoop();
    }

    static int search(int[] values, int limit) {
        int i = 0;
        for (; i < limit; i++) {
            if (values[i] * i == 45) {
                break;
            }
        }
        return i;
    }

    /** The first compile moves the check out of the loop, where it fails at once. */
    @JitTest
    void codeThatTheWarmUpWouldThrowAwayIsNotJudged(Jit jit) {
        int[] values = {1, 1, 1, 1, 1, 1, 1, 1, 1, 5};
        Compiled code = compile(jit, "search", () -> search(values, 100));
        assertFails(code::assertNoRangeCheckInLoop, "the index is in bounds, in a loop", "with predicate");
    }

    static void scale(int[] values) {
        for (int i = 0; i < values.length; i++) {
            values[i] *= 3;
        }
    }

    static void scaleThenChain(int[] values) {
        scale(values);
        for (int i = 1; i < values.length; i++) {
            values[i] = values[i - 1] * 5 + 1;
        }
    }

    @JitTest
    void eachLoopMustBeVectorizedUnlessTheyAreCounted(Jit jit) {
        int[] values = new int[1000];
        Compiled code = compile(jit, "scaleThenChain", () -> scaleThenChain(values));
        code.assertNotInlined(FinalCodeTest.class, "scale").assertVectorized(1);
        assertFails(code::assertVectorized, "FinalCodeTest.java:104", "the loop is not vectorized, because");
        assertFails(() -> code.assertVectorized(2), "has 1 of its loops vectorized, not 2");
        compile(jit, "scale", () -> scale(values)).assertVectorized();
        assertFails(compile(jit, "first", () -> first(values))::assertVectorized, "has no loop");
    }

    static int ask(IntSupplier supplier) {
        return supplier.getAsInt();
    }

    static String interned(String text) {
        return text.intern();
    }

    static long now() {
        return System.nanoTime();
    }

    @JitTest
    void whatCannotBeSeenIsNotTakenForAbsent(Jit jit) {
        List<IntSupplier> many = List.of(() -> 1, () -> 2, () -> 3, () -> 4, () -> 5, () -> new int[count & 1].length);
        Compiled virtual = compile(jit, "ask", () -> many.forEach(FinalCodeTest::ask));
        assertFails(virtual::assertNoAllocation, "a virtual call of", "its target is not known");
        assertFails(virtual::assertVectorized, "its target is not known");
        assertFails(compile(jit, "interned", () -> interned("tea"))::assertNoAllocation, "the callee is native");
        compile(jit, "now", FinalCodeTest::now).assertNoAllocation();
    }

    @JitTest
    void onlyLevel4CodeThatIsInUseCanBeJudged(Jit jit) {
        WarmMethod method = jit.method(FinalCodeTest.class, "search").warmUp(() -> search(new int[9], 9));
        assertRefused(IllegalStateException.class, method.compile(3)::assertNoAllocation, "needs code of level 4");
        Compiled code = method.compile();
        code.deoptimizations(() -> search(new int[] {0, 45}, 2));
        assertRefused(IllegalStateException.class, code::assertNoAllocation, "thrown away");
        assertRefused(IllegalStateException.class, code::assertVectorized, "thrown away");
    }
}
