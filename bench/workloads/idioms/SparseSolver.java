import java.util.Arrays;
import java.util.Random;

/** Products of a sparse matrix in compressed rows with a vector, where the rows hold five elements each. */
public class SparseSolver {
    static int size = 1000;
    static int perRow = 5;
    static double[] x = new Random(1).doubles(size).toArray();
    static double[] values = new Random(2).doubles(size * perRow).toArray();
    static int[] columns = new int[size * perRow];
    static int[] rows = new int[size + 1];

    static {
        for (int row = 0; row < size; row++) {
            rows[row + 1] = rows[row] + perRow;
            for (int i = 0; i < perRow; i++) {
                columns[rows[row] + i] = i * Math.max(1, row / perRow);
            }
        }
    }

    static void multiply(double[] y, double[] values, int[] rows, int[] columns, double[] x, int times) {
        for (int time = 0; time < times; time++) {
            for (int row = 0; row < rows.length - 1; row++) {
                double sum = 0;
                int end = rows[row + 1];
                for (int i = rows[row]; i < end; i++) {
                    sum += x[columns[i]] * values[i];
                }
                y[row] = sum;
            }
        }
    }

    public static long run() {
        double[] y = new double[size];
        multiply(y, values, rows, columns, x, 2000);
        return Arrays.hashCode(y);
    }
}
