package lanner.optimizer;

import static lanner.jit.Failures.assertFails;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import lanner.jit.Compiled;
import lanner.jit.Jit;
import lanner.jit.JitTest;

class EscapeTest {
    record Point(int x, int y) {}

    static Point kept;

    static int merged(int i) {
        Point point = (i & 1) == 0 ? new Point(i, 1) : new Point(2, i);
        return point.x() + point.y();
    }

    static int stored(int i) {
        kept = new Point(i, 1);
        return kept.x();
    }

    @JitTest
    void objectsThatMergeAreRemovedAndOneThatIsStoredIsNot(Jit jit) {
        jit.compile(EscapeTest.class, "merged", () -> merged(merged(2))).assertNoAllocation();
        assertFails(jit.compile(EscapeTest.class, "stored", () -> stored(1))::assertNoAllocation, "EscapeTest$Point");
    }

    static int total(List<String> words, Map<String, Integer> weights) {
        int sum = 0;
        for (String word : words) {
            sum += Optional.ofNullable(weights.get(word)).map(weight -> weight * 1000).orElse(0);
        }
        return sum;
    }

    @JitTest
    void iteratorsOptionalsAndBoxesAreRemoved(Jit jit) {
        List<String> words = new ArrayList<>(List.of("tea", "milk", "tea"));
        Map<String, Integer> weights = new HashMap<>(Map.of("tea", 2, "milk", 3));
        jit.compile(EscapeTest.class, "total", () -> total(words, weights)).assertNoAllocation().assertNoLock();
    }

    static final class Counter {
        private int count;

        synchronized int next() {
            return ++count;
        }
    }

    static int local() {
        Counter counter = new Counter();
        return counter.next() + counter.next();
    }

    static int shared(Counter counter) {
        return counter.next() + counter.next();
    }

    @JitTest
    void onlyTheLocksOfAnObjectThatNoOtherThreadSeesAreElided(Jit jit) {
        jit.compile(EscapeTest.class, "local", EscapeTest::local).assertNoLock().assertNoAllocation();
        Compiled code = jit.compile(EscapeTest.class, "shared", () -> shared(new Counter()));
        assertFails(code::assertNoLock, "a lock");
    }
}
