/** Searching and comparing strings that are not Latin-1. */
public class WideStrings {
    static int rounds = 1312;
    static String[] lines = new String[50];

    static {
        java.util.Random random = new java.util.Random(10);
        StringBuilder common = new StringBuilder();
        for (int i = 0; i < 200; i++) {
            common.append((char) (i % 7 == 6 ? ' ' : 0x430 + random.nextInt(32)));
        }
        for (int i = 0; i < lines.length; i++) {
            lines[i] = common + "\u2014id=" + random.nextInt(1000) + ";\u043a\u043e\u043d\u0435\u0446";
        }
    }

    static long pass() {
        long sum = 0;
        for (int i = 1; i < lines.length; i++) {
            String line = lines[i];
            sum = sum * 31 + line.indexOf(';') + line.indexOf("id=");
            sum += line.indexOf("\u043a\u043e\u043d\u0435\u0446") + line.compareTo(lines[i - 1]);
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
