package lanner.jit;

import static lanner.jit.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;

class InliningTest {
    interface Shape {
        int sides();
    }

    static final class Square implements Shape {
        @Override
        public int sides() {
            return 4;
        }
    }

    static int busy(int n) {
        int hash = 0;
        for (int i = 0; i < n; i++) {
            hash = 31 * hash + i;
        }
        return hash;
    }

    static int unused() {
        return 0;
    }

    static int caller(Shape shape, int n) {
        return shape.sides() + busy(n) + Math.abs(n);
    }

    private static WarmMethod warm(Jit jit) {
        return jit.method(InliningTest.class, "caller").warmUp(() -> caller(new Square(), 300));
    }

    @JitTest
    void eachVerdictCanBeAssertedAndItsOppositeFails(Jit jit) {
        Compiled code = warm(jit).compile();
        code.assertInlined(Square.class, "sides").assertInlined(Shape.class, "sides");
        code.assertInlined(Math.class, "abs", int.class).assertNotInlined(InliningTest.class, "busy");
        assertFails(() -> code.assertInlined(InliningTest.class, "busy"),
                "InliningTest::caller does not inline", "InliningTest.java:31", "spends its time in its own loops");
        assertFails(() -> code.assertNotInlined(Shape.class, "sides"), "inlines", "Square::sides: inline (hot)");
    }

    @JitTest
    void aMethodThatIsNotCalledIsNeitherInlinedNorNot(Jit jit) {
        Compiled code = warm(jit).compile();
        assertFails(() -> code.assertInlined(InliningTest.class, "unused"), "has no call of");
        assertFails(() -> code.assertNotInlined(InliningTest.class, "unused"), "has no call of");
        assertFails(() -> code.assertInlined(Math.class, "abs", long.class), "has no call of");
    }

    @JitTest
    void theLevelChoosesTheCompiler(Jit jit) {
        Compiled code = warm(jit).compile(3).assertNotInlined(Shape.class, "sides");
        assertEquals("""
                compiled lanner.jit.InliningTest::caller at level 3
                compiled lanner.jit.InliningTest$Square::sides at level 3
                compiled lanner.jit.InliningTest::busy at level 3
                """, code.text(View.COMPILE_LOG));
    }
}
