import java.util.Arrays;
import java.util.function.LongSupplier;
import java.util.function.ObjIntConsumer;

/** What every program extends: static fields, helpers, and the loop that calls it and hashes all that it did. */
public abstract class Trial implements LongSupplier {
    static final int PHASES = 4;
    private static final int ROUNDS = 72;
    private static final boolean TRACES = Boolean.getBoolean("trace");
    private static final int MULTIPLIER = Integer.getInteger("multiplier", 31);
    private static final int ROUNDS_PER_REVISION = 45;
    private static final boolean YIELDS = Boolean.getBoolean("virtual");

    @SuppressWarnings("unchecked")
    private static final ObjIntConsumer<Class<?>> REDEFINER =
        (ObjIntConsumer<Class<?>>) System.getProperties().get("redefiner");

    /** The class to redefine at the next opaque call, so that frames of the program are running. */
    private static Class<?> due;
    private static int revisions;
    private static int dice = 1;

    static boolean sz;
    static byte sb;
    static short ss;
    static char sc;
    static int si;
    static long sl;
    static float sf;
    static double sd;
    static Node escaped = new Node(0);
    static Object kept;
    static int longLimit;
    /** Takes in each observation in order. */
    static long trail;
    /** Set once the program has used a {@link Racer} or a {@link Mortal}. */
    static boolean races;
    static boolean finalizes;

    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
        final int code;
        final transient Node node;

        Failure(int code, Node node) {
            super(null, null, false, false);
            this.code = code;
            this.node = node;
        }
    }

    abstract long seed();

    abstract int methods();

    abstract long call(int method, Inputs in);

    @Override
    public long getAsLong() {
        if (Boolean.getBoolean("heavy")) {
            Node.Heavy.make(0);
        }
        Inputs in = new Inputs(seed());
        for (int round = 0; round < PHASES * ROUNDS; round++) {
            if (round % ROUNDS == 0) {
                in.startPhase(round / ROUNDS);
            }
            redefineIfDue();
            if (REDEFINER != null && round % ROUNDS_PER_REVISION == ROUNDS_PER_REVISION - 1) {
                due = new Class<?>[] {Trial.class, Node.class, getClass()}[(int) ((seed() + revisions) % 3)];
            }
            for (int method = 0; method < methods(); method++) {
                longLimit = in.longLimit();
                if (races) {
                    Racer.wake();
                }
                try {
                    see(call(method, in));
                } catch (VerifyError | ClassFormatError invalid) {
                    throw invalid;
                } catch (RuntimeException | LinkageError thrown) {
                    seeThrown(thrown, round % 4 == 0);
                }
                seeState(in);
                if (TRACES) {
                    System.out.println("round " + round + " method " + method + ": " + trail);
                }
            }
        }
        see(races ? Racer.finish() : 0);
        see(finalizes ? Mortal.finish() : 0);
        return trail;
    }

    /** For a call that is not inlined, so that the program has frames. */
    private static void disturb() {
        redefineIfDue();
        if (YIELDS && (dice = dice * 1664525 + 1013904223) >>> 29 == 0) {
            Thread.yield();
        }
    }

    /** Some revisions are ones that the class has had before. */
    private static void redefineIfDue() {
        if (REDEFINER != null && due != null) {
            REDEFINER.accept(due, ++revisions % 4);
            due = null;
        }
    }

    private static void seeState(Inputs in) {
        see(sb + 3 * ss + 5 * sc + 7 * si + 11 * sl + bits(sz) + bits(sf) + bits(sd));
        in.given.add(escaped);
        in.given.add(kept);
        for (Object object : in.given) {
            see(hash(object, 3) + bits(object == kept) + 2 * bits(object == escaped));
        }
        in.given.clear();
        escaped = new Node(si);
        kept = null;
        sf = Float.isFinite(sf) ? sf : 1;
        sd = Double.isFinite(sd) ? sd : 1;
    }

    private static void seeThrown(Throwable thrown, boolean withLines) {
        see(thrown.getClass().getName().hashCode());
        if (thrown instanceof Failure failure) {
            see(failure.code + hash(failure.node, 2));
        } else if (thrown instanceof IndexOutOfBoundsException || thrown instanceof NegativeArraySizeException) {
            see(String.valueOf(thrown.getMessage()).hashCode());
        }
        for (StackTraceElement frame : withLines ? thrown.getStackTrace() : new StackTraceElement[0]) {
            see(frame.getClassName().startsWith("Fuzzed") ? frame.getLineNumber() : 0);
            if (frame.getMethodName().equals("call")) {
                break;
            }
        }
    }

    private static long hash(Object object, int depth) {
        if (object == null || depth == 0) {
            return bits(object == null);
        } else if (object instanceof Node n) {
            long numbers = n.id + 3 * n.b + 5 * n.s + 7 * n.c + 11 * n.i + 13 * n.l + 17 * n.shared;
            long identity = bits(n.next == n) + 2 * bits(n.any == n.next) + 4 * bits(Thread.holdsLock(n));
            return numbers + bits(n.z) + bits(n.f) + bits(n.d) + 19 * identity + 23 * hash(n.next, depth - 1)
                + 29 * hash(n.any, depth - 1);
        } else if (object instanceof Object[] array) {
            long sum = array.length;
            for (int i = 0; i < array.length; i++) {
                sum = 31 * sum + (i < 3 ? hash(array[i], depth - 1) : array[i] instanceof Node n ? n.i + n.id : 0);
            }
            return sum;
        } else if (object instanceof Shape shape) {
            return shape instanceof Shape.Plain plain ? plain.size : 2;
        }
        return object.getClass().isArray() ? Arrays.deepHashCode(new Object[] {object}) : object.hashCode();
    }

    static void see(long value) {
        trail = Long.rotateLeft(trail, 5) * MULTIPLIER + value + Node.REVISION;
    }

    static long bits(long value) {
        return value;
    }

    static long bits(boolean value) {
        return value ? 1 : 0;
    }

    /** All NaNs give the same: Java leaves their bits open. */
    static long bits(double value) {
        long bits = Double.doubleToLongBits(value);
        return bits ^ bits >>> 32;
    }

    static int check(boolean fails, int code, Node node) {
        if (fails) {
            throw new Failure(code, node);
        }
        return code;
    }

    // No method whose name starts with "opaque" is inlined.

    static int opaque(int value) {
        disturb();
        return value;
    }

    static void opaqueWrite() {
        disturb();
        si += 3;
        escaped.i++;
    }

    static int opaqueCheck(boolean fails, int code) {
        return check(fails, code, null);
    }

    static Node opaqueVisit(Node node) {
        disturb();
        see(hash(node, 2));
        return node;
    }

    /** Locks the node, and lets nothing but its result refer to it. */
    static Node opaqueLend(Node node) {
        synchronized (node) {
            disturb();
            node.i += 3;
        }
        return node;
    }

    /** Invalidates its callers while they are running. */
    static Node opaqueArrival(boolean isLate, Node usual) {
        return isLate ? Node.Heavy.make(Shape.of(1, 2).apply(3)) : usual;
    }
}
