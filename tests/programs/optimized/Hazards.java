import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import sun.misc.Unsafe;

/** One method for each place where LLVM's rules differ from Java's. The property `hazard` names the one to run. */
public class Hazards {
    static final int HOT = 30_000;
    static volatile boolean done;
    static Object sink;

    public static void main(String[] args) throws Exception {
        System.out.println(Hazards.class.getDeclaredMethod(System.getProperty("hazard")).invoke(null));
    }

    static Thread background(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static String poison() throws InterruptedException {
        int[] ints = {0, -1, 32, 65, Integer.MIN_VALUE, Integer.MAX_VALUE};
        double[] doubles = {Double.NaN, 1e30, -1e30, -0.0, 0.1, 1 + 0x1p-30, -1};
        long sum = 0;
        for (int i = 0; i < HOT; i++) {
            sum = 31 * sum + undefinedElsewhere(ints[i % 6], ints[i / 6 % 6], doubles[i % 7], doubles[i / 7 % 7]);
            spinUnless(i & ~1);
        }
        Thread spinner = background(() -> spinUnless(1));
        spinner.join(200);
        System.gc();
        return sum + " still spins: " + spinner.isAlive();
    }

    static long undefinedElsewhere(int a, int b, double x, double y) {
        long shifts = (a << b) + (a >> b) + ((long) a >>> b);
        long quotients = a / (b | 1) + a % (b | 1) + ((long) a << 32) / (b | 1);
        long wraps = (a + 1 > a ? 1 : 2) + (Math.abs(a) >= 0 ? 4 : 8) + a * 2 / 2;
        long floats = Double.hashCode(x * y - 1) + Double.hashCode(x + 0.0) + Double.hashCode(x + y - y);
        return shifts + 3 * quotients + 5 * wraps + 7 * floats + (int) x + (long) y;
    }

    /** Never ends for an odd number, and has no effect. */
    static void spinUnless(int even) {
        for (int i = even & 15; i != 0; i -= 2) {}
    }

    static String foldedCalls() {
        double[] arguments = {-0.0, Double.NEGATIVE_INFINITY, 1e22, 0.7, 709.5, 2.718281828459045, 1e-5};
        long[] interpreted = Arrays.stream(arguments).mapToLong(Hazards::functionsOf).toArray();
        int changed = 0;
        for (int i = 0; i < HOT; i++) {
            changed += functionsOf(arguments[i % 7]) == interpreted[i % 7] ? 0 : 1;
        }
        return changed + " results changed with the level";
    }

    static long functionsOf(double x) {
        double[] results = {
            Math.sin(x), Math.cos(x), Math.exp(x), Math.log(x), Math.pow(x, 0.5), Math.pow(x, 3), Math.pow(2, x), x % 3,
            Math.sin(1e22), Math.tan(1.5707963267948966), Math.exp(1), Math.log10(1e-5), Math.pow(10, 23),
        };
        return Arrays.hashCode(results);
    }

    static final class Cell {
        static final VarHandle FLAG = flag();
        int index;
        Object object = "text";
        boolean flag;

        static VarHandle flag() {
            try {
                return MethodHandles.lookup().findVarHandle(Cell.class, "flag", boolean.class);
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }
    }

    static String racyLoads() throws InterruptedException {
        Cell cell = new Cell();
        int[] shared = new int[1], table = {1, 1, 1, 1};
        background(() -> {
            for (int i = 0; !done; i++) {
                cell.index = shared[0] = (i & 1) == 0 ? 2 : Integer.MAX_VALUE - 9;
                cell.object = (i & 1) == 0 ? "text" : table;
            }
        });
        long sum = 0;
        for (int i = 0; i < 100 * HOT; i++) {
            sum += readOnce(cell, shared, table);
        }
        Thread opaque = background(() -> { while (!(boolean) Cell.FLAG.getOpaque(cell)) {} });
        Thread.sleep(300);
        done = true;
        Cell.FLAG.setOpaque(cell, true);
        opaque.join();
        return "sum " + sum;
    }

    /** A value that is checked and then loaded again could leave the table, or be of another class. */
    static int readOnce(Cell cell, int[] shared, int[] table) {
        int field = cell.index, element = shared[0];
        int length = cell.object instanceof String text ? text.length() : 4;
        return length + (field < 4 ? table[field] : 1) + (element < 4 ? table[element] : 1);
    }

    record Pair(int number, int[] digits) {}

    static Pair published = new Pair(0, new int[] {0, 0, 0});

    static String publication() {
        background(() -> {
            for (int i = 1; !done; i++) {
                publish(i);
            }
        });
        int broken = 0;
        for (int i = 0; i < 100 * HOT || published.number < HOT; i++) {
            VarHandle.acquireFence();
            broken += isWhole(published) ? 0 : 1;
        }
        done = true;
        return broken + " objects were seen half made";
    }

    static void publish(int number) {
        published = new Pair(number, new int[] {number, 0, -number});
    }

    static boolean isWhole(Object object) {
        return object instanceof Pair pair && pair.digits.length == 3 && pair.digits[0] == pair.number
            && pair.digits[2] == -pair.number;
    }

    static final class Pointer {
        Object target = "target";
    }

    /** Has a number, which looks like an address in the heap, where a `Pointer` has its reference. */
    static final class Number {
        long value = 0x8000_0013L;
    }

    static String hoistedReference() {
        Object[] subjects = {new Pointer(), new Number()};
        int found = 0;
        for (int i = 0; i < HOT; i++) {
            found += countTargets(subjects[i & 1], 8 + (i & 3));
        }
        return found + " " + ((Number) subjects[1]).value;
    }

    static int countTargets(Object subject, int rounds) {
        int found = 0;
        for (int i = 0; i < rounds; i++) {
            sink = new int[i];
            if ((i & 1) == 0 && subject instanceof Pointer pointer) {
                found += pointer.target == sink ? 0 : 1;
            }
        }
        return found;
    }

    static String memoryAcrossSafepoints() {
        long sum = 0;
        Cell old = new Cell();
        for (int i = 0; i < HOT; i++) {
            sum = 31 * sum + acrossAllocations(old, new int[i % 1000 == 0 ? 9000 : 9], i);
        }
        return "sum " + sum;
    }

    /** The arrays move while addresses within them are held, and the new cell is the old one in no iteration. */
    static long acrossAllocations(Cell old, int[] numbers, int seed) {
        long sum = 0;
        for (int i = 1; i < numbers.length; i++) {
            old.index = seed + i;
            numbers[i] = numbers[i - 1] + i;
            Cell fresh = new Cell();
            sink = fresh;
            fresh.index = 1;
            sum += old.index + numbers[i] + ((Cell) sink).index;
        }
        return sum;
    }

    static String cardMarks() {
        Cell[] old = new Cell[64];
        long sum = 0;
        for (int i = 0; i < HOT; i++) {
            Cell earlier = old[i & 63];
            sum += earlier == null ? 0 : ((int[]) earlier.object)[0];
            old[i & 63] = storeAfterAging(i);
        }
        return "sum " + sum;
    }

    /** By the time of the store, the cell that was new has often been promoted. */
    static Cell storeAfterAging(int number) {
        Cell cell = new Cell();
        sink = cell;
        for (int i = number % 100 == 0 ? 3000 : 1; i > 0; i--) {
            published = new Pair(i, null);
        }
        cell.object = new int[] {number};
        return cell;
    }

    static String aliases() throws ReflectiveOperationException {
        var field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        long offset = unsafe.objectFieldOffset(Cell.class.getDeclaredField("index")), sum = 0;
        Object[] old = new Object[100];
        for (int i = 0; i < HOT; i++) {
            sum = 31 * sum + throughUnsafe(unsafe, new Cell(), offset, new int[2], i);
            sum += shift(old, i);
        }
        return "sum " + sum;
    }

    static long throughUnsafe(Unsafe unsafe, Cell cell, long offset, int[] ints, int value) {
        cell.index = ints[1] = 1;
        unsafe.putInt(cell, offset, value);
        unsafe.putLong(ints, (long) Unsafe.ARRAY_INT_BASE_OFFSET, (long) value << 33);
        long seen = cell.index + ints[1];
        cell.index = ints[0] = 7;
        return seen + unsafe.getInt(cell, offset) + unsafe.getByte(ints, (long) Unsafe.ARRAY_INT_BASE_OFFSET);
    }

    /** Carries young objects to other cards. */
    static int shift(Object[] old, int value) {
        old[0] = new int[] {value};
        System.arraycopy(old, 0, old, 90, 2);
        for (int i = 90; i < 99; i++) {
            old[i - 50] = old[i];
        }
        return old[41] == null ? ((int[]) old[40])[0] : 0;
    }

    static String liveness() {
        int lost = 0;
        for (int i = 0; i < HOT; i++) {
            lost += keptByFence(i % 1000 == 0) + keptByLock(i % 1000 == 0);
            sink = new Object();
            awaitClearing(new WeakReference<>(sink), i % 1000 == 0);
        }
        return lost + " objects were lost";
    }

    static void collectIf(boolean wanted) {
        if (wanted) {
            System.gc();
        }
    }

    static int keptByFence(boolean collects) {
        Object object = new Object();
        WeakReference<Object> weak = new WeakReference<>(object);
        collectIf(collects);
        int lost = weak.refersTo(null) ? 1 : 0;
        Reference.reachabilityFence(object);
        return lost;
    }

    static int keptByLock(boolean collects) {
        Object object = new Object();
        WeakReference<Object> weak = new WeakReference<>(object);
        synchronized (object) {
            collectIf(collects);
            return weak.refersTo(null) ? 1 : 0;
        }
    }

    /** Would never end if the referent were loaded once, before the loop. Only allocations bring the collection. */
    static void awaitClearing(WeakReference<Object> weak, boolean waits) {
        while (weak.get() != null && waits) {
            sink = new int[4000];
        }
    }
}
