import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;

/** A reference object that never leaves its method is still the collector's to clear. */
public class LocalReferences {
    static final class Tagged extends WeakReference<Object> {
        final int tag;

        Tagged(Object referent, int tag) {
            super(referent);
            this.tag = tag;
        }
    }

    static int cleared(boolean collects) {
        Reference<Object> weak = new WeakReference<>(new int[10]);
        Reference<Object> phantom = new PhantomReference<>(new Object(), null);
        Tagged tagged = new Tagged(new StringBuilder(), 4);
        if (!collects) return 0;
        System.gc();
        return (weak.get() == null ? 1 : 0) + (phantom.refersTo(null) ? 2 : 0) + (tagged.get() == null ? tagged.tag : 0);
    }

    public static void main(String[] args) {
        int sum = 0;
        for (int i = 0; i < 60_000; i++) sum += cleared(i % 2000 == 0);
        System.out.println(sum);
    }
}
