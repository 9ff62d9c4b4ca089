// flags: --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.util.zip=ALL-UNNAMED --add-opens=java.base/java.math=ALL-UNNAMED --add-opens=java.base/sun.nio.cs=ALL-UNNAMED --add-opens=java.base/com.sun.crypto.provider=ALL-UNNAMED
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.SplittableRandom;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Seeded trials of the kernels, of which it prints a hash of all results, exceptions and arrays. Private methods are called
 * directly, so they also meet the bad arguments and overlaps that their callers keep from them.
 */
public class KernelTrials {
    static final int ROUNDS = 1200;
    static SplittableRandom random;
    static long hash;
    /** Bad arguments come last, so that compiled code meets them. */
    static boolean isLate;

    interface Trial {
        void run() throws Throwable;
    }

    static void repeat(String name, Trial trial) {
        random = new SplittableRandom(name.hashCode());
        hash = 0;
        int completed = 0;
        for (int round = 0; round < ROUNDS; round++) {
            isLate = round >= ROUNDS * 2 / 3;
            try {
                trial.run();
                completed++;
            } catch (Throwable thrown) {
                see(thrown.getClass().getName());
            }
        }
        if (completed < ROUNDS / 2) throw new AssertionError(name + " mostly throws");
        System.out.println(name + " " + completed + " " + hash);
    }

    static void see(Object... values) {
        hash = hash * 1_000_003 + Arrays.deepHashCode(values);
    }

    static MethodHandle find(String holder, String name, Class<?>... parameters) {
        try {
            Method method = Class.forName(holder).getDeclaredMethod(name, parameters);
            method.setAccessible(true);
            return MethodHandles.lookup().unreflect(method);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** What the method has done to its arguments counts even if it throws. */
    static void call(MethodHandle method, Object... arguments) throws Throwable {
        try {
            see(method.invokeWithArguments(arguments));
        } finally {
            for (Object argument : arguments) if (argument != null && argument.getClass().isArray()) see(argument);
        }
    }

    /** Mostly short, and at times past each width at which a kernel changes its ways. */
    static int length() {
        return random.nextInt(new int[] {4, 20, 20, 70, 300, 1500}[random.nextInt(random.nextInt(4) == 0 ? 6 : 5)]);
    }

    /** From 0 to the bound, until it is late. */
    static int upTo(int bound) {
        if (!isLate || random.nextInt(6) > 0) return random.nextInt(Math.max(bound, 0) + 1);
        return new int[] {-1, bound + 1, bound + 17, Integer.MIN_VALUE}[random.nextInt(4)];
    }

    static <T> T orNull(T value) {
        return isLate && random.nextInt(25) == 0 ? null : value;
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    static int[] ints(int length) {
        int[] ints = new int[length];
        for (int i = 0; i < length; i++) ints[i] = random.nextInt();
        return ints;
    }

    /** Two letters, so that there are partial matches, and up to two of the others anywhere. */
    static char[] letters(int length, String others) {
        char[] letters = new char[length];
        long bits = random.nextLong() & random.nextLong();
        for (int i = 0; i < length; i++) letters[i] = (char) ('a' + (bits >> i & 1));
        for (int count = random.nextInt(3); count > 0 && length > 0; count--) {
            letters[random.nextInt(length)] = others.charAt(random.nextInt(others.length()));
        }
        return letters;
    }

    static final String LATIN = "c\0\u007f\u0080\u00ff", WIDE = LATIN + "\u0100\u0161\u6100\u8000\uffff";

    static String text(int length) {
        return new String(letters(length, random.nextBoolean() ? LATIN : WIDE));
    }

    static byte[] asString(char[] chars) {
        byte[] bytes = new byte[2 * chars.length];
        ByteBuffer.wrap(bytes).order(java.nio.ByteOrder.nativeOrder()).asCharBuffer().put(chars);
        return bytes;
    }

    static void searches() {
        String text = text(length());
        int start = random.nextInt(text.length() + 1), from = random.nextInt(text.length() + 4) - 2;
        String word = random.nextBoolean() ? text(random.nextInt(6)) : text.substring(start, Math.min(text.length(), start + length()));
        char letter = WIDE.charAt(random.nextInt(WIDE.length()));
        see(text.indexOf(word), text.indexOf(word, from), text.indexOf(letter), text.indexOf(letter, from), text.indexOf('b', from));
        // What lies beyond a builder's length must not be found.
        StringBuilder builder = new StringBuilder(text);
        builder.setLength(start);
        see(builder.indexOf(word), builder.indexOf(word, from));
    }

    static void comparisons() {
        String common = text(length()), a = common + text(random.nextInt(10)), b = common + text(random.nextInt(10));
        see(a.compareTo(b), b.compareTo(a), a.compareTo(common), a.equals(b), a.compareTo(text(length())));
        char[] left = a.toCharArray(), right = left.clone();
        if (right.length > 0) right[random.nextInt(right.length)] ^= random.nextInt(2) << random.nextInt(16);
        see(Arrays.equals(orNull(left), orNull(right)), Arrays.equals(orNull(asString(left)), orNull(asString(right))));
        see(a.equals(new String(right)), Arrays.equals(left, b.toCharArray()));
        int from = upTo(left.length);
        see(Arrays.mismatch(left, from, left.length, right, from, left.length));
    }

    static final Class<?> B = byte[].class, C = char[].class, I = int.class, Z = boolean.class, INTS = int[].class;
    static final MethodHandle[] FROM_CHARS = {
        find("java.lang.StringCoding", "implEncodeAsciiArray", C, I, B, I, I),
        find("sun.nio.cs.ISO_8859_1$Encoder", "implEncodeISOArray", C, I, B, I, I),
    };
    static final MethodHandle ENCODE_STRING = find("java.lang.StringCoding", "implEncodeISOArray", B, I, B, I, I);
    static final MethodHandle HAS_NEGATIVES = find("java.lang.StringCoding", "hasNegatives", B, I, I);
    static final MethodHandle INFLATE = find("java.lang.StringLatin1", "inflate", B, I, C, I, I);
    static final MethodHandle INFLATE_STRING = find("java.lang.StringLatin1", "inflate", B, I, B, I, I);
    static final MethodHandle GET_CHARS = find("java.lang.StringUTF16", "getChars", B, I, I, C, I);

    static void conversions() throws Throwable {
        int length = length(), from = upTo(length / 4), to = upTo(3), count = upTo(length - Math.max(from, 0));
        char[] chars = letters(length, WIDE);
        byte[] latin = new String(chars).getBytes("ISO-8859-1"), string = asString(chars);
        see(latin, new String(chars).getBytes("UTF-8"), new String(chars, 0, length / 2), new String(chars).substring(length / 2));
        switch (random.nextInt(6)) {
            case 0 -> call(FROM_CHARS[random.nextInt(2)], orNull(chars), from, orNull(bytes(length + 3)), to, count);
            // Its bytecode reads chars unchecked, so those must be there.
            case 1 -> call(ENCODE_STRING, string, 0, isLate ? string : bytes(length + 3), to, length);
            case 2 -> call(HAS_NEGATIVES, orNull(latin), from, count);
            case 3 -> call(INFLATE, orNull(latin), from, orNull(new char[length + 3]), to, count);
            case 4 -> call(INFLATE_STRING, string, from, random.nextBoolean() ? string : bytes(2 * length + 6), to, count);
            default -> call(GET_CHARS, string, from, upTo(length), orNull(new char[length + 3]), to);
        }
    }

    static final MethodHandle ENCODE_BLOCK = find("java.util.Base64$Encoder", "encodeBlock", B, I, I, B, I, Z);
    static final MethodHandle DECODE_BLOCK = find("java.util.Base64$Decoder", "decodeBlock", B, I, I, B, I, Z, Z);

    static void base64() throws Throwable {
        int kind = random.nextInt(3);
        var encoder = new Base64.Encoder[] {Base64.getEncoder(), Base64.getUrlEncoder(), Base64.getMimeEncoder()}[kind];
        var decoder = new Base64.Decoder[] {Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()}[kind];
        byte[] data = bytes(length()), text = encoder.encode(data), room = bytes(text.length + 9);
        see(text, decoder.decode(text));
        if (text.length > 0 && random.nextBoolean()) text[random.nextInt(text.length)] = (byte) random.nextInt();
        call(DECODE_BLOCK, decoder, text, upTo(text.length / 8), text.length, random.nextInt(9) == 0 ? text : room, 0, kind == 1, kind == 2);
        int start = upTo(data.length / 8), end = isLate ? upTo(data.length) : start + (data.length - start) / 3 * 3;
        call(ENCODE_BLOCK, encoder, orNull(data), start, end, isLate && random.nextBoolean() ? data : room, upTo(4), kind == 1);
        if (isLate) see(decoder.decode(text));
    }

    static void fills() {
        Object[] array = random.nextBoolean() ? new String[length()] : new Object[length()];
        Object value = isLate && random.nextInt(4) == 0 ? (Object) 7 : random.nextInt(4) == 0 ? null : text(3);
        int end = upTo(array.length);
        short[] shorts = new short[array.length];
        try {
            Arrays.fill(orNull(array), "first");
            Arrays.fill(array, upTo(end), end, value);
            Arrays.fill(shorts, upTo(end), end, (short) random.nextInt());
        } finally {
            see(array, shorts);
        }
    }

    static final double[] ODD = {0.0, -0.0, Double.NaN, 1 / 0.0, -1 / 0.0, Double.MIN_VALUE, -Double.MIN_VALUE, -1};

    static void sorts() {
        int length = length() / 4, end = upTo(length), start = upTo(end), spread = random.nextInt(32);
        int[] ints = ints(length);
        long[] longs = new long[length];
        float[] floats = new float[length];
        double[] doubles = new double[length];
        // With a wide spread, a slope leaves them nearly in order.
        int slope = random.nextInt(4) - 1;
        for (int i = 0; i < length; i++) {
            ints[i] = (ints[i] >> spread) + slope * i;
            longs[i] = (long) ints[i] << 32 | i;
            floats[i] = (float) (doubles[i] = random.nextInt(5) == 0 ? ODD[random.nextInt(ODD.length)] : ints[i] / 7.0);
        }
        Arrays.sort(longs);
        Arrays.sort(floats);
        Arrays.sort(ints, start, end);
        Arrays.sort(doubles, start, end);
        see(ints, longs, floats, doubles);
    }

    static final MethodHandle SHIFT_LEFT = find("java.math.BigInteger", "primitiveLeftShift", INTS, I, I);
    static final MethodHandle SHIFT_RIGHT = find("java.math.BigInteger", "primitiveRightShift", INTS, I, I);

    static void shifts() throws Throwable {
        BigInteger number = new BigInteger(bytes(1 + length()));
        see(number.shiftLeft(random.nextInt(100)), number.shiftRight(random.nextInt(100)));
        int[] ints = ints(1 + length() / 2);
        call(random.nextBoolean() ? SHIFT_LEFT : SHIFT_RIGHT, ints, upTo(ints.length), upTo(32));
    }

    /** Ints of all ones or all zeros make the longest borrows. */
    static BigInteger lumpy(int length) {
        ByteBuffer magnitude = ByteBuffer.allocate(4 * length);
        while (magnitude.hasRemaining()) magnitude.putInt(random.nextBoolean() ? random.nextInt() : -random.nextInt(2));
        return new BigInteger(1, magnitude.array());
    }

    static void quotients() {
        int length = 2 + random.nextInt(12);
        BigInteger dividend = lumpy(length + random.nextInt(12)), divisor = lumpy(length).setBit(32);
        see(dividend.divide(divisor), dividend.remainder(divisor));
    }

    static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(1500);

    static void checksums(Checksum sum) {
        byte[] bytes = bytes(length());
        sum.update(DIRECT.clear().put(bytes).flip().position(random.nextInt(bytes.length + 1)));
        int start = upTo(bytes.length);
        sum.update(orNull(bytes), start, upTo(bytes.length - start));
        see(sum.getValue());
    }

    static void digests(MessageDigest digest) {
        byte[] bytes = bytes(length() / 3);
        int start = upTo(bytes.length);
        digest.update(bytes, start, bytes.length - start);
        if (random.nextInt(4) == 0) see(digest.digest());
    }

    static final String PROVIDER = "com.sun.crypto.provider.";

    static Object make(String name, Object... arguments) throws ReflectiveOperationException {
        Constructor<?> constructor = Class.forName(PROVIDER + name).getDeclaredConstructors()[0];
        constructor.setAccessible(true);
        return constructor.newInstance(arguments);
    }

    /** Few keys, so that a thread's latest schedules are both found and replaced. */
    static byte[] key(int length) {
        byte[] key = new byte[length];
        key[random.nextBoolean() ? 0 : length - 1] = (byte) random.nextInt(3);
        return key;
    }

    /** A counter that soon carries into some higher byte, or out of all. */
    static byte[] counter(int length) {
        byte[] counter = bytes(length);
        Arrays.fill(counter, random.nextInt(length), length - 1, (byte) -1);
        return counter;
    }

    static Trial modes(String mode, String methodName, boolean decrypts) {
        MethodHandle init = find(PROVIDER + mode, "init", Z, String.class, B, B);
        MethodHandle method = find(PROVIDER + mode, methodName, B, I, I, B, I);
        return () -> {
            boolean isDes = isLate && random.nextInt(8) == 0;
            Object cipher = make(mode, make(isDes ? "DESCrypt" : "AESCrypt"));
            byte[] vector = mode.equals("ElectronicCodeBook") ? null : counter(isDes ? 8 : 16);
            init.invoke(cipher, decrypts, isDes ? "DES" : "AES", key(isDes ? 8 : 16 + 8 * random.nextInt(3)), vector);
            for (int part = 0; part < 2; part++) {
                int count = random.nextInt(50) == 0 ? 4200 : length();
                if (!mode.equals("CounterMode") && !(isLate && random.nextInt(9) == 0)) count &= -16;
                byte[] source = bytes(count + 40), target = random.nextInt(3) == 0 ? source : bytes(count + 40);
                int from = upTo(40), to = random.nextBoolean() ? from : upTo(40);
                call(method, cipher, orNull(source), from, count, orNull(target), to);
            }
        };
    }

    static final MethodHandle GHASH = find(PROVIDER + "GHASH", "processBlocks", B, I, I, long[].class, long[].class);

    static void ghash() throws Throwable {
        byte[] data = bytes(length() / 2 + 3);
        long[] state = random.longs(2).toArray(), key = isLate && random.nextInt(9) == 0 ? new long[1] : random.longs(2).toArray();
        call(GHASH, orNull(data), upTo(3), upTo((data.length - 3) / 16), state, key);
    }

    static Trial ciphers(String name) throws Exception {
        Cipher cipher = Cipher.getInstance(name);
        return () -> {
            int direction = name.contains("CFB") || name.contains("CBC") ? 1 + random.nextInt(2) : Cipher.ENCRYPT_MODE;
            SecretKeySpec key = new SecretKeySpec(key(32), name.startsWith("AES") ? "AES" : "ChaCha20");
            cipher.init(direction, key, switch (name) {
                case "AES/GCM/NoPadding" -> new GCMParameterSpec(128, bytes(12));
                case "ChaCha20" -> new ChaCha20ParameterSpec(bytes(12), random.nextBoolean() ? 1 : -random.nextInt(6));
                default -> new IvParameterSpec(counter(16));
            });
            byte[] data = bytes(length() / 4 & -16), room = Arrays.copyOf(data, data.length + 40);
            int split = random.nextInt(data.length + 1);
            see(cipher.update(data, 0, split), cipher.doFinal(room, split, data.length - split, room, random.nextInt(8)), room);
        };
    }

    static final MethodHandle INIT_AES = find(PROVIDER + "AESCrypt", "init", Z, String.class, B);
    static final MethodHandle[] BLOCKS = {
        find(PROVIDER + "AESCrypt", "encryptBlock", B, I, B, I), find(PROVIDER + "AESCrypt", "decryptBlock", B, I, B, I),
    };

    static void blocks() throws Throwable {
        Object aes = make("AESCrypt");
        int direction = random.nextInt(2);
        INIT_AES.invoke(aes, direction == 1, "AES", key(16 + 8 * random.nextInt(3)));
        byte[] source = bytes(24);
        call(BLOCKS[direction], aes, orNull(source), upTo(8), orNull(random.nextBoolean() ? source : bytes(24)), upTo(8));
    }

    static double number() {
        return switch (random.nextInt(6)) {
            case 0 -> ODD[random.nextInt(ODD.length)];
            case 1 -> Double.longBitsToDouble(random.nextLong());
            case 2 -> Math.nextAfter(random.nextInt(-20, 20) / 2.0, random.nextInt(-10, 10));
            case 3 -> random.nextInt(-20, 20) / 2.0;
            default -> Math.scalb(random.nextDouble(-1, 1), random.nextInt(66));
        };
    }

    static void arithmetic() {
        double a = number(), b = number(), c = number(), multiple = Math.nextAfter(b * random.nextInt(9), a);
        float x = (float) a, y = (float) b;
        see(a % b, x % y, multiple % b, (float) multiple % y, b * 3 % b, Math.fma(a, b, c), Math.fma(x, y, (float) c));
        see(Math.round(a), Math.round(x), Math.round(Math.nextDown(y)), Math.signum(a), Math.signum(x));
        // The sign of NaN is left open.
        if (b == b) see(Math.copySign(a, b), Math.copySign(x, y));
    }

    public static void main(String[] args) throws Exception {
        repeat("searches", KernelTrials::searches);
        repeat("comparisons", KernelTrials::comparisons);
        repeat("conversions", KernelTrials::conversions);
        repeat("base64", KernelTrials::base64);
        repeat("fills", KernelTrials::fills);
        repeat("sorts", KernelTrials::sorts);
        repeat("shifts", KernelTrials::shifts);
        repeat("quotients", KernelTrials::quotients);
        for (Checksum sum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
            repeat(sum.getClass().getName(), () -> checksums(sum));
        }
        for (String name : new String[] {"SHA3-224", "SHA3-512"}) {
            MessageDigest digest = MessageDigest.getInstance(name);
            repeat(name, () -> digests(digest));
        }
        repeat("blocks", KernelTrials::blocks);
        repeat("ECB encryption", modes("ElectronicCodeBook", "encrypt", false));
        repeat("ECB decryption", modes("ElectronicCodeBook", "decrypt", true));
        repeat("CBC encryption", modes("CipherBlockChaining", "encrypt", false));
        repeat("CBC decryption", modes("CipherBlockChaining", "decrypt", true));
        repeat("CTR", modes("CounterMode", "encrypt", false));
        repeat("GHASH", KernelTrials::ghash);
        for (String name : new String[] {"AES/GCM/NoPadding", "AES/CBC/NoPadding", "AES/CFB/NoPadding", "ChaCha20"}) {
            repeat(name, ciphers(name));
        }
        repeat("arithmetic", KernelTrials::arithmetic);

        // The library splits these for the kernel.
        int[] large = ints(150_000), parallel = large.clone();
        Arrays.sort(large);
        Arrays.parallelSort(parallel);
        System.out.println("large sorts " + Arrays.hashCode(large) + " " + Arrays.hashCode(parallel));
    }
}
