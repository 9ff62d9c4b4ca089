import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/** Library methods that level 4 replaces by the VM's kernels. Bad arguments come only once the code is hot. */
public class Kernels {
    static final Random RANDOM = new Random(7);
    static final Class<?>[] CLASSES = {
        int.class, void.class, int[].class, Runnable.class, Thread.State.class, Thread.State[][].class, String.class,
        Hidden.class, Hidden[].class, ((Runnable) () -> {}).getClass(),
    };
    static final double[] ODD = {0.0, -0.0, Double.NaN, 1 / 0.0, -1 / 0.0, 1, -1, 1e-310, 1e300, Math.PI / 2};
    static boolean isLate;

    private static class Hidden {}

    interface Work {
        long run() throws Exception;
    }

    static int position(int length) {
        return isLate ? RANDOM.nextInt(length + 5) - 2 : RANDOM.nextInt(length + 1);
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        int seed = RANDOM.nextInt();
        for (int i = 0; i < length; i++) bytes[i] = (byte) (seed * (i + 1) >> 11);
        return bytes;
    }

    /** Few letters, so that searches and comparisons find partial matches. */
    static char[] letters(int length) {
        char[] letters = new char[length];
        for (int i = 0; i < length; i++) letters[i] = (char) ('a' + RANDOM.nextInt(2));
        if (length > 0) letters[RANDOM.nextInt(length)] = "ab\u00e9\u20ac".charAt(RANDOM.nextInt(4));
        return letters;
    }

    static long fills() {
        int length = RANDOM.nextInt(40), to = position(length), from = position(Math.max(to, 0));
        long value = RANDOM.nextLong();
        boolean[] z = new boolean[length];
        byte[] b = new byte[length];
        char[] c = new char[length];
        short[] s = new short[length];
        int[] i = isLate && length == 0 ? null : new int[length];
        long[] j = new long[length];
        Arrays.fill(z, true);
        Arrays.fill(b, (byte) ~value);
        Arrays.fill(c, (char) ~value);
        Arrays.fill(s, (short) ~value);
        Arrays.fill(i, (int) ~value);
        Arrays.fill(j, ~value);
        Arrays.fill(z, from, to, false);
        Arrays.fill(b, from, to, (byte) value);
        Arrays.fill(c, from, to, (char) value);
        Arrays.fill(s, from, to, (short) value);
        Arrays.fill(i, from, to, (int) value);
        Arrays.fill(j, from, to, value);
        return Arrays.deepHashCode(new Object[] {z, b, c, s, i, j});
    }

    static long mismatches() {
        int length = 1 + RANDOM.nextInt(70), from = position(length);
        byte[] a = bytes(length), b = a.clone();
        b[RANDOM.nextInt(length)] ^= RANDOM.nextInt(3);
        long[] c = new long[length], d = new long[length];
        d[RANDOM.nextInt(length)] = (long) RANDOM.nextInt(2) << RANDOM.nextInt(64);
        float[] e = new float[length], f = new float[length];
        e[length / 2] = Float.NaN;
        f[length / 2] = Float.intBitsToFloat(0x7fc00001);
        return Arrays.mismatch(a, from, length, b, from, length) + 100 * Arrays.mismatch(c, d)
                + 10_000 * Arrays.compare(a, b) + 1_000_000 * Arrays.mismatch(e, f);
    }

    static long hashes() {
        int length = RANDOM.nextInt(70);
        short[] shorts = new short[length];
        int[] ints = new int[length];
        for (int i = 0; i < length; i++) shorts[i] = (short) (ints[i] = RANDOM.nextInt());
        char[] letters = letters(length);
        return Arrays.hashCode(shorts) + 3L * Arrays.hashCode(isLate ? null : ints) + 5L * Arrays.hashCode(letters)
                + 7L * Arrays.hashCode(bytes(length)) + 11L * new String(letters).hashCode();
    }

    static long overlaps() {
        Integer[] boxes = new Integer[24];
        Arrays.setAll(boxes, i -> i);
        System.arraycopy(boxes, position(6), boxes, position(6), position(18));
        return Arrays.hashCode(boxes);
    }

    static long copies() {
        Object[] arrays = {bytes(9), letters(9), new String[] {"a", "b", null}, new Object[] {"c", 1, "d"}};
        int kind = RANDOM.nextInt(4);
        System.arraycopy(arrays[kind], position(1), arrays[isLate ? RANDOM.nextInt(4) : kind], position(1), position(2));
        return Arrays.deepHashCode(arrays);
    }

    static long strings() {
        char[] letters = letters(RANDOM.nextInt(50)), copy = new char[50];
        String text = new String(letters), other = new String(letters(RANDOM.nextInt(5)));
        int from = RANDOM.nextInt(60) - 5;
        text.getChars(position(letters.length), letters.length, copy, 0);
        String wide = new StringBuilder("\u20ac").append(text).toString();
        long hash = text.compareTo(other) + 7L * text.compareTo(text + other) + 100L * text.indexOf(other, from);
        hash = hash * 31 + text.indexOf('\u00e9', from) + 64 * text.indexOf('b') + 4096 * text.indexOf(0x161);
        hash = hash * 31 + Arrays.hashCode(copy) + wide.hashCode() + wide.substring(1).compareTo(text);
        byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
        hash = hash * 31 + Arrays.hashCode(encoded) + new String(encoded, StandardCharsets.UTF_8).hashCode();
        return hash * 31 + StandardCharsets.UTF_8.encode(java.nio.CharBuffer.wrap(letters)).hashCode();
    }

    static long classes() {
        Class<?> type = CLASSES[RANDOM.nextInt(CLASSES.length)];
        boolean[] answers = {type.isArray(), type.isInterface(), type.isPrimitive(), type.isHidden()};
        return Arrays.hashCode(answers) * 4096L + type.getModifiers() + Hidden.class.getModifiers()
                + String.valueOf(type.getSuperclass()).hashCode();
    }

    static long functions() {
        double x = RANDOM.nextInt(4) == 0 ? ODD[RANDOM.nextInt(ODD.length)] : RANDOM.nextGaussian() * 3;
        return Arrays.hashCode(new double[] {
            StrictMath.sin(x), StrictMath.cos(x), StrictMath.tan(x), StrictMath.asin(x), StrictMath.acos(x),
            StrictMath.atan(x), StrictMath.atan2(x, 1 - x), StrictMath.log(x), StrictMath.log10(x), StrictMath.log1p(x),
            StrictMath.expm1(x), StrictMath.sinh(x), StrictMath.cosh(x), StrictMath.tanh(x),
        });
    }

    static long checksum(Checksum sum) {
        byte[] bytes = bytes(RANDOM.nextInt(100));
        int from = position(bytes.length);
        sum.update(bytes, from, bytes.length - from);
        sum.update(from);
        return sum.getValue();
    }

    static long digest(MessageDigest digest) {
        digest.update(bytes(RANDOM.nextInt(9)));
        return Arrays.hashCode(digest.digest(bytes(RANDOM.nextInt(200))));
    }

    static long products() {
        BigInteger a = new BigInteger(1 + RANDOM.nextInt(900), RANDOM), b = new BigInteger(1 + RANDOM.nextInt(300), RANDOM);
        BigInteger ones = BigInteger.ONE.shiftLeft(RANDOM.nextInt(800)).subtract(BigInteger.ONE);
        return a.multiply(b).hashCode() + 3L * a.multiply(a).hashCode() + 5L * ones.multiply(ones).multiply(b).hashCode();
    }

    static long powers() {
        BigInteger modulus = new BigInteger(2 + RANDOM.nextInt(300), RANDOM).setBit(0).setBit(1);
        return new BigInteger(200, RANDOM).modPow(BigInteger.valueOf(RANDOM.nextInt(4000)), modulus).hashCode();
    }

    static void repeat(String name, Work work) {
        long hash = 0;
        for (int round = 0; round < 9000; round++) {
            isLate = round >= 8500;
            try {
                hash = hash * 31 + work.run();
            } catch (Exception e) {
                hash = hash * 31 + e.toString().hashCode();
            }
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) throws Exception {
        repeat("fills", Kernels::fills);
        repeat("mismatches", Kernels::mismatches);
        repeat("hashes", Kernels::hashes);
        repeat("overlaps", Kernels::overlaps);
        repeat("copies", Kernels::copies);
        repeat("strings", Kernels::strings);
        repeat("classes", Kernels::classes);
        repeat("functions", Kernels::functions);
        for (Checksum sum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
            repeat(sum.getClass().getName(), () -> checksum(sum));
        }
        for (String name : new String[] {"MD5", "SHA-1", "SHA-256", "SHA-512"}) {
            MessageDigest digest = MessageDigest.getInstance(name);
            repeat(name, () -> digest(digest));
        }
        repeat("products", Kernels::products);
        repeat("powers", Kernels::powers);
    }
}
