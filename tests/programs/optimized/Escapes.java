import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntUnaryOperator;

/** Objects that escape analysis removes, and that a late branch needs after all: with their identity and their locks. */
public class Escapes {
    static final int LATE = 19_990;
    static final Object SHARED = new Object();
    static Object kept;

    static final class Cell {
        int value;
        double weight;
        byte small;
        Cell next;

        Cell(int value, Cell next) {
            this.value = value;
            this.next = next;
        }

        synchronized int add(int amount, int i) {
            value += amount;
            return i > LATE && Thread.holdsLock(this) ? -value : value;
        }
    }

    static int cycle(int i) {
        Cell a = new Cell(i, null), b = new Cell(2, a);
        a.next = b;
        a.weight = i / 2.0;
        b.small = (byte) i;
        if (i > LATE) kept = b;
        a.value++;
        return kept instanceof Cell cell && cell.next.next == b ? cell.next.value + (int) a.weight : a.next.small;
    }

    static int merged(int i) {
        Cell a = new Cell(i, null), chosen = i % 3 == 0 ? a : new Cell(-i, a);
        chosen.value += 5;
        return i > LATE && chosen == a ? 0 : a.value + chosen.value;
    }

    static int carried(int i) {
        Cell last = new Cell(1, null), before = last;
        for (int k = 0; k < i % 7; k++) {
            before = last;
            last = new Cell(last.value * 3 + k, null);
            if (i > LATE && k == 2) before.next = last;
        }
        return last.value + (before.next == last ? 1000 : before.value);
    }

    static int sometimes(int i) {
        Cell cell = new Cell(i, new Cell(7, null));
        if (i % 50 == 0) kept = cell.next;
        cell.next.value += i;
        return cell.value + (kept == cell.next ? ((Cell) kept).value : 0);
    }

    static int arrays(int i) {
        long[] numbers = {i, 2L * i, 0};
        Object[] objects = {numbers, null};
        objects[1] = objects;
        numbers[2] = numbers[0] + numbers[1];
        return i > LATE ? Arrays.deepToString(objects).hashCode() + (int) numbers[i & 3] : (int) numbers[2];
    }

    static int boxes(int i) {
        Integer a = i % 300, b = i % 300;
        Long wide = (long) -a;
        return i > LATE - 300 && (a == b || wide == (Long) (long) -b) ? -1 : a + b + wide.intValue();
    }

    static final Object[] KEYS = {-128, 0, 127, 128, 200, 5L, 'a', null};

    static int comparedBoxes(int i) {
        Object key = KEYS[i % KEYS.length], number = i % 401 - 200, wide = (long) (i % 9), other = i % 203 - 2;
        return (number == key ? 1 : 0) + (key != wide ? 2 : 0) + (number == other ? 4 : 0) + (number == wide ? 8 : 0);
    }

    static int atomics(int i) {
        AtomicInteger count = new AtomicInteger(i);
        AtomicLongArray longs = new AtomicLongArray(2);
        Cell first = new Cell(1, null), second = new Cell(2, first);
        AtomicReference<Object> slot = new AtomicReference<>(first);
        int swaps = (count.compareAndSet(i & ~1, -i) ? 1 : 0) + (slot.compareAndSet(second, SHARED) ? 2 : 0);
        swaps += slot.compareAndSet(first, second) ? 4 : 0;
        longs.addAndGet(1, count.getAndSet(7));
        if (i > LATE) kept = slot;
        return swaps + count.incrementAndGet() + (int) longs.get(1) + ((Cell) slot.getAndSet(null)).value;
    }

    static final byte[] BYTES = {1, 2, 3, 4, 5, 6};

    static int copies(int i) {
        byte[] own = {(byte) i, 0, 0, -1};
        Object[] objects = {new Cell(i, null), own, null};
        System.arraycopy(BYTES, i % 4, own, 1, 2);
        System.arraycopy(own, 0, own, 1, 3);
        System.arraycopy(own, 1, BYTES, i % 5, 2);
        System.arraycopy(objects, 0, objects, 1, 2);
        if (i > LATE) kept = objects;
        return own[1] + own[3] + BYTES[2] + ((Cell) objects[1]).value + (objects[2] == own ? 1 : 0);
    }

    /** The array's length is known only once the cell is gone. */
    static int sizedLate(int i) {
        Cell size = new Cell(3, null), other = new Cell(i, null);
        for (int k = 0; k < i % 5; k++) other.value += k;
        Cell[] cells = new Cell[size.value];
        cells[2] = other;
        if (i > LATE) kept = cells;
        return cells[2].value + (kept == cells ? size.value : 0);
    }

    static int locks(int i) {
        Cell cell = new Cell(i, null);
        synchronized (cell) {
            synchronized (SHARED) {
                synchronized (SHARED) {
                    if (i % 64 == 0) kept = cell;
                    cell.add(1, i);
                }
                if (i > LATE) cell.notify();
            }
        }
        return cell.add(2, i) + (i > LATE && !Thread.holdsLock(SHARED) ? 1 : 0);
    }

    static int thrown(int i) {
        Cell cell = new Cell(i, null);
        try {
            synchronized (cell) {
                cell.value = 100 / (i > LATE ? i & 1 : 1);
                cell.value++;
            }
        } catch (ArithmeticException e) {
            return Thread.holdsLock(cell) ? 0 : cell.value;
        }
        return cell.value;
    }

    static void repeat(String name, IntUnaryOperator work) {
        long hash = 0;
        for (int i = 0; i < 20_000; i++) {
            try {
                hash = hash * 31 + work.applyAsInt(i);
            } catch (ArrayIndexOutOfBoundsException e) {
                hash++;
            }
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        repeat("cycle", Escapes::cycle);
        repeat("merged", Escapes::merged);
        repeat("carried", Escapes::carried);
        repeat("sometimes", Escapes::sometimes);
        repeat("arrays", Escapes::arrays);
        repeat("boxes", Escapes::boxes);
        repeat("comparedBoxes", Escapes::comparedBoxes);
        repeat("atomics", Escapes::atomics);
        repeat("copies", Escapes::copies);
        repeat("sizedLate", Escapes::sizedLate);
        repeat("locks", Escapes::locks);
        repeat("thrown", Escapes::thrown);
    }
}
