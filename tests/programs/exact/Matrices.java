import java.lang.reflect.Array;
import java.util.Arrays;

/** Small arrays of arrays, which level 4 makes row by row, and arrays that it makes by their class or as copies. */
public class Matrices {
    static Object kept;

    static int make(int columns, boolean keeps) {
        int[][] pair = new int[2][columns];
        double[][] square = new double[2][2];
        String[][][] partial = new String[2][3][];
        long[][][] empty = new long[0][3][columns];
        byte[][][] cube = new byte[2][2][columns];
        square[1][0] = columns;
        if (columns > 0) pair[1][0] = cube[0][1][0] = 7;
        if (keeps) kept = new Object[] {pair, square, partial, empty, cube};
        return (int) (square[0][0] + square[1][0]) + Arrays.hashCode(pair[0]) + cube[1][1].length + empty.length;
    }

    static final Class<?>[] COMPONENTS = {String.class, int.class, int[].class, Matrices.class, void.class, null};

    static String reflect(int sort) {
        Thread.State[] states = Thread.State.values();
        states[1] = null;
        try {
            return Array.newInstance(COMPONENTS[sort], 1).getClass().getName() + Thread.State.values()[1] + states[sort];
        } catch (RuntimeException e) {
            return e.getClass().getName();
        }
    }

    public static void main(String[] args) {
        int sum = 0;
        for (int i = 0; i < 30_000; i++) sum = sum * 31 + make(i % 5, false);
        System.out.println(sum + make(2, true) + Arrays.deepToString((Object[]) kept));
        for (int i = 0; i < 30_000; i++) sum = sum * 31 + reflect(i % 3).hashCode();
        for (int i = 0; i < 2 * COMPONENTS.length; i++) System.out.println(sum + reflect(i / 2));
        try {
            make(-3, true);
        } catch (NegativeArraySizeException e) {
            System.out.println(e.getMessage());
        }
    }
}
