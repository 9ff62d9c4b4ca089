/** Counters that cross most of their type in a few steps. A vector's worth of those steps does not fit the type. */
public class LongStrides {
    static int rising(int end) {
        int sum = 0;
        for (int i = Integer.MIN_VALUE; i < end; i += 1 << 28) sum += Integer.rotateRight(i, 1);
        return sum;
    }

    static int falling(int end) {
        int sum = 0;
        for (int i = Integer.MAX_VALUE; i > end; i -= (1 << 28) + 5) sum += i >>> 1;
        return sum;
    }

    static void intoCell(int[] cell, int end) {
        for (int i = Integer.MIN_VALUE; i < end; i += 1 << 28) cell[0] += Integer.rotateRight(i, 1);
    }

    static long widened(int end, int step) {
        long sum = 0;
        for (int i = -2_100_000_000; i < end; i += step) sum += i >> 3;
        return sum;
    }

    public static void main(String[] args) {
        long[] hashes = new long[3];
        int[] cell = {0};
        for (int round = 0; round < 40_000; round++) {
            int end = 1_800_000_000 - round % 8 * 200_000_000;
            hashes[0] = hashes[0] * 31 + rising(end);
            hashes[1] = hashes[1] * 31 + falling(-end);
            hashes[2] = hashes[2] * 31 + widened(end, 270_000_000 - round % 2 * 130_000_000);
            intoCell(cell, end);
        }
        System.out.println(java.util.Arrays.toString(hashes) + " " + cell[0]);
    }
}
