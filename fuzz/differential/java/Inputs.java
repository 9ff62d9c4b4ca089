import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/** Arguments for a program's methods. They are tame at first, and each phase lets more kinds of oddity in. */
final class Inputs {
    private enum Oddity { NUMBER, LIMIT, OFFSET, ZERO, RARE, NULL, SHORT, ALIAS, SUBCLASS, RECEIVER, TYPE, LONG_LOOP }

    private static final int[] INTS = {
        0, -1, 1, 31, 32, 63, 64, 127, 128, -128, -129, 255, 256, 32767, 32768, 65535, 65536, Integer.MAX_VALUE,
        Integer.MAX_VALUE - 1, Integer.MAX_VALUE - 9, Integer.MIN_VALUE, Integer.MIN_VALUE + 1, Integer.MIN_VALUE + 9,
    };
    private static final long[] LONGS = {
        0, -1, 1, 1L << 31, 1L << 32, -1L << 31, (1L << 53) + 1, Long.MAX_VALUE, Long.MAX_VALUE - 3, Long.MIN_VALUE,
    };
    private static final double[] DOUBLES = {
        0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, Double.MAX_VALUE,
        Float.MIN_VALUE, 0.5, -0.5, 2.5, 0.49999999999999994, 2147483648.0, -2147483649.0, 9.3e18, -9.3e18, 0.1,
    };
    private static final String[] TEXTS = {
        "abcdefgh", "abcdefgi", "the quick brown fox jumps over the lazy dog again", "caf\u00e9 au lait",
    };
    private static final String[] ODD_TEXTS = {"", "a", "\u0100bcdefgh", "the quick brown fox \ud83e\udd8a jumps\u0161"};
    private static final int LENGTH = 44;
    private static final int CHOICES = 16;

    /** The objects that have been handed out in this round. */
    final List<Object> given = new ArrayList<>();
    private final Object[] stock = new Object[8];
    private final int usualReceivers;
    private int state;
    private int allowed;

    Inputs(long seed) {
        state = Long.hashCode(seed * 0x9E3779B97F4A7C15L) | 1;
        usualReceivers = Math.max(1, below(6) - 2);
    }

    void startPhase(int phase) {
        allowed |= phase == 0 ? next() & next() & next() : phase < Trial.PHASES - 1 ? next() & next() : -1;
        java.util.Arrays.fill(stock, null);
    }

    private int next() {
        state ^= state << 13;
        state ^= state >>> 17;
        state ^= state << 5;
        return state;
    }

    private int below(int bound) {
        return (next() >>> 1) % bound;
    }

    private boolean is(Oddity oddity, int oneIn) {
        return (allowed >> oddity.ordinal() & 1) != 0 && below(oneIn) == 0;
    }

    /** Usually a little less than the length of an array. */
    int limit() {
        return is(Oddity.LIMIT, 10) ? below(LENGTH + 8) - 4 : 3 + below(LENGTH - 7);
    }

    /** Usually small enough to add to an index. */
    int offset() {
        return is(Oddity.OFFSET, 10) ? below(2) == 0 ? below(21) - 10 : INTS[below(INTS.length)] : below(3);
    }

    int divisor() {
        return is(Oddity.ZERO, 8) ? below(2) - 1 : 1 + below(9);
    }

    int longLimit() {
        return is(Oddity.LONG_LOOP, 60) ? 4090 + below(5000) : 8 + below(40);
    }

    boolean rare() {
        return is(Oddity.RARE, 6);
    }

    int anInt() {
        return is(Oddity.NUMBER, 3) ? below(4) == 0 ? next() : INTS[below(INTS.length)] : 1 + below(100);
    }

    long aLong() {
        return is(Oddity.NUMBER, 3) ? below(4) == 0 ? (long) next() * next() : LONGS[below(LONGS.length)] : anInt();
    }

    double aDouble() {
        return is(Oddity.NUMBER, 3) ? DOUBLES[below(DOUBLES.length)] : anInt() / 7.0;
    }

    String text() {
        return is(Oddity.TYPE, 6) ? ODD_TEXTS[below(ODD_TEXTS.length)] : TEXTS[below(TEXTS.length)];
    }

    Shape shape() {
        return is(Oddity.NULL, 30) ? null : Shape.of(below(is(Oddity.RECEIVER, 4) ? 5 : usualReceivers), anInt());
    }

    Object object() {
        return !is(Oddity.TYPE, 5) ? node() : below(2) == 0 ? shape() : below(2) == 0 ? text() : new int[2];
    }

    Node node() {
        return (Node) give(Node.class, is(Oddity.SUBCLASS, 8) ? Node.Heavy.make(anInt()) : newNode());
    }

    private Node newNode() {
        return new Node(anInt(), aLong(), aDouble(), is(Oddity.NULL, 10) ? null : new Node(anInt()));
    }

    /** The arrays of a phase are cut from one, since filling each would take longer than the program. */
    Object array(int slot, Class<?> element) {
        if (stock[slot] == null) {
            stock[slot] = Array.newInstance(element, LENGTH + CHOICES);
            for (int i = 0; i < LENGTH + CHOICES; i++) {
                Array.set(stock[slot], i, element(element));
            }
        }
        int length = is(Oddity.SHORT, 10) ? below(LENGTH) : LENGTH;
        Object array = Array.newInstance(element, length);
        System.arraycopy(stock[slot], below(CHOICES), array, 0, length);
        return give(array.getClass(), array);
    }

    Node[] nodes() {
        Node[] nodes = is(Oddity.SUBCLASS, 30) ? new Node.Heavy[LENGTH] : new Node[LENGTH];
        if (nodes.getClass() == Node[].class) {
            Node[] few = {newNode(), newNode(), newNode()};
            for (int i = 0; i < LENGTH; i++) {
                nodes[i] = few[i % few.length];
            }
        }
        return (Node[]) give(Node[].class, nodes);
    }

    private Object element(Class<?> type) {
        return switch (type.getName()) {
            case "boolean" -> below(2) == 0;
            case "byte" -> (byte) next();
            case "short" -> (short) next();
            case "char" -> (char) next();
            case "int" -> anInt();
            case "long" -> aLong();
            case "float" -> (float) aDouble();
            default -> aDouble();
        };
    }

    private Object give(Class<?> type, Object fresh) {
        if (is(Oddity.NULL, 30)) {
            return null;
        }
        if (is(Oddity.ALIAS, 3)) {
            for (Object earlier : given) {
                if (type.isInstance(earlier)) {
                    return earlier;
                }
            }
        }
        given.add(fresh);
        return fresh;
    }
}
