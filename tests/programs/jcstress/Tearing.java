package memorymodel;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** A write leaves its neighbours alone. An outcome that is not listed is forbidden. */
public class Tearing {
    @JCStressTest
    @Outcome(id = {"1, 2"}, expect = Expect.ACCEPTABLE)
    @State
    public static class Fields {
        byte a, b;

        @Actor
        public void first() {
            a = 1;
        }

        @Actor
        public void second() {
            b = 2;
        }

        @Arbiter
        public void afterwards(II_Result r) {
            r.r1 = a;
            r.r2 = b;
        }
    }

    @JCStressTest
    @Outcome(id = {"true, true"}, expect = Expect.ACCEPTABLE)
    @State
    public static class Elements {
        final boolean[] flags = new boolean[2];

        @Actor
        public void first() {
            flags[0] = true;
        }

        @Actor
        public void second() {
            flags[1] = true;
        }

        @Arbiter
        public void afterwards(ZZ_Result r) {
            r.r1 = flags[0];
            r.r2 = flags[1];
        }
    }

    @JCStressTest
    @Outcome(id = {"64"}, expect = Expect.ACCEPTABLE)
    @State
    public static class AlternateElements {
        final byte[] bytes = new byte[64];

        @Actor
        public void first() {
            for (int i = 0; i < bytes.length; i += 2) {
                bytes[i] = 1;
            }
        }

        @Actor
        public void second() {
            for (int i = 1; i < bytes.length; i += 2) {
                bytes[i] = 1;
            }
        }

        @Arbiter
        public void afterwards(I_Result r) {
            for (byte each : bytes) {
                r.r1 += each;
            }
        }
    }

    @JCStressTest
    @Outcome(id = {"1, 2"}, expect = Expect.ACCEPTABLE)
    @State
    public static class Copies {
        static final char[] ONES = {1, 1, 1}, TWOS = {2, 2, 2};
        final char[] chars = new char[6];

        @Actor
        public void first() {
            System.arraycopy(ONES, 0, chars, 0, 3);
        }

        @Actor
        public void second() {
            System.arraycopy(TWOS, 0, chars, 3, 3);
        }

        @Arbiter
        public void afterwards(II_Result r) {
            r.r1 = chars[2];
            r.r2 = chars[3];
        }
    }

    @JCStressTest
    @Outcome(id = {"1, 2"}, expect = Expect.ACCEPTABLE)
    @State
    public static class ByteCompareAndSet {
        static final VarHandle BYTES = MethodHandles.arrayElementVarHandle(byte[].class);
        final byte[] bytes = new byte[2];

        @Actor
        public void first() {
            BYTES.compareAndSet(bytes, 0, (byte) 0, (byte) 1);
        }

        @Actor
        public void second() {
            bytes[1] = 2;
        }

        @Arbiter
        public void afterwards(II_Result r) {
            r.r1 = bytes[0];
            r.r2 = bytes[1];
        }
    }
}
