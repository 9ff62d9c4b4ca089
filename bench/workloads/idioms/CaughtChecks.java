/** Reads beyond a grid's edge and through its holes, caught by handlers that ignore the exception. */
public class CaughtChecks {
    static int rounds = 600;
    static int[][] grid = new int[40][];

    static {
        java.util.Random random = new java.util.Random(5);
        for (int row = 0; row < grid.length; row++) {
            grid[row] = row % 9 == 4 ? null : random.ints(30 + row % 10, 0, 50).toArray();
        }
    }

    static int cell(int row, int column) {
        try {
            return 1000 / grid[row][column];
        } catch (ArrayIndexOutOfBoundsException | NullPointerException | ArithmeticException e) {
            return -1;
        }
    }

    static long pass() {
        long sum = 0;
        for (int row = -2; row < 42; row++) {
            for (int column = -2; column < 42; column++) {
                sum += cell(row, column);
            }
        }
        return sum;
    }

    public static long run() {
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            checksum = checksum * 31 + pass();
        }
        return checksum;
    }
}
