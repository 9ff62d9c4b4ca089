import java.util.concurrent.atomic.AtomicInteger;

/** Threads spin on a callee while others redefine it. A call that starts after a redefinition sees no older body. */
public class RedefinedUnderThreads {
    static final int FIRST = 1_000_000, REVISIONS = 40;

    static class Clock {
        static int now() {
            return FIRST;
        }
    }

    static volatile int published = FIRST;
    static final AtomicInteger STALE = new AtomicInteger();

    static void spin() {
        for (int least = FIRST; least < FIRST + REVISIONS; ) {
            least = published;
            if (Clock.now() < least) STALE.incrementAndGet();
        }
    }

    public static void main(String[] args) throws Exception {
        Thread[] threads = {new Thread(RedefinedUnderThreads::spin), new Thread(RedefinedUnderThreads::spin)};
        for (Thread thread : threads) thread.start();
        for (int revision = FIRST + 1; revision <= FIRST + REVISIONS; revision++) {
            Thread.sleep(revision % 8 == 0 ? 100 : 2);
            Agent.redefine(Clock.class, Agent.replacing(FIRST, revision));
            published = revision;
        }
        for (Thread thread : threads) thread.join();
        System.out.println(STALE + " stale, now " + Clock.now());
    }
}
