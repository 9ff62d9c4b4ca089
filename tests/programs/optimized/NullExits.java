/** A value that only the exit of an implicit null check needs must survive in its register until the access faults. */
public class NullExits {
    static long trail;

    static final class Node {
        long wide = 3;
        int narrow = 4;
        double weight;
        Node next;
    }

    static void see(long value) {
        trail = Long.rotateLeft(trail, 5) * 31 + value;
    }

    static int test(int number, int index, Node[] nodes, Node first, Node second) {
        Node removed = new Node();
        removed.narrow = (short) (number + index);
        removed.weight = first.weight;
        removed.next = nodes[index & 31];
        see(number);
        see(first.narrow + first.wide);
        try {
            see(second.narrow + second.wide);
        } catch (NullPointerException e) {
            System.out.println(removed.next == null ? "null is kept" : "null is lost");
        }
        see(index);
        see(removed.narrow + removed.wide);
        return number;
    }

    public static void main(String[] args) {
        Node node = new Node();
        Node[] nodes = new Node[32];
        for (int i = 0; i <= 20_000; i++) {
            test(i, 7 * i, nodes, node, i < 20_000 ? node : null);
        }
        System.out.println(trail);
    }
}
