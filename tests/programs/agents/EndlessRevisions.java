import org.objectweb.asm.tree.LineNumberNode;

/** Gives a class many revisions of 200 KB, each from within a frame of the one before. */
public class EndlessRevisions {
    static final int REVISIONS = 400;

    static class Subject {
        static Throwable trace() {
            return new Throwable();
        }

        static int number() {
            return 1_000_000;
        }

        /** After the change, only this frame needs its revision, with its unresolved constants. */
        static String hand(Runnable change) {
            change.run();
            return "was " + 1_000_000 + " for " + change.hashCode() % 1;
        }
    }

    static void change(int revision) {
        Agent.redefine(Subject.class, Agent.replacing(1_000_000, 1_000_000 + revision).andThen(node -> {
            ((LineNumberNode) Agent.method(node, "trace").instructions.get(1)).line = revision;
            node.sourceDebug = String.valueOf(revision).repeat(200_000).substring(0, 200_000);
        }));
        if (revision % 50 == 0) System.gc();
    }

    static int sum() {
        int sum = 0;
        for (int i = 0; i < 1000; i++) sum += Subject.number();
        return sum;
    }

    public static void main(String[] args) {
        Throwable kept = null;
        int count = 0;
        for (int revision = 1; revision <= REVISIONS; revision++) {
            int next = revision;
            boolean hasFinished = Subject.hand(() -> change(next)).equals("was 1000000 for 0");
            if (hasFinished && sum() == 1000 * (1_000_000 + revision)) count++;
            if (revision == 7) kept = Subject.trace();
        }
        int line = kept.getStackTrace()[0].getLineNumber();
        System.out.println(count + " revisions, and the trace of revision 7 has line " + line);
    }
}
