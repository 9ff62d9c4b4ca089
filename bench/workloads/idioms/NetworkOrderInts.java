import java.nio.ByteBuffer;

/** Big-endian ints put one by one into a heap buffer, and in bulk into a direct one. */
public class NetworkOrderInts {
    static int rounds = 8000;
    static int[] values = new java.util.Random(1).ints(1000).toArray();
    static ByteBuffer heap = ByteBuffer.allocate(4000);
    static ByteBuffer direct = ByteBuffer.allocateDirect(4000);

    static long pass() {
        for (int i = 0; i < values.length; i++) {
            heap.putInt(4 * i, values[i]);
        }
        direct.asIntBuffer().put(values);
        return heap.getLong(101) + direct.getLong(3003);
    }

    public static long run() {
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            checksum = checksum * 31 + pass();
        }
        return checksum;
    }
}
