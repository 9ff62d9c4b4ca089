package memorymodel;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** Each mode of a VarHandle, and the fences. An outcome that is not listed is forbidden. */
public class AccessModes {
    static VarHandle handle(Class<?> holder, String name) {
        try {
            return MethodHandles.lookup().findVarHandle(holder, name, int.class);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    @JCStressTest
    @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class Volatile {
        static final VarHandle X = handle(Volatile.class, "x"), Y = handle(Volatile.class, "y");
        int x, y;

        @Actor
        public void first(II_Result r) {
            X.setVolatile(this, 1);
            r.r1 = (int) Y.getVolatile(this);
        }

        @Actor
        public void second(II_Result r) {
            Y.setVolatile(this, 1);
            r.r2 = (int) X.getVolatile(this);
        }
    }

    @JCStressTest
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class ReleaseAcquire {
        static final VarHandle X = handle(ReleaseAcquire.class, "x"), Y = handle(ReleaseAcquire.class, "y");
        int x, y;

        @Actor
        public void first() {
            x = 1;
            Y.setRelease(this, 1);
        }

        @Actor
        public void second(II_Result r) {
            int earlier = x;
            r.r1 = (int) Y.getAcquire(this);
            r.r2 = x | earlier;
        }
    }

    @JCStressTest
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class OpaqueCoherence {
        static final VarHandle X = handle(OpaqueCoherence.class, "x"), Y = handle(OpaqueCoherence.class, "y");
        int x, y;

        @Actor
        public void first() {
            X.setOpaque(this, 1);
        }

        @Actor
        public void second(II_Result r) {
            r.r1 = (int) X.getOpaque(this);
            r.r2 = (int) X.getOpaque(this);
        }
    }

    @JCStressTest(Mode.Termination)
    @Outcome(id = {"TERMINATED"}, expect = Expect.ACCEPTABLE)
    @State
    public static class OpaqueProgress {
        static final VarHandle X = handle(OpaqueProgress.class, "x"), Y = handle(OpaqueProgress.class, "y");
        int x, y;

        @Actor
        public void first() {
            while ((int) X.getOpaque(this) == 0) {}
        }

        @Signal
        public void second() {
            X.setOpaque(this, 1);
        }
    }

    @JCStressTest
    @Outcome(id = {"true, false", "false, true"}, expect = Expect.ACCEPTABLE)
    @State
    public static class CompareAndSet {
        static final VarHandle X = handle(CompareAndSet.class, "x"), Y = handle(CompareAndSet.class, "y");
        int x, y;

        @Actor
        public void first(ZZ_Result r) {
            r.r1 = X.compareAndSet(this, 0, 1);
        }

        @Actor
        public void second(ZZ_Result r) {
            r.r2 = X.compareAndSet(this, 0, 2);
        }
    }

    @JCStressTest
    @Outcome(id = {"0, 1", "1, 0"}, expect = Expect.ACCEPTABLE)
    @State
    public static class GetAndAdd {
        static final VarHandle X = handle(GetAndAdd.class, "x"), Y = handle(GetAndAdd.class, "y");
        int x, y;

        @Actor
        public void first(II_Result r) {
            r.r1 = (int) X.getAndAdd(this, 1);
        }

        @Actor
        public void second(II_Result r) {
            r.r2 = (int) X.getAndAdd(this, 1);
        }
    }

    @JCStressTest
    @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class FullFence {
        int x, y;

        @Actor
        public void first(II_Result r) {
            x = 1;
            VarHandle.fullFence();
            r.r1 = y;
        }

        @Actor
        public void second(II_Result r) {
            y = 1;
            VarHandle.fullFence();
            r.r2 = x;
        }
    }

    @JCStressTest
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class HalfFences {
        int x, y;

        @Actor
        public void first() {
            x = 1;
            VarHandle.releaseFence();
            y = 1;
        }

        @Actor
        public void second(II_Result r) {
            int earlier = x;
            r.r1 = y;
            VarHandle.acquireFence();
            r.r2 = x | earlier;
        }
    }
}
