import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Copies and conversions of each length around that of one masked move, with the elements beside them watched. */
public class ShortMoves {
    static final int SIZE = 80;

    static int copies(int from, int to, int count) {
        byte[] bytes = new byte[SIZE];
        char[] chars = new char[SIZE];
        float[] floats = new float[SIZE];
        long[] longs = new long[SIZE];
        for (int i = 0; i < SIZE; i++) {
            bytes[i] = (byte) (i + 100);
            chars[i] = (char) (i * 771 + 1);
            floats[i] = i + 0.5f;
            longs[i] = (i + 1L) * 0x0101_0103_0101_0107L;
        }
        System.arraycopy(bytes, from, bytes, to, count);
        System.arraycopy(chars, from, chars, to, count);
        System.arraycopy(floats, from, floats, to, count);
        System.arraycopy(longs, from, longs, to, count);
        return Arrays.hashCode(bytes) + Arrays.hashCode(chars) + Arrays.hashCode(floats) + Arrays.hashCode(longs);
    }

    static int conversions(char[] letters, int from, int to, int count) {
        String text = new String(letters, from, count);
        char[] copy = new char[SIZE];
        Arrays.fill(copy, '\u2014');
        text.getChars(0, count, copy, to);
        byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
        int hash = Arrays.hashCode(copy) + Arrays.hashCode(encoded) + new String(encoded, StandardCharsets.UTF_8).hashCode();
        return 31 * hash + StandardCharsets.US_ASCII.encode(CharBuffer.wrap(letters, from, count)).hashCode();
    }

    public static void main(String[] args) {
        for (char odd : "z\u007f\u0080\u00ff\u0100\u8041".toCharArray()) {
            long hash = 0;
            for (int count = 0; count <= 40; count++) {
                for (int from : new int[] {0, 1, 7, SIZE - count}) {
                    for (int place = Math.max(0, from - 1); place <= Math.min(SIZE - 1, from + count); place++) {
                        char[] letters = "abcdefgh".repeat(SIZE / 8).toCharArray();
                        letters[place] = odd;
                        int to = Math.min(place, SIZE - count);
                        hash = 31 * hash + copies(from, to, count) + conversions(letters, from, to, count);
                    }
                }
            }
            System.out.println(hash);
        }
    }
}
