import java.util.Arrays;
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
        repeat("locks", Escapes::locks);
        repeat("thrown", Escapes::thrown);
    }
}
