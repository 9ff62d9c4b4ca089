/** A lock may be elided only if no callee can pass its object on, or tell that it is not held. */
public class LentLocks {
    static class Counter {
        int count;

        synchronized void add(int step) {
            count += step;
        }

        /** Whether it has seen itself locked. */
        boolean inspect() {
            return false;
        }
    }

    static final class Curious extends Counter {
        @Override
        boolean inspect() {
            return Thread.holdsLock(this);
        }
    }

    static class Visitor {
        void visit(Counter counter) {}
    }

    static final class Keeper extends Visitor {
        static Visitor make() {
            return new Keeper();
        }

        @Override
        void visit(Counter counter) {
            kept = counter;
        }
    }

    static Counter kept;
    static Visitor visitor = new Visitor();

    static Counter opaqueBump(Counter counter) {
        counter.add(2);
        return counter;
    }

    static boolean opaqueInspect(Counter counter) {
        return counter.inspect();
    }

    static void opaqueVisit(Counter counter) {
        visitor.visit(counter);
    }

    static void opaqueNotify(Object object) {
        object.notifyAll();
    }

    static boolean opaqueHoldsKept() {
        return kept != null && Thread.holdsLock(kept);
    }

    static int lend(boolean isLate) {
        Counter lent = opaqueBump(new Counter()), own = new Counter();
        opaqueBump(own);
        synchronized (own) {
            opaqueBump(own).count++;
            // The frame is deoptimized here, and must then really hold the lock in order to leave it.
            if (isLate) own.count += 100;
        }

        Counter curious = new Curious(), visited = new Counter(), signalled = new Counter(), returned = new Counter();
        opaqueBump(curious);
        opaqueBump(signalled);
        opaqueVisit(visited);
        int held = 0;
        synchronized (curious) {
            held += opaqueInspect(curious) ? 1 : 0;
        }
        synchronized (visited) {
            held += opaqueHoldsKept() ? 10 : 0;
        }
        synchronized (signalled) {
            opaqueNotify(signalled);
        }
        kept = opaqueBump(returned);
        synchronized (returned) {
            held += opaqueHoldsKept() ? 100 : 0;
        }
        return 1000 * (lent.count + own.count) + held;
    }

    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) {
            long sum = 0;
            for (int i = 0; i < 20_000; i++) sum += lend(false);
            System.out.println(sum + " " + lend(round == 1));
            visitor = Keeper.make();
        }
    }
}
