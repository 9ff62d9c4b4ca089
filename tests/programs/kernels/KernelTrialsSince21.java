// flags: --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.math=ALL-UNNAMED --add-opens=java.base/sun.nio.cs=ALL-UNNAMED --add-opens=java.base/com.sun.crypto.provider=ALL-UNNAMED --add-opens=java.base/sun.security.provider=ALL-UNNAMED --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED --add-opens=java.base/jdk.internal.util=ALL-UNNAMED
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import jdk.internal.misc.Unsafe;

/** Trials of the methods that JDK 17 lacks, or has with another contract. */
public class KernelTrialsSince21 extends KernelTrials {
    static final MethodHandle COUNT_POSITIVES = find("java.lang.StringCoding", "countPositives", B, I, I);
    static final MethodHandle COMPRESS = find("java.lang.StringUTF16", "compress", C, I, B, I, I);
    static final MethodHandle COMPRESS_STRING = find("java.lang.StringUTF16", "compress", B, I, B, I, I);

    static void texts() throws Throwable {
        int length = length(), from = upTo(length / 4), to = upTo(3), count = upTo(length - Math.max(from, 0));
        char[] chars = letters(length, WIDE);
        String text = new String(chars);
        byte[] latin = text.getBytes("ISO-8859-1");
        see(new String(latin, "UTF-8"), new String(latin, "US-ASCII"));
        switch (random.nextInt(5)) {
            case 0 -> call(COUNT_POSITIVES, orNull(latin), from, count);
            case 1 -> call(COMPRESS, orNull(chars), from, orNull(bytes(length + 3)), to, count);
            case 2 -> call(COMPRESS_STRING, orNull(asString(chars)), from, orNull(bytes(length + 3)), to, count);
            case 3 -> see(text.indexOf(WIDE.charAt(random.nextInt(WIDE.length())), from, from + count));
            default -> see(text.indexOf(text(random.nextInt(4)), from, from + count));
        }
    }

    static final MethodHandle HASH = find("jdk.internal.util.ArraysSupport", "vectorizedHashCode", Object.class, I, I, I, I);

    static void hashes() throws Throwable {
        int length = length(), from = upTo(length / 4), count = upTo(length - Math.max(from, 0)), choice = random.nextInt(5);
        short[] shorts = new short[length];
        for (int i = 0; i < length; i++) shorts[i] = (short) random.nextInt();
        Object array = new Object[] {bytes(length), letters(length, WIDE), bytes(length), shorts, ints(length)}[choice];
        int kind = isLate && random.nextInt(4) == 0 ? 6 + random.nextInt(6) : new int[] {4, 5, 8, 9, 10}[choice];
        call(HASH, orNull(array), from, count, random.nextInt(), kind);
        // Its bytecode reads these chars unchecked, so they must be there.
        call(HASH, asString(letters(length, WIDE)), length / 4, length / 2, 1, 5);
    }

    static long word() {
        return random.nextInt(8) == 0 ? random.nextInt(3) - 1 : random.nextLong() >> random.nextInt(64);
    }

    static void bits() {
        long a = word(), b = word();
        int x = (int) a, y = (int) b;
        see(Long.compress(a, b), Long.expand(a, b), Long.reverse(a), Math.unsignedMultiplyHigh(a, b));
        see(Integer.compress(x, y), Integer.expand(x, y), Integer.reverse(x));
    }

    static void halves() {
        short half = (short) random.nextInt();
        float exact = Float.float16ToFloat(half), tie = (exact + Float.float16ToFloat((short) (half + 1))) / 2;
        for (float number : new float[] {exact, tie, Math.nextUp(tie), Math.nextDown(tie), (float) number()}) {
            short narrowed = Float.floatToFloat16(number);
            // Which NaN it is, is left open.
            see(Float.float16ToFloat(narrowed), number == number ? narrowed + 1 : 0);
        }
    }

    /** These loops are vectorized. */
    static void rowsOfHalves() {
        float[] floats = new float[length()];
        short[] halves = new short[floats.length];
        for (int i = 0; i < floats.length; i++) floats[i] = Math.scalb(random.nextFloat(-1, 1), i % 48 - 28);
        for (int i = 0; i < floats.length; i++) halves[i] = Float.floatToFloat16(floats[i]);
        for (int i = 0; i < floats.length; i++) floats[i] = Float.float16ToFloat(halves[i]);
        see(halves, floats);
    }

    static Trial authentications() throws Exception {
        Cipher cipher = Cipher.getInstance("ChaCha20-Poly1305");
        return () -> {
            var key = new SecretKeySpec(bytes(32), "ChaCha20");
            var nonce = new IvParameterSpec(bytes(12));
            byte[] header = bytes(length()), data = bytes(length());
            // These make the most carries.
            if (random.nextBoolean()) Arrays.fill(header, (byte) -1);
            cipher.init(Cipher.ENCRYPT_MODE, key, nonce);
            int split = random.nextInt(header.length + 1);
            cipher.updateAAD(header, 0, split);
            cipher.updateAAD(header, split, header.length - split);
            byte[] sealed = cipher.doFinal(data);
            cipher.init(Cipher.DECRYPT_MODE, key, nonce);
            for (int time = 0; time < 2; time++) {
                cipher.updateAAD(header);
                see(sealed, cipher.doFinal(sealed));
                if (random.nextBoolean()) cipher.init(Cipher.DECRYPT_MODE, key, nonce);
            }
        };
    }

    static void memory() {
        byte[] bytes = bytes(length());
        int start = random.nextInt(bytes.length + 1), count = random.nextInt(bytes.length - start + 1);
        Unsafe.getUnsafe().setMemory(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET + start, count, (byte) random.nextInt());
        see(bytes);
    }

    public static void main(String[] args) throws Exception {
        repeat("texts", KernelTrialsSince21::texts);
        repeat("hashes", KernelTrialsSince21::hashes);
        repeat("bits", KernelTrialsSince21::bits);
        repeat("halves", KernelTrialsSince21::halves);
        repeat("rows of halves", KernelTrialsSince21::rowsOfHalves);
        repeat("authentications", authentications());
        repeat("memory", KernelTrialsSince21::memory);
        if (Runtime.version().feature() >= 25) {
            MethodHandle keccak = find("sun.security.provider.SHA3", "keccak", long[].class);
            repeat("keccak", () -> call(keccak, orNull(random.longs(isLate ? 24 + random.nextInt(3) : 25).toArray())));
        }
    }
}
