import java.util.Arrays;
import java.util.Random;

/** Conversions and running extremes meet each special number, in the vectors of a loop and in what is left after them. */
public class FloatLoops {
    static final double[] SPECIAL = {
        0.0, -0.0, 0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, -0.9,
        0x1p31, 0x1p31 - 0.5, 0x1p31 - 128, -0x1p31, -0x1p31 - 0.5, -0x1p31 - 1, 0x1p63, 0x1p63 - 1024, -0x1p63, -0x1p64,
    };

    static long digest(double[] doubles) {
        float[] floats = new float[doubles.length];
        int[] ints = new int[doubles.length];
        long[] longs = new long[doubles.length];
        for (int i = 0; i < doubles.length; i++) floats[i] = (float) doubles[i];
        for (int i = 0; i < doubles.length; i++) ints[i] = (int) doubles[i] * 31 + (int) floats[i];
        for (int i = 0; i < doubles.length; i++) longs[i] = (long) doubles[i] * 31 + (long) floats[i];
        double most = Double.NEGATIVE_INFINITY, least = Double.POSITIVE_INFINITY;
        for (double value : doubles) most = Math.max(most, value);
        for (double value : doubles) least = Math.min(value, least);
        float high = -0.0f, low = 0.0f;
        for (float value : floats) high = Math.max(value, high);
        for (float value : floats) low = Math.min(low, value);
        return Arrays.hashCode(ints) * 31L + Arrays.hashCode(longs) + Arrays.hashCode(new double[] {most, least, high, low});
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        long sum = 0;
        for (int round = 0; round < 20_000; round++) {
            double[] values = new double[random.nextInt(400)];
            double scale = random.nextInt(3) - 1;
            Arrays.setAll(values, i -> random.nextInt(50) * scale);
            for (int count = random.nextInt(4); count > 0 && values.length > 0; count--) {
                values[random.nextInt(values.length)] = SPECIAL[random.nextInt(SPECIAL.length)];
            }
            sum = sum * 31 + digest(values);
        }
        System.out.println(sum);
    }
}
