import java.util.Random;

/** Searches in strings of 4 to 27 letters, such as keys and headers. */
public class ShortSearches {
    static int rounds = 5000;
    static String[] keys = new String[200];

    static {
        Random random = new Random(1);
        for (int i = 0; i < keys.length; i++) {
            char[] letters = new char[4 + i % 24];
            for (int j = 0; j < letters.length; j++) {
                letters[j] = "abcdefghij.=".charAt(random.nextInt(12));
            }
            keys[i] = new String(letters);
        }
    }

    static long pass() {
        long sum = 0;
        for (String key : keys) {
            sum += key.indexOf('=') + key.indexOf("ab") + (key.contains("hij") ? 1 : 0) + key.indexOf('.', 2);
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
