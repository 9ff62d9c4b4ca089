/** Interns short names, as a parser does. */
public class InternedNames {
    static int rounds = 100;
    static char[] text = "alphabetagammadeltaepsilonzetaetathetaiotakappa".toCharArray();

    static long pass() {
        long sum = 0;
        for (int i = 0; i < 500; i++) {
            sum = sum * 31 + new String(text, i % 37, 3 + i % 7).intern().hashCode();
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
