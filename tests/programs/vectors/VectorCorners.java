// flags: --add-modules=jdk.incubator.vector
import static jdk.incubator.vector.VectorOperators.*;

import java.util.Arrays;
import java.util.Random;
import java.util.function.IntFunction;
import jdk.incubator.vector.*;

/** What only the library's fallback defines, and may differ between releases. Hot code must do the same. */
public class VectorCorners {
    static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_512;
    static final VectorSpecies<Short> SHORTS = ShortVector.SPECIES_128;
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_256;
    static final VectorSpecies<Long> LONGS = LongVector.SPECIES_256;
    static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_256;
    static final VectorSpecies<Double> DOUBLES = DoubleVector.SPECIES_256;
    static final VectorMask<Integer> SOME = VectorMask.fromValues(INTS, true, false, false, true, true, false, true, false);
    static final FloatVector WEIGHTS = FloatVector.fromArray(FLOATS, new float[] {-0f, 0, 1e20f, 3, -1e20f, 0.1f, -7, 1e-3f}, 0);

    static final byte[] bytes = new byte[200];
    static final char[] chars = new char[200];
    static final boolean[] booleans = new boolean[200];
    static final int[] ints = new int[200];
    static final long[] longs = new long[200];
    static final float[] floats = new float[200];
    static final double[] doubles = new double[200];

    static IntVector ints(int at) {
        return IntVector.fromArray(INTS, ints, at);
    }

    static FloatVector floats(int at) {
        return FloatVector.fromArray(FLOATS, floats, at);
    }

    static DoubleVector doubles(int at) {
        return DoubleVector.fromArray(DOUBLES, doubles, at);
    }

    static void repeat(String name, IntFunction<Object> body) {
        int hash = 0;
        for (int round = 0; round < 1200; round++) {
            Object outcome;
            try {
                outcome = body.apply(round % 97);
            } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
                outcome = e.getClass().getName();
            }
            hash = hash * 31 + Arrays.deepHashCode(new Object[] {outcome});
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        Random random = new Random(5);
        random.nextBytes(bytes);
        for (int i = 0; i < ints.length; i++) {
            chars[i] = (char) random.nextInt();
            booleans[i] = random.nextBoolean();
            ints[i] = i % 11 == 0 ? random.nextInt() : random.nextInt(12) - 2;
            longs[i] = (long) ints[i] + ((long) random.nextInt(2) << 32);
            floats[i] = i % 41 == 0 ? Float.intBitsToFloat(0x7FC01234) : ints[i] * 1.1f;
            doubles[i] = i % 43 == 0 ? Double.longBitsToDouble(0xFFF8000000001234L) : longs[i] * 0.9;
        }
        repeat("order of a sum", at -> floats(at).mul(WEIGHTS).reduceLanes(ADD));
        repeat("order of a masked product", at -> floats(at).reduceLanes(MUL, SOME.cast(FLOATS)));
        repeat("sum of negative zeros", at -> FloatVector.broadcast(FLOATS, -0f * at).reduceLanes(ADD));
        repeat("bits of a NaN", at -> Float.floatToRawIntBits(floats(at).lane(3)) + Double.doubleToRawLongBits(doubles(at).lane(1)));
        repeat("shuffle of ints", at -> ints(at).toShuffle().toArray());
        repeat("shuffle of longs", at -> LongVector.fromArray(LONGS, longs, at).toShuffle().toArray());
        repeat("shuffle of bytes", at -> ByteVector.fromArray(BYTES, bytes, at).toShuffle().toArray());
        repeat("shuffle of doubles", at -> doubles(at).toShuffle().toVector().toArray());
        repeat("wrapped shuffle", at -> floats(at).rearrange(floats(at + 1).toShuffle().wrapIndexes()).toArray());
        repeat("valid lanes", at -> ints(at).toShuffle().cast(FLOATS).laneIsValid().toLong());
        repeat("iota", at -> VectorShuffle.iota(BYTES, at * 3 - 100, at % 5 - 2, false).toArray());
        repeat("bad indices", at -> ints(at).selectFrom(ints(at + 1)).toArray());
        repeat("bad indices of doubles", at -> doubles(at).selectFrom(doubles(at + 1)).toArray());
        repeat("bad masked indices", at -> ints(at + 9).rearrange(ints(at).toShuffle(), SOME).toArray());
        repeat("two sources", at -> floats(at).rearrange(ints(at).toShuffle().cast(FLOATS), WEIGHTS).toArray());
        repeat("upper part", at -> ints(at).convert(I2D, 1).toArray());
        repeat("lower part", at -> doubles(at).convert(D2S, -3).toArray());
        repeat("any part", at -> ByteVector.fromArray(BYTES, bytes, at).castShape(INTS, at % 9).toArray());
        repeat("zero extension", at -> ByteVector.fromArray(BYTES, bytes, at).convert(ZERO_EXTEND_B2I, 0).toArray());
        repeat("mask as vector", at -> floats(at).lt(2).toVector().toArray());
        repeat("lane of a mask", at -> ints(at).lt(3).laneIsSet(at % 90));
        repeat("first nonzero", at -> ints(at).min(1).max(0).or(1 - Integer.signum(at % 3)).withLane(7, 5).reduceLanes(FIRST_NONZERO));
        repeat("chars", at -> {
            char[] copy = new char[8];
            ShortVector.fromCharArray(SHORTS, chars, at).add((short) 1).intoCharArray(copy, 0);
            return copy[3] + copy[7];
        });
        repeat("booleans", at -> {
            boolean[] copy = new boolean[64];
            ByteVector.fromBooleanArray(BYTES, booleans, at).add((byte) at).intoBooleanArray(copy, 0);
            return copy;
        });
        repeat("before the start", at -> IntVector.fromArray(INTS, ints, at % 9 - 4, INTS.indexInRange(at % 9 - 4, 3)).toArray());
        repeat("store then load", at -> {
            int[] small = new int[9];
            small[4] = at;
            int before = small[2];
            ints(at).intoArray(small, 1, SOME.not());
            return before + small[2] * 31 + small[4];
        });
    }
}
