import java.io.Serializable;
import java.util.List;
import java.util.RandomAccess;
import java.util.function.Supplier;

/** Checks that the quick tier leaves to a fault, or leaves out, and that fail only once the method has been compiled. */
public class LateFailures {
    static class Cell {
        byte small = 3;
        double weight = 1.5;
        Cell next = this;

        int size() {
            return next.small;
        }
    }

    static int effects;

    static double fields(Cell first, Cell second) {
        return effects++ + first.small * (effects++ + second.weight) + second.next.next.small;
    }

    static long elements(long[] row, int[][] table, int index) {
        return row[index] + effects++ + table[0][index] + table[1].length;
    }

    static int calls(Cell cell, List<String> names) {
        int before = effects++;
        try {
            return cell.size() + names.size();
        } catch (NullPointerException e) {
            return -before - e.getMessage().length();
        }
    }

    /** In each way, an array and an index that have passed a check are no longer the pair that did. */
    static int ranges(int[] array, int[] shorter, int index, int way) {
        if (way != 0) {
            array[index] += 2;
        }
        switch (way) {
            case 1 -> index++;
            case 2 -> array = shorter;
            case 3 -> index = array[index] - array[index] - 1;
            case 4 -> array[index] = array[index++] + array[index];
            case 5 -> array[index] = (array = shorter)[index];
            default -> { }
        }
        return array[index];
    }

    static int sumUntilPastTheEnd(int[] array, int index, int steps) {
        int sum = array[index];
        while (steps-- > 0) {
            sum += array[index++];
        }
        return sum;
    }

    static int instances(Class<?>[] classes, Object object) {
        int bits = 0;
        for (Class<?> type : classes) {
            bits = 2 * bits + (type.isInstance(object) ? 1 : 0);
        }
        return bits;
    }

    static void show(Supplier<Object> attempt) {
        try {
            System.out.println(attempt.get() + " " + effects);
        } catch (RuntimeException e) {
            System.out.println(e + " at " + e.getStackTrace()[0] + " " + effects);
        }
    }

    public static void main(String[] args) {
        Cell cell = new Cell();
        Cell last = new Cell();
        last.next = null;
        long[] row = {1, 2};
        int[][] table = {{3, 4}, {5}};
        Class<?>[] classes = {
            int.class, void.class, Object.class, Number.class, Integer.class, Serializable.class, RandomAccess.class,
            Object[].class, Serializable[].class, int[].class
        };
        for (int i = 0; i < 2000; i++) {
            fields(cell, cell);
            elements(row, table, i & 1);
            calls(cell, List.of());
            ranges(new int[3], new int[2], 1, i % 3);
            sumUntilPastTheEnd(table[0], 0, 2);
            instances(classes, cell);
        }
        show(() -> fields(null, cell));
        show(() -> fields(cell, null));
        show(() -> fields(cell, last));
        show(() -> elements(null, table, -1));
        show(() -> elements(row, null, 0));
        show(() -> elements(row, new int[2][], 0));
        show(() -> elements(row, new int[][] {{1}, null}, 0));
        show(() -> calls(null, List.of()));
        show(() -> calls(last, List.of()));
        show(() -> calls(cell, null));
        for (int way = 0; way <= 6; way++) {
            int chosen = way;
            show(() -> ranges(new int[3], new int[2], chosen == 0 ? 3 : 2, chosen));
        }
        show(() -> sumUntilPastTheEnd(table[0], 1, 2));
        for (Object object : new Object[] {null, 1, List.of(), row, table, new String[0], table[0]}) {
            show(() -> instances(classes, object));
        }
        show(() -> instances(new Class<?>[1], cell));
    }
}
