/** Loops that only count, and one whose counter is a field. */
public class CountingLoops {
    static int rounds = 5000;
    static CountingLoops reader = new CountingLoops();

    byte[] bytes = "A reader keeps its position in a field. ".repeat(200).getBytes();
    int position;

    static long cells(int rows, int columns) {
        long total = 0;
        for (int row = 0; row < rows; row++) {
            for (int column = 0; column < columns; column++) {
                total += 3;
            }
        }
        return total;
    }

    int sum() {
        int sum = 0;
        position = 0;
        while (position < bytes.length) {
            sum += bytes[position++];
        }
        return sum;
    }

    static long pass() {
        int sum = reader.sum();
        return sum + cells(20, sum);
    }

    public static long run() {
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            checksum = checksum * 31 + pass();
        }
        return checksum;
    }
}
