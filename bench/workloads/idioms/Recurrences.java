import java.util.Random;

/** Smoothing, back substitution and alignment scores. In each, an element needs the one that was written just before. */
public class Recurrences {
    static double[] signal = new Random(1).doubles(3000).toArray();
    static int[] genome = new Random(2).ints(3000, 0, 4).toArray();
    static int[] read = new Random(3).ints(600, 0, 4).toArray();

    static void smooth(double[] samples, double inertia) {
        for (int i = 1; i < samples.length; i++) {
            samples[i] = samples[i - 1] * inertia + samples[i] * (1 - inertia);
        }
    }

    static void substitute(double[] upper, double[] solution) {
        for (int i = solution.length - 2; i >= 0; i--) {
            solution[i] -= upper[i] * solution[i + 1];
        }
    }

    static int align() {
        int[] last = new int[genome.length + 1];
        int[] row = new int[genome.length + 1];
        for (int base : read) {
            for (int j = 1; j <= genome.length; j++) {
                int withGap = Math.max(row[j - 1] - 1, last[j] - 1);
                row[j] = Math.max(withGap, last[j - 1] + (genome[j - 1] == base ? 2 : -1));
            }
            int[] finished = row;
            row = last;
            last = finished;
        }
        return last[genome.length];
    }

    public static long run() {
        long checksum = align();
        for (int round = 0; round < 300; round++) {
            double[] samples = signal.clone();
            smooth(samples, 0.9);
            substitute(signal, samples);
            checksum = checksum * 31 + Double.doubleToLongBits(samples[round]);
        }
        return checksum;
    }
}
