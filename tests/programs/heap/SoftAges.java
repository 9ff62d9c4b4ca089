// flags: -Xmx64m
import java.lang.ref.SoftReference;

/** One soft reference is used between collections, and one is not. */
public class SoftAges {
    public static void main(String[] args) throws Exception {
        SoftReference<Object> used = new SoftReference<>(new Object());
        SoftReference<Object> unused = new SoftReference<>(new Object());
        for (int round = 0; round < 4; round++) {
            Thread.sleep(50);
            used.get();
            System.gc();
        }
        System.out.println(!used.refersTo(null) + " " + !unused.refersTo(null));
    }
}
