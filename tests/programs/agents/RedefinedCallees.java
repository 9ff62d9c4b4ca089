import org.objectweb.asm.tree.FieldInsnNode;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.function.IntSupplier;

/** Each loop redefines its callee in mid-run. Its very next call must run the new body, however it calls. */
public class RedefinedCallees {
    static final int OLD = 100_001, NEW = 200_003, ROUNDS = 60_000;

    interface Source {
        int give();

        default int byDefault() {
            return OLD;
        }
    }

    static class Subject implements Source {
        int first = 1, second = 2, made = OLD;

        final int getter() {
            return first;
        }

        static int constant() {
            return OLD;
        }

        static int nested(int x) {
            return (x & 1) + constant();
        }

        static synchronized int locked() {
            return OLD;
        }

        static IntSupplier lambda() {
            return () -> OLD;
        }

        public int give() {
            return OLD;
        }

        static void leak(int[] box) {
            if (OLD != expected) leaked = box;
        }

        /** It was entered before the change, so it ends as it began. */
        static long running() {
            long sum = 0;
            for (int i = 0; i < ROUNDS; i++) sum += OLD + 7L * constant() + step(i);
            return sum;
        }
    }

    static class Heir extends Subject {}

    static class Other implements Source {
        public int give() {
            return 5;
        }
    }

    static final Subject SUBJECT = new Subject();
    static final Source[] SOURCES = {SUBJECT, new Heir(), new Other(), () -> 9};
    static final MethodHandle HANDLE = handle();
    static int expected = OLD;
    static int[] leaked;
    static boolean keepsPool;

    static MethodHandle handle() {
        try {
            return MethodHandles.lookup().findStatic(Subject.class, "constant", MethodType.methodType(int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int step(int i) {
        if (i == ROUNDS / 2 || i == ROUNDS - 1) change(i == ROUNDS / 2);
        return 0;
    }

    static void change(boolean toNew) {
        for (Class<?> type : new Class<?>[] {Subject.class, Source.class}) {
            byte[] file = Agent.fileOf(type);
            Agent.redefine(type, !toNew ? file : Agent.edited(file, keepsPool, Agent.replacing(OLD, NEW).andThen(node -> {
                if (type != Subject.class) return;
                ((FieldInsnNode) Agent.method(node, "getter").instructions.getLast().getPrevious()).name = "second";
            })));
        }
    }

    /** Operands of each kind wait on the stack, in registers and as constants, while the getter is called. */
    static double getter(long wide, double real, float single) {
        double sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            Object held = new int[] {i};
            synchronized (held) {
                step(i);
                sum += mix(held, wide + i, real * i, single - i, -3, 2.0, null, SUBJECT.getter());
            }
        }
        return sum;
    }

    static double mix(Object held, long wide, double real, float single, int small, double two, Object none, int got) {
        return ((int[]) held)[0] + wide + real + single + small + two + (none == null ? 1 : 0) + 1000.0 * got;
    }

    static long statics() {
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) sum += step(i) + Subject.nested(i) + 3L * Subject.locked();
        return sum;
    }

    /** The change comes while this is inlined and running, with arguments and operands that have no slot of their own. */
    static long within(int i, long wide, int[] held) {
        return wide + step(i) + Subject.constant() + held[0];
    }

    static long withinCallees() {
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) sum += i * within(i, 7, new int[] {i});
        return sum;
    }

    static long virtuals(Subject subject) {
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) sum += step(i) + subject.give() + 3L * new Subject().made;
        return sum;
    }

    static long interfaces() {
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) sum += step(i) + SOURCES[i & 3].give() + 3L * SOURCES[i & 3].byDefault();
        return sum;
    }

    static long indirectly(Method method, IntSupplier lambda) throws Throwable {
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            sum += step(i) + (int) HANDLE.invokeExact() + 3L * (int) method.invoke(null) + 5L * lambda.getAsInt();
        }
        return sum;
    }

    /** The old callee keeps nothing, so the array need not exist. */
    static long escapes() {
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            int[] box = {i};
            step(i);
            Subject.leak(box);
            box[0]++;
            if (leaked != null) sum += leaked[0];
        }
        leaked = null;
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        for (boolean keeps : new boolean[] {true, false}) {
            keepsPool = keeps;
            System.out.println(getter(1L << 40, 0.5, 0.25f));
            System.out.println(statics());
            System.out.println(withinCallees());
            System.out.println(virtuals(new Heir()));
            System.out.println(interfaces());
            System.out.println(indirectly(Subject.class.getDeclaredMethod("constant"), Subject.lambda()));
            System.out.println(escapes());
            System.out.println(Subject.running());
        }
    }
}
