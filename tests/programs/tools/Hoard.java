import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Keeps known objects, and then does what its argument says. */
public class Hoard {
    static class Labelled {
        String label;
        short small;
    }

    static class Item extends Labelled {
        int number;
        long large;
        double half;
        boolean isEven;
        char letter;
    }

    static class OnlyInFrame {}

    static class Dropped {}

    static final long MAGIC = 0x1122334455667788L;
    static final List<Item> items = new ArrayList<>();
    static int[] longArray = IntStream.range(0, 600_000).toArray();
    static Object[] longObjectArray = new Object[300_000];
    static Dropped dropped = new Dropped();

    static Item item(int number) {
        Item item = new Item();
        item.label = "item " + number;
        item.small = (short) -number;
        item.number = number;
        item.large = (long) number << 40;
        item.half = number / 2.0;
        item.isEven = number % 2 == 0;
        item.letter = '\u03bb';
        return item;
    }

    static void exhaust() {
        try {
            List<long[]> all = new ArrayList<>();
            while (true) {
                all.add(new long[1 << 13]);
            }
        } catch (OutOfMemoryError e) {
            System.out.println("caught");
        }
    }

    public static void main(String[] args) throws Exception {
        OnlyInFrame local = new OnlyInFrame();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        IntStream.range(0, 1000).mapToObj(Hoard::item).forEach(items::add);
        System.gc();
        dropped = null;
        // These are still young.
        IntStream.range(1000, 1234).mapToObj(Hoard::item).forEach(items::add);
        longObjectArray[299_999] = longArray;
        switch (args[0]) {
            case "wait" -> {
                System.out.println("ready");
                System.in.read();
            }
            case "bean" -> ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[1], true);
            case "exhaust" -> {
                exhaust();
                exhaust();
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
        java.lang.ref.Reference.reachabilityFence(local);
    }
}
