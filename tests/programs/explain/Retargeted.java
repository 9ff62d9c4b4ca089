import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/** Changes a call site again and again, and each time loses the code that relies on it. */
public class Retargeted {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle LIMIT = SITE.dynamicInvoker();

    static long work(int[] values) throws Throwable {
        long sum = 0;
        for (int value : values) sum += Math.min(value, (int) LIMIT.invokeExact());
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        int[] values = new int[1000];
        for (int round = 0; round < 12; round++) {
            SITE.setTarget(MethodHandles.constant(int.class, round));
            for (int i = 0; i < 2000; i++) work(values);
        }
    }
}
