/** Finds the separators in lines of about a hundred letters. */
public class LineFields {
    static int rounds = 2000;
    static String[] lines = new String[100];

    static {
        java.util.Arrays.setAll(lines, i -> ("key" + i * 7919 + "=some value; ").repeat(3 + i % 4) + "end");
    }

    static long pass() {
        long sum = 0;
        for (String line : lines) {
            for (int at = line.indexOf('='); at >= 0; at = line.indexOf('=', at + 1)) {
                sum += line.indexOf("; ", at) - at;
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
