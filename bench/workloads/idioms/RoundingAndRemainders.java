/** Math.round, floorMod, signum, copySign and casts from double. */
public class RoundingAndRemainders {
    static int rounds = 534;
    static double[] xs = new java.util.Random(7).doubles(1000, -5000, 5000).toArray();

    static long pass() {
        long sum = 0;
        for (double x : xs) {
            sum += Math.round(x) + Math.floorMod((int) x, 360) + Math.floorDiv((long) x, 60L);
            sum += (long) (Math.signum(x) * Math.copySign(3.5, -x)) + (long) (x % 360.0);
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
