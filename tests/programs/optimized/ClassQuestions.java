import java.lang.reflect.Array;
import java.util.List;
import java.util.function.IntToLongFunction;

/** Reflection's questions about classes and arrays, clones, and recursive locks, with constants and without. */
public class ClassQuestions {
    static final Runnable LAMBDA = () -> {};
    static Class<?>[] classes = {
        Object.class, String.class, Runnable.class, List.class, int.class, void.class, int[].class, List[][].class,
        java.util.LinkedHashMap.class, LAMBDA.getClass(), Thread.State.class, Override.class,
    };
    static Object[] values = {new int[3], new String[0], new boolean[9], new long[2][1], "no array", null, 5L};

    static long traits(Class<?> c) {
        Class<?> parent = c.getSuperclass();
        long bits = (c.isArray() ? 1 : 0) | (c.isInterface() ? 2 : 0) | (c.isPrimitive() ? 4 : 0) | (c.isHidden() ? 8 : 0);
        return bits + (parent == null ? 0 : 16L * parent.getName().hashCode());
    }

    static long ancestry(Class<?> c) {
        long count = 0;
        for (; c != null; c = c.getSuperclass()) {
            count++;
        }
        return count;
    }

    /** The value is the same in each iteration, so its length must not be read before it is known to be an array. */
    static long lengths(Object value, int times) {
        long sum = 0;
        for (int i = 0; i < times; i++) {
            try {
                sum += Array.getLength(value);
            } catch (IllegalArgumentException | NullPointerException e) {
                sum += e.getClass().getName().length();
            }
        }
        return sum;
    }

    static class Shape implements Cloneable {
        long id;
        Object label = "shape";

        Shape copy() {
            try {
                return (Shape) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }

        long digest() {
            return id + label.hashCode();
        }
    }

    static class Wide extends Shape {
        double a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
        byte last = 9;
        int[] inner = {10};

        long digest() {
            return super.digest() + (long) (a + b + c + d + e + f + g + h) + last + inner[0];
        }
    }

    static Shape[] shapes = {new Shape(), new Wide(), new Shape() {}};

    /** A copy has no lock and no hash of the original's. */
    static long cloned(int i) {
        Shape original = shapes[i % 3];
        synchronized (original) {
            original.id = i + (original.hashCode() & 0);
            Shape copy = shapes[i % 3] = original.copy();
            return copy.digest() + (Thread.holdsLock(copy) ? 1 : 0) + (copy.getClass() == original.getClass() ? 2 : 0);
        }
    }

    static Object[] locks = {new Object(), new Object(), new Object()};

    /** Deeper than the lock stack is at first, with other locks between the entries of one. */
    static long nested(int depth, int stride) {
        if (depth == 0) {
            return held();
        }
        synchronized (locks[depth * stride % 3]) {
            return nested(depth - 1, stride) * 3 + held();
        }
    }

    static long held() {
        return (Thread.holdsLock(locks[0]) ? 1 : 0) + (Thread.holdsLock(locks[1]) ? 2 : 0) + (Thread.holdsLock(locks[2]) ? 4 : 0);
    }

    static synchronized long recursive(int depth) {
        return depth == 0 ? 0 : recursive(depth - 1) + (Thread.holdsLock(ClassQuestions.class) ? 1 : 1000);
    }

    static void repeat(String name, IntToLongFunction call) {
        long sum = 0;
        for (int i = 0; i < 24_000; i++) {
            sum = sum * 31 + call.applyAsLong(i);
        }
        System.out.println(name + " " + sum);
    }

    public static void main(String[] args) {
        repeat("any class", i -> traits(classes[i % classes.length]) + ancestry(classes[i % classes.length]));
        repeat("constants", i -> traits(Object.class) + 3 * traits(List.class) + 5 * traits(int.class) + 7 * traits(String[].class)
                + ancestry(Integer.class) + traits(LAMBDA.getClass()));
        repeat("lengths", i -> lengths(values[i % (i < 20_000 ? 4 : values.length)], i % 4) + Array.getLength(new char[i % 5]));
        repeat("new arrays", i -> {
            try {
                return Array.newInstance(classes[i % 9], i % 1000 - 1).getClass().getName().length();
            } catch (IllegalArgumentException | NegativeArraySizeException e) {
                return e.toString().hashCode();
            }
        });
        repeat("clones", ClassQuestions::cloned);
        repeat("locks", i -> nested(i / 600, i % 3) + held() + recursive(i % 5) + (Thread.holdsLock(ClassQuestions.class) ? 1 : 0));
    }
}
