package memorymodel;

import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** Volatile fields are sequentially consistent and atomic. An outcome that is not listed is forbidden. */
public class Volatiles {
    @JCStressTest
    @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class StoreBuffering {
        volatile int x, y;

        @Actor
        public void first(II_Result r) {
            x = 1;
            r.r1 = y;
        }

        @Actor
        public void second(II_Result r) {
            y = 1;
            r.r2 = x;
        }
    }

    /** A store may leave its fence to the next store, or to a monitor's exit, though a recursive one has none. */
    @JCStressTest
    @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class SharedFences {
        volatile int x, y, z;
        final Object lock = new Object();
        Object sameLock = lock;

        @Actor
        public void first(II_Result r) {
            synchronized (lock) {
                synchronized (sameLock) {
                    x = 1;
                }
                r.r1 = y;
            }
        }

        @Actor
        public void second(II_Result r) {
            y = 1;
            z = 1;
            r.r2 = x;
        }
    }

    @JCStressTest
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class MessagePassing {
        int data;
        volatile int ready;

        @Actor
        public void first() {
            data = 1;
            ready = 1;
        }

        @Actor
        public void second(II_Result r) {
            int earlier = data;
            r.r1 = ready;
            r.r2 = data | earlier;
        }
    }

    @JCStressTest
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class Coherence {
        volatile int x;

        @Actor
        public void first() {
            x = 1;
        }

        @Actor
        public void second(II_Result r) {
            r.r1 = x;
            r.r2 = x;
        }
    }

    @JCStressTest
    @Outcome(id = {"0", "-1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class WholeLong {
        volatile long x;

        @Actor
        public void first() {
            x = -1;
        }

        @Actor
        public void second(J_Result r) {
            r.r1 = x;
        }
    }

    @JCStressTest(Mode.Termination)
    @Outcome(id = {"TERMINATED"}, expect = Expect.ACCEPTABLE)
    @State
    public static class Progress {
        volatile boolean stop;

        @Actor
        public void first() {
            while (!stop) {}
        }

        @Signal
        public void second() {
            stop = true;
        }
    }
}
