package memorymodel;

import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** Monitors exclude and order, and share the header with the identity hash. An outcome that is not listed is forbidden. */
public class Monitors {
    @JCStressTest
    @Outcome(id = {"1, 2", "2, 1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class Exclusion {
        int count;

        synchronized int next() {
            return ++count;
        }

        @Actor
        public void first(II_Result r) {
            r.r1 = next();
        }

        @Actor
        public void second(II_Result r) {
            synchronized (this) {
                r.r2 = next();
            }
        }
    }

    @JCStressTest
    @Outcome(id = {"0, 0", "1, 1"}, expect = Expect.ACCEPTABLE)
    @State
    public static class Atomicity {
        final Object lock = new Object();
        int x, y;

        @Actor
        public void first() {
            synchronized (lock) {
                x = 1;
                y = 1;
            }
        }

        @Actor
        public void second(II_Result r) {
            int earlier = y;
            synchronized (lock) {
                r.r1 = x;
                r.r2 = y | earlier;
            }
        }
    }

    @JCStressTest
    @Outcome(id = {"true"}, expect = Expect.ACCEPTABLE)
    @State
    public static class HashWhileLocked {
        final Object lock = new Object();
        int inside, outside;

        @Actor
        public void first() {
            synchronized (lock) {
                inside = lock.hashCode();
            }
        }

        @Actor
        public void second() {
            outside = lock.hashCode();
        }

        @Arbiter
        public void afterwards(Z_Result r) {
            r.r1 = inside == outside && inside == lock.hashCode();
        }
    }

    @JCStressTest(Mode.Termination)
    @Outcome(id = {"TERMINATED"}, expect = Expect.ACCEPTABLE)
    @State
    public static class Notification {
        boolean ready;

        @Actor
        public void first() {
            synchronized (this) {
                while (!ready) {
                    try {
                        wait();
                    } catch (InterruptedException e) {
                        throw new IllegalStateException(e);
                    }
                }
            }
        }

        @Signal
        public void second() {
            synchronized (this) {
                ready = true;
                notify();
            }
        }
    }
}
