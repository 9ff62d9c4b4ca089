/** The object that programs allocate, link, lock and let escape. */
class Node implements Cloneable {
    /** {@link Redefiner} changes it in each method that has it. */
    static final int REVISION = 0x5EED0000;

    final int id;
    boolean z;
    byte b;
    short s;
    char c;
    int i;
    long l;
    float f;
    double d;
    volatile int shared;
    Node next;
    Object any;

    Node(int id) {
        this.id = id;
    }

    Node(int i, long l, double d, Node next) {
        this(~i);
        this.i = i;
        this.l = l;
        this.d = d;
        this.next = next;
    }

    Node nextOr(Node other) {
        return next == null ? other : next;
    }

    synchronized int add(int amount) {
        return i += amount;
    }

    synchronized int divide(int divisor) {
        l++;
        return i / divisor;
    }

    int weight() {
        return i + id + (byte) revision();
    }

    private static int revision() {
        return REVISION;
    }

    Node copy() {
        try {
            return (Node) clone();
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }

    /** Loaded late, which breaks assumptions about the hierarchy. */
    static final class Heavy extends Node {
        private Heavy(int id) {
            super(id);
        }

        static Node make(int id) {
            return new Heavy(id);
        }

        @Override
        int weight() {
            return i-- * 3;
        }
    }
}
