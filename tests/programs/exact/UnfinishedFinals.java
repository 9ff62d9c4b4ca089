import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;

/** A record becomes a constant of compiled code while its constructor has yet to set its field. */
public class UnfinishedFinals {
    static final MutableCallSite SITE = new MutableCallSite(MethodType.methodType(Early.class));
    static final MethodHandle CURRENT = SITE.dynamicInvoker();

    record Early(int size) {
        Early {
            SITE.setTarget(MethodHandles.constant(Early.class, this));
            report();
        }
    }

    static int read() throws Throwable {
        return ((Early) CURRENT.invokeExact()).size();
    }

    static void report() {
        long sum = 0;
        try {
            for (int i = 0; i < 30_000; i++) sum += read();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
        System.out.println(sum);
    }

    public static void main(String[] args) {
        new Early(7);
        report();
    }
}
