import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.function.IntUnaryOperator;

/** Callees that level 1 inlines whole: they allocate, call, throw, assign their arguments and have several ends. */
public class InlinedCallees {
    static final int ROUNDS = 3000, LATE = 2500;
    static final MethodHandle SCALED;
    static final VarHandle VALUE;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            MethodType type = MethodType.methodType(long.class, long.class, Object.class, double.class);
            MethodHandle bound = MethodHandles.insertArguments(lookup.findStatic(InlinedCallees.class, "scale", type), 2, 1.5);
            SCALED = bound.asType(MethodType.methodType(Object.class, int.class, CharSequence.class));
            VALUE = lookup.findVarHandle(Link.class, "value", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static class Link {
        int value;
        Link next;

        Link(int value, Link next) {
            this.value = value;
            this.next = next;
        }

        Link before(int other) {
            return new Link(other, this);
        }
    }

    static class LateLink extends Link {
        LateLink() {
            super(9, null);
        }

        @Override
        Link before(int other) {
            return other % 2 == 0 ? null : this;
        }
    }

    record Pair(int number, String name) {}

    static long scale(long number, Object name, double factor) {
        return (long) (number * factor) + name.hashCode();
    }

    static Link longer(Link a, Link b, int i) {
        if (i % 3 == 0) a = new Link(i, b);
        b = new Link(a.value++, a);
        return i % 2 == 0 ? a : b;
    }

    static long swapped(long a, int b, long c) {
        long old = a;
        a = c;
        c = old + b++;
        return a * 3 + c - b;
    }

    static int twice(int i) {
        return i + (i = i * 2) + opaque(i++) + i;
    }

    static int opaque(int i) {
        for (int k = 0; k < 1; k++) i += new int[i & 7].length;
        return i;
    }

    static int checked(int[] array, int index) {
        if (index == 7) throw new IllegalStateException(String.valueOf(index));
        return array[index];
    }

    static int outer(int[] array, int index) {
        return opaque(index) + checked(array, index);
    }

    static int never(int i) {
        throw new IllegalArgumentException();
    }

    static int depth(Link link) {
        return link == null ? opaque(0) : 1 + depth(link.next);
    }

    static int references(int i) {
        Link first = new Link(i, null);
        return depth(longer(first, first = new Link(1, first), i).before(i)) + longer(first, null, i + 1).value + first.value;
    }

    static int numbers(int i) {
        return (int) (i + swapped(i * 5L, 4, swapped(1L << 40, i, 3))) + twice(i) + twice(5);
    }

    static int thrown(int i) {
        Link kept = new Link(i, null);
        try {
            return i % 11 == 0 ? kept.value + never(i) : outer(i % 13 == 0 ? null : new int[5], i % 9);
        } catch (RuntimeException e) {
            StackTraceElement[] trace = e.getStackTrace();
            return kept.value + (e + trace[0].toString() + trace[1]).hashCode();
        }
    }

    /** As an object, so that the verifier does not load the class early. */
    static Object lateLink() {
        return new LateLink();
    }

    static int overridden(int i) {
        Link link = i > LATE && i % 3 == 0 ? (Link) lateLink() : new Link(i, null);
        Link made = link.before(i);
        return i + (made == null ? -1 : made.value) + link.value;
    }

    static int handles(int i) {
        try {
            Link link = new Link(i, null);
            VALUE.compareAndSet(link, i & ~1, 5);
            Pair pair = new Pair(i % 4, "name");
            IntUnaryOperator capturing = x -> x + link.value;
            CharSequence name = i % 50 == 0 ? null : "text" + i % 3;
            Object scaled = (Object) SCALED.invokeExact(i, name);
            return scaled.hashCode() + capturing.applyAsInt(pair.hashCode()) + (pair.equals(new Pair(1, "name")) ? 1 : 0);
        } catch (Throwable e) {
            return e.getClass().getName().length();
        }
    }

    static void repeat(String name, IntUnaryOperator work) {
        long hash = 0;
        for (int i = 0; i < ROUNDS; i++) hash = hash * 31 + work.applyAsInt(i);
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        repeat("references", InlinedCallees::references);
        repeat("numbers", InlinedCallees::numbers);
        repeat("thrown", InlinedCallees::thrown);
        repeat("overridden", InlinedCallees::overridden);
        repeat("handles", InlinedCallees::handles);
    }
}
