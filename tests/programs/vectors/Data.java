import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Random;
import jdk.incubator.vector.VectorSpecies;

/** The inputs and outputs of one call. Outside of the arrays a lane is a long: an integer, or the bits of a double. */
final class Data {
    static final double[] ODD_NUMBERS = {
        0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, Float.MIN_VALUE, Float.MAX_VALUE,
        0x1p31, -0x1p31, 0x1p31 - 1, 0x1p63, -0x1p63, 0x1p32 + 300, 1e300, 0.5, -1.5, 128, -129, 32768.5,
    };

    final Object a, b, c, result, echo;
    final boolean[] mask, resultMask, echoMask;
    final int[] indices;
    final byte[] bytes;
    final Object wrappedBytes;
    /** A small number other than 0, and an offset. */
    final int scalar, offset;
    final long bits;
    long number;
    boolean surprises, hasThrown;

    /** {@code isWild} allows zero divisors and accesses that are out of bounds. */
    Data(Case chosen, Random random, boolean isWild) {
        VectorSpecies<?> species = chosen.species();
        int lanes = species.length();
        a = lanes(chosen, random, true);
        b = lanes(chosen, random, isWild || chosen.operator() == null || !chosen.operator().name().equals("DIV"));
        c = lanes(chosen, random, true);
        mask = new boolean[lanes];
        int density = random.nextInt(6);
        for (int i = 0; i < lanes; i++) {
            mask[i] = random.nextInt(5) < density;
            if (random.nextInt(4) == 0 && (Case.isFloating(species) || get(a, i) != 0)) {
                set(b, i, get(a, i));
            }
        }
        indices = random.ints(lanes, 0, lanes).toArray();
        if (chosen.kind().name().startsWith("SELECT_FROM")) {
            int bound = chosen.kind() == Case.Kind.SELECT_FROM ? lanes : 2 * lanes;
            for (int i = 0; i < lanes; i++) {
                set(c, i, Model.ofInteger(species, random.nextInt(bound)));
            }
        }
        scalar = random.nextBoolean() ? 1 + random.nextInt(100) : -1 - random.nextInt(3);
        offset = isWild ? -1 : random.nextInt(lanes);
        bits = random.nextInt(5) == 0 ? -random.nextInt(2) : random.nextLong();
        bytes = new byte[species.vectorByteSize() + lanes];
        wrappedBytes = Newer.wrap(bytes);
        result = Array.newInstance(chosen.result().elementType(), chosen.result().length());
        resultMask = new boolean[lanes];
        echo = Array.newInstance(species.elementType(), lanes);
        echoMask = new boolean[lanes];
    }

    static Object lanes(Case chosen, Random random, boolean allowsZero) {
        VectorSpecies<?> species = chosen.species();
        Object array = Array.newInstance(species.elementType(), species.length());
        // The order of such a reduction is open, so each must be exact.
        boolean isExact = chosen.kind() == Case.Kind.REDUCE && chosen.operator().name().matches("ADD|MUL");
        long smallest = -1L << species.elementSize() - 1;
        for (int i = 0; i < species.length(); i++) {
            double odd = ODD_NUMBERS[random.nextInt(ODD_NUMBERS.length)];
            double number = isExact ? Math.scalb(random.nextInt(3) - 1.0, random.nextInt(3)) : random.nextInt(4) == 0 ? odd : random.nextGaussian() * 300;
            long integer = switch (random.nextInt(6)) {
                case 0 -> random.nextInt(3) - 1;
                case 1 -> smallest - random.nextInt(2);
                case 2 -> random.nextInt(140) - 70;
                default -> random.nextLong();
            };
            set(array, i, Case.isFloating(species) ? Double.doubleToLongBits(number) : integer);
            if (!allowsZero && get(array, i) == 0) {
                set(array, i, Model.ofInteger(species, -1));
            }
        }
        return array;
    }

    static long get(Object array, int index) {
        boolean isFloating = array instanceof float[] || array instanceof double[];
        return isFloating ? Double.doubleToLongBits(Array.getDouble(array, index)) : Array.getLong(array, index);
    }

    static void set(Object array, int index, long lane) {
        if (array instanceof byte[] bytes) bytes[index] = (byte) lane;
        else if (array instanceof short[] shorts) shorts[index] = (short) lane;
        else if (array instanceof int[] ints) ints[index] = (int) lane;
        else if (array instanceof long[] longs) longs[index] = lane;
        else if (array instanceof float[] floats) floats[index] = (float) Double.longBitsToDouble(lane);
        else ((double[]) array)[index] = Double.longBitsToDouble(lane);
    }

    static long[] all(Object array) {
        long[] lanes = new long[Array.getLength(array)];
        Arrays.setAll(lanes, index -> get(array, index));
        return lanes;
    }

    void clear() {
        for (Object array : new Object[] {result, echo, bytes}) {
            for (int i = 0; i < Array.getLength(array); i++) {
                set(array, i, 0);
            }
        }
        Arrays.fill(resultMask, false);
        Arrays.fill(echoMask, false);
        number = 0;
        hasThrown = false;
    }

    static String describe(long[] result, boolean[] mask, long number, long[] echo, boolean[] echoMask) {
        return Arrays.toString(result) + Arrays.toString(mask) + number + Arrays.toString(echo) + Arrays.toString(echoMask);
    }

    String outcome() {
        return hasThrown ? "thrown" : describe(all(result), resultMask, number, all(echo), echoMask);
    }

    @Override
    public String toString() {
        return Arrays.deepToString(new Object[] {a, b, c, mask, indices, scalar, offset, bits});
    }
}
