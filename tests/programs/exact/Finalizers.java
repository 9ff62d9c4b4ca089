import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.Map;
import java.util.TreeMap;
import sun.misc.Unsafe;

/** An object is finalizable once Object's constructor has completed on it, and its finalizer sees its fields. */
@SuppressWarnings("deprecation")
public class Finalizers {
    static final Map<String, Integer> RUNS = new TreeMap<>();

    static class Base implements Cloneable {
        Base(boolean fails) {
            if (fails) throw new IllegalStateException();
        }
    }

    static final class Mortal extends Base {
        final String origin;

        Mortal(String origin) {
            super(origin == null);
            this.origin = origin;
        }

        Object copy() throws CloneNotSupportedException {
            return clone();
        }

        @Override
        protected void finalize() {
            synchronized (RUNS) {
                RUNS.merge(origin == null ? "its superclass threw" : origin, 1, Integer::sum);
            }
        }
    }

    static String refuse() {
        throw new IllegalStateException();
    }

    static int make(int round, Unsafe unsafe) throws Exception {
        new Base(false);
        if (round % 50 == 0) {
            unsafe.allocateInstance(Mortal.class);
            new Mortal("constructed or cloned").copy();
            try {
                new Mortal(round % 100 == 0 ? null : refuse());
            } catch (IllegalStateException expected) {
                return 0;
            }
        }
        return new Mortal("constructed").origin.length();
    }

    public static void main(String[] args) throws Throwable {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        var handle = MethodHandles.lookup().findConstructor(Mortal.class, MethodType.methodType(void.class, String.class));
        // The superclass's constructor is compiled before it has seen an object with a finalizer.
        for (int round = 0; round < 30_000; round++) new Base(false);
        for (int round = 0; round < 30_000; round++) {
            make(round, unsafe);
            if (round % 10 == 0) handle.invoke("by a handle");
        }
        Mortal.class.getDeclaredConstructor(String.class).newInstance("by reflection");
        for (int i = 0; i < 3; i++) {
            System.gc();
            System.runFinalization();
            Thread.sleep(50);
        }
        for (int waits = 0; waits < 600 && total() < 33_901; waits++) Thread.sleep(50);
        synchronized (RUNS) {
            System.out.println(RUNS);
        }
    }

    static int total() {
        synchronized (RUNS) {
            return RUNS.values().stream().mapToInt(Integer::intValue).sum();
        }
    }
}
