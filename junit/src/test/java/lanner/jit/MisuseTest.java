package lanner.jit;

import static lanner.jit.Failures.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.lang.reflect.UndeclaredThrowableException;

class MisuseTest {
    static int one() {
        return 1;
    }

    static int twice(int x) {
        return 2 * x;
    }

    static long twice(long x) {
        return 2 * x;
    }

    @JitTest
    void aNameMustGiveOneMethodWithBytecode(Jit jit) {
        Class<IllegalArgumentException> bad = IllegalArgumentException.class;
        assertRefused(bad, () -> jit.method(MisuseTest.class, "two"), "MisuseTest declares no method two");
        assertRefused(bad, () -> jit.method(MisuseTest.class, "twice"), "out of (int), (long)");
        assertRefused(bad, () -> jit.method(MisuseTest.class, "one", int.class), "out of ()");
        assertRefused(bad, () -> jit.method(Runnable.class, "run"), "no bytecode");
        assertRefused(bad, () -> jit.method(Object.class, "hashCode"), "no bytecode");
    }

    @JitTest
    void anOverloadOrAConstructorCanBeNamed(Jit jit) {
        Compiled overload = jit.method(MisuseTest.class, "twice", long.class).warmUp(() -> twice(3L)).compile();
        assertEquals("b0(v0: long):", overload.text(View.SSA).lines().findFirst().orElseThrow());
        jit.compile(MisuseTest.class, "<init>", MisuseTest::new).assertInlined(Object.class, "<init>");
    }

    @JitTest
    void aWarmUpMustRunTheMethod(Jit jit) {
        JitMethod method = jit.method(MisuseTest.class, "twice", int.class);
        assertRefused(IllegalArgumentException.class, () -> method.warmUp(() -> twice(3L)), "never ran");
        assertRefused(IllegalArgumentException.class, () -> method.warmUp(0, () -> twice(3)), "at least one run");
        Driver throwing = () -> {
            throw new IOException("no disk");
        };
        assertRefused(UndeclaredThrowableException.class, () -> method.warmUp(throwing), "no disk");
    }

    @JitTest
    void aLevelMustExistAndHaveWhatIsAsked(Jit jit) {
        WarmMethod method = jit.method(MisuseTest.class, "one").warmUp(MisuseTest::one);
        assertRefused(IllegalArgumentException.class, () -> method.compile(0), "1 to 4");
        assertRefused(IllegalArgumentException.class, () -> method.compile(5), "1 to 4");
        assertRefused(IllegalStateException.class, () -> method.compile(1).text(View.SSA), "needs code of level 4");
    }

    @JitTest
    void codeThatHasBeenReplacedAnswersNothing(Jit jit) {
        WarmMethod method = jit.method(MisuseTest.class, "one").warmUp(MisuseTest::one);
        Compiled first = method.compile();
        Compiled second = method.compile();
        assertRefused(IllegalStateException.class, () -> first.text(View.SSA), "replaced by a later compile");
        jit.compile(MisuseTest.class, "one", MisuseTest::one);
        assertRefused(IllegalStateException.class, () -> second.text(View.SSA), "no longer under test");
    }

    @JitTest
    void theNativesCheckTheirArguments() throws NoSuchMethodException {
        Object method = MisuseTest.class.getDeclaredMethod("one");
        assertRefused(IllegalArgumentException.class, () -> Vm.open("one"), "not a method");
        assertRefused(IllegalStateException.class, () -> Vm.compile(method, 4), "is not under test");
    }
}
