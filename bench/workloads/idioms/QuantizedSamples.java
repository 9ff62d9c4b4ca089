/** Floats scaled by their maximum and cast to ints. */
public class QuantizedSamples {
    static int rounds = 2000;
    static float[] samples = new float[4096];
    static int[] levels = new int[samples.length];

    static {
        java.util.Random random = new java.util.Random(1);
        for (int i = 0; i < samples.length; i++) {
            samples[i] = random.nextFloat() - 0.5f;
        }
    }

    static long pass() {
        float peak = 0;
        for (float sample : samples) {
            peak = Math.max(peak, Math.abs(sample));
        }
        float scale = 32767 / peak;
        for (int i = 0; i < samples.length; i++) {
            levels[i] = (int) (samples[i] * scale);
        }
        return java.util.Arrays.hashCode(levels);
    }

    public static long run() {
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            checksum = checksum * 31 + pass();
        }
        return checksum;
    }
}
