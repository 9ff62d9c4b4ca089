import java.lang.reflect.Array;

/** Makes 3 by 3 matrices, and arrays of a class that is not constant. */
public class SmallMatrices {
    static int rounds = 1000;
    static Class<?>[] components = {String.class, Integer.class, Object.class};
    static double[][] last;
    static Object[] lastRow;

    static long pass() {
        long sum = 0;
        for (int i = 0; i < 300; i++) {
            last = new double[3][3];
            last[i % 3][1] = i;
            lastRow = (Object[]) Array.newInstance(components[i % 3], i & 3);
            sum += (long) last[1][1] + lastRow.length;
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
