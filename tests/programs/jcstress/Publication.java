package memorymodel;

import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** What a thread may see of an object that it gets through a race. An outcome that is not listed is forbidden. */
public class Publication {
    @JCStressTest
    @Outcome(id = {"-1, -1", "7, 8"}, expect = Expect.ACCEPTABLE)
    @State
    public static class FinalFields {
        record Pair(int first, long second) {}
        int seed = 7;
        Pair pair;

        @Actor
        public void first() {
            pair = new Pair(seed, seed + 1);
        }

        @Actor
        public void second(II_Result r) {
            Pair seen = pair;
            r.r1 = seen == null ? -1 : seen.first;
            r.r2 = seen == null ? -1 : (int) seen.second;
        }
    }

    @JCStressTest
    @Outcome(id = {"-1, -1", "2, 7"}, expect = Expect.ACCEPTABLE)
    @State
    public static class BehindFinalField {
        record Box(int[] numbers) {}
        int seed = 7;
        Box box;

        @Actor
        public void first() {
            box = new Box(new int[] {0, seed});
        }

        @Actor
        public void second(II_Result r) {
            Box seen = box;
            r.r1 = seen == null ? -1 : seen.numbers.length;
            r.r2 = seen == null ? -1 : seen.numbers[1];
        }
    }

    @JCStressTest
    @Outcome(id = {"-1, -1", "5, 0"}, expect = Expect.ACCEPTABLE)
    @State
    public static class HeaderAndDefaults {
        int length = 5;
        Object array;

        @Actor
        public void first() {
            array = new long[length];
        }

        @Actor
        public void second(II_Result r) {
            Object seen = array;
            r.r1 = seen == null ? -1 : ((long[]) seen).length;
            r.r2 = seen == null ? -1 : (int) ((long[]) seen)[4];
        }
    }
}
