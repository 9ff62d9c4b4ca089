import java.lang.ref.WeakReference;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Threads move parts of a large old graph about, and replace others. Each move hides an object from
 * a marking that misses the store: its only other reference is cleared straight after.
 */
public class Shuffle {
    static final int CELLS = Integer.getInteger("cells", 20_000);
    static final int STEPS = Integer.getInteger("steps", 1_000_000);

    static final class Node {
        final int id;
        final int[] payload;
        final WeakReference<Node> self;
        Node child;

        Node(int id, int size, Node child) {
            this.id = id;
            this.child = child;
            payload = new int[size];
            payload[size - 1] = id;
            self = id % 16 == 0 ? new WeakReference<>(this) : null;
        }

        long hash() {
            long hash = 0;
            for (Node node = this; node != null; node = node.child) {
                boolean isWhole = node.payload[node.payload.length - 1] == node.id;
                if (!isWhole || (node.self != null && node.self.get() != node)) {
                    throw new AssertionError("node " + node.id + " is damaged");
                }
                hash = 31 * hash + node.id + node.payload.length;
            }
            return hash;
        }
    }

    static Node fresh(Random random) {
        int most = random.nextInt(2000) == 0 ? 40_000 : random.nextInt(20) == 0 ? 300 : 8;
        Node child = new Node(random.nextInt(), 1, null);
        return new Node(random.nextInt(), 1 + random.nextInt(most), child);
    }

    static final Node[] NONE = {};
    static Node[] parked = NONE;

    static long work(int seed) {
        Random random = new Random(seed);
        Node[] cells = new Node[CELLS];
        AtomicReferenceArray<Node> atomic = new AtomicReferenceArray<>(CELLS);
        for (int i = 0; i < CELLS; i++) {
            cells[i] = fresh(random);
            atomic.set(i, fresh(random));
        }
        Node held = fresh(random);
        long checksum = 0;
        for (int step = 0; step < STEPS; step++) {
            int one = random.nextInt(CELLS - 8), other = random.nextInt(CELLS - 8);
            Node first = cells[one], second = cells[other];
            switch (random.nextInt(7)) {
                case 0 -> cells[one] = fresh(random);
                case 1 -> first.child = new Node(step, 2, null);
                case 2 -> {
                    Node moved = first.child;
                    first.child = second.child;
                    second.child = moved;
                }
                case 3 -> cells[one] = atomic.getAndSet(other, first);
                case 4 -> {
                    cells[one] = held;
                    held = first;
                }
                case 5 -> {
                    Node[] run = new Node[8];
                    System.arraycopy(cells, one, run, 0, 8);
                    if (Math.abs(one - other) >= 8) {
                        System.arraycopy(cells, other, cells, one, 8);
                        System.arraycopy(run, 0, cells, other, 8);
                    }
                    parked = step % 2 == 0 ? run : NONE;
                }
                default -> checksum = 31 * checksum + first.hash();
            }
        }
        for (int i = 0; i < CELLS; i++) {
            checksum = 31 * checksum + cells[i].hash() + atomic.get(i).hash();
        }
        return checksum + held.hash();
    }

    public static void main(String[] args) throws Exception {
        long[] checksums = new long[3];
        Thread[] threads = new Thread[checksums.length];
        for (int i = 0; i < threads.length; i++) {
            int index = i;
            threads[i] = new Thread(() -> checksums[index] = work(index));
            threads[i].start();
        }
        for (int i = 0; i < threads.length; i++) {
            threads[i].join();
            System.out.println(checksums[i]);
        }
    }
}
