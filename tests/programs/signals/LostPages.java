// A mapped file shrinks under code that has got hot. Each access gives an error, there or at a later call.
import java.io.*;
import java.lang.invoke.*;
import java.nio.*;
import java.nio.channels.FileChannel;
import java.util.*;

public class LostPages {
    static final int SIZE = 1 << 16;
    static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
    static final int[] TABLE = new int[256];
    static long sink;

    public static void main(String[] args) throws Exception {
        File file = File.createTempFile("mapping", null);
        try (RandomAccessFile open = new RandomAccessFile(file, "rw")) {
            file.delete();
            ByteBuffer buffer = open.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            ByteBuffer twin = buffer.slice(8192, 64), other = buffer.slice(16384, 64);
            Map<String, Runnable> accesses = new LinkedHashMap<>();
            accesses.put("get", () -> sink += TABLE[buffer.get(8192) & 255]);
            accesses.put("put", () -> buffer.putLong(8192, 0));
            accesses.put("double", () -> sink += buffer.getDouble(8193));
            accesses.put("atomic add", () -> sink += (long) LONGS.getAndAdd(buffer, 8192, 0L));
            accesses.put("compare and set", () -> LONGS.compareAndSet(buffer, 8192, 0L, 0L));
            accesses.put("copy", () -> buffer.get(8192, new byte[512]));
            accesses.put("short copy", () -> buffer.get(8192, new byte[40]));
            accesses.put("short copy into", () -> buffer.put(8192, new byte[12]));
            accesses.put("swapping copy", () -> buffer.asIntBuffer().put(2048, new int[128]));
            accesses.put("mismatch", () -> sink += twin.mismatch(other));
            accesses.put("checksum", () -> new java.util.zip.CRC32C().update(buffer.slice(8192, 512)));
            accesses.put(
                    "fill",
                    () -> {
                        for (int i = 8192; i < 8192 + 256; i++) buffer.put(i, (byte) 0);
                    });
            accesses.put(
                    "spin",
                    () -> {
                        for (int i = 8192; buffer.get(i) == 0; i = i < 8292 ? i + 1 : 8192) {}
                    });
            for (var access : accesses.entrySet()) {
                open.setLength(SIZE);
                if (access.getKey().equals("spin")) buffer.put(8292, (byte) 1);
                for (int i = 0; i < 20_000; i++) access.getValue().run();
                open.setLength(0);
                System.out.println(access.getKey() + ": " + outcome(access.getValue()));
            }
        }
    }

    static String outcome(Runnable access) {
        try {
            access.run();
            Thread.yield();
            return "no error";
        } catch (InternalError e) {
            return "InternalError";
        }
    }
}
