import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import jdk.incubator.vector.VectorSpecies;

/** Does a case lane by lane, in scalar Java. */
final class Model {
    record Reversal(int lanes) implements IntUnaryOperator {
        @Override
        public int applyAsInt(int lane) {
            return lanes - 1 - lane;
        }
    }

    final Case chosen;
    final Data data;
    final VectorSpecies<?> species;
    final int lanes, width;
    final boolean isFloating;
    final long[] a, b, c, result;
    final boolean[] resultMask;
    long number;

    Model(Case chosen, Data data) {
        this.chosen = chosen;
        this.data = data;
        species = chosen.species();
        lanes = species.length();
        width = species.elementSize();
        isFloating = Case.isFloating(species);
        a = Data.all(data.a);
        b = Data.all(data.b);
        c = Data.all(data.c);
        result = new long[chosen.result().length()];
        resultMask = new boolean[lanes];
    }

    String outcome() {
        try {
            compute();
        } catch (ArithmeticException | IndexOutOfBoundsException expected) {
            return "thrown";
        }
        return Data.describe(result, resultMask, number, b, data.mask);
    }

    static double real(long lane) {
        return Double.longBitsToDouble(lane);
    }

    /** A double has so many bits that a float's sum, product, quotient or root is right when it is rounded again. */
    static long ofReal(VectorSpecies<?> species, double number) {
        if (Case.isFloating(species)) {
            return Double.doubleToLongBits(species.elementSize() == 32 ? (float) number : number);
        }
        return ofInteger(species, species.elementSize() == 64 ? (long) number : (int) number);
    }

    static long ofInteger(VectorSpecies<?> species, long number) {
        if (Case.isFloating(species)) {
            return Double.doubleToLongBits(species.elementSize() == 32 ? (double) (float) number : (double) number);
        }
        return number << -species.elementSize() >> -species.elementSize();
    }

    long unsigned(long lane) {
        return lane << -width >>> -width;
    }

    boolean isOn(int lane) {
        return !chosen.isMasked() || data.mask[lane];
    }

    void fill(IntToLongFunction lane) {
        Arrays.setAll(result, lane);
    }

    int index(long lane) {
        return isFloating ? (int) real(lane) : (int) lane;
    }

    void compute() {
        String name = chosen.operator() == null ? null : chosen.operator().name();
        VectorSpecies<?> to = chosen.result();
        int offset = data.offset, fixed = chosen.number();
        boolean variant = chosen.isMasked();
        switch (chosen.kind()) {
            case UNARY, BINARY, TERNARY -> fill(i -> isOn(i) ? apply(name, a[i], b[i], c[i]) : a[i]);
            case WITH_SCALAR -> fill(i -> isOn(i) ? apply(name, a[i], ofInteger(species, data.scalar), 0) : a[i]);
            case COMPARE, TEST -> {
                for (int i = 0; i < lanes; i++) resultMask[i] = isOn(i) && holds(name, a[i], b[i]);
            }
            case REDUCE -> reduce(name);
            case MASKS -> masks();
            case MASK_CAST -> {
                for (int i = 0; i < lanes; i++) resultMask[i] = !data.mask[i];
            }
            case LANES -> fill(i -> i == fixed ? b[variant ? Math.max(offset, 0) : 0] : a[i]);
            case ADD_INDEX -> {
                long scale = ofInteger(species, variant ? Integer.signum(data.scalar) : 1);
                fill(i -> apply("ADD", a[i], apply("MUL", ofInteger(species, i), scale, 0), 0));
            }
            case REARRANGE -> fill(i -> !isOn(i) ? 0 : a[data.indices[variant ? i : lanes - 1 - i]]);
            case IOTA -> fill(i -> {
                int wrapped = Math.floorMod(offset + i, lanes);
                return variant ? ofInteger(species, wrapped) : (wrapped == offset + i ? a : b)[wrapped];
            });
            case SELECT_FROM -> fill(i -> isOn(i) ? a[index(c[i])] : 0);
            case SELECT_FROM_TWO -> fill(i -> (index(c[i]) < lanes ? a : b)[index(c[i]) % lanes]);
            case SLICE -> fill(i -> !variant ? (i < fixed ? b[i] : a[i - fixed]) : offset + i < lanes ? a[offset + i] : b[offset + i - lanes]);
            case CAST -> fill(i -> i >= lanes ? 0 : isFloating ? ofReal(to, real(a[i])) : ofInteger(to, a[i]));
            case ZERO_EXTEND -> fill(i -> i >= lanes ? 0 : unsigned(a[i]));
            case REINTERPRET -> throughBytes(ByteOrder.LITTLE_ENDIAN, 0);
            case BYTES -> throughBytes(variant ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN, offset);
            case TAIL -> {
                for (int i = 0; i + Math.max(offset, 0) < lanes; i++) {
                    long sum = apply("ADD", a[offset + i], b[i], 0);
                    if (isOn(i)) result[offset + i] = sum;
                }
            }
            case GATHER -> fill(i -> isOn(i) ? a[data.indices[i]] : 0);
            case SCATTER -> {
                for (int i = 0; i < lanes; i++) if (isOn(i)) result[data.indices[i]] = a[i];
            }
            case COMPRESS -> {
                fill(i -> variant ? b[i] : 0);
                for (int i = 0, front = 0; i < lanes; i++) if (data.mask[i]) result[front++] = a[i];
            }
            case EXPAND -> {
                for (int i = 0, front = 0; i < lanes; i++) if (data.mask[i]) result[i] = a[front++];
            }
            case LOOP -> fill(this::loop);
        }
    }

    long apply(String name, long x, long y, long z) {
        if (name.equals("FIRST_NONZERO")) {
            return x != 0 ? x : y;
        }
        return isFloating ? ofReal(species, onReals(name, real(x), real(y), real(z))) : ofInteger(species, onIntegers(name, x, y, z));
    }

    double onReals(String name, double x, double y, double z) {
        return switch (name) {
            case "ABS" -> Math.abs(x);
            case "NEG" -> -x;
            case "SQRT" -> Math.sqrt(x);
            case "ADD" -> x + y;
            case "SUB" -> x - y;
            case "MUL" -> x * y;
            case "DIV" -> x / y;
            case "MIN" -> Math.min(x, y);
            case "MAX" -> Math.max(x, y);
            case "FMA" -> width == 32 ? Math.fma((float) x, (float) y, (float) z) : Math.fma(x, y, z);
            default -> throw new AssertionError(name);
        };
    }

    long onIntegers(String name, long x, long y, long z) {
        int count = (int) y & width - 1;
        return switch (name) {
            case "ABS" -> Math.abs(x);
            case "NEG" -> -x;
            case "NOT" -> ~x;
            case "ZOMO" -> x == 0 ? 0 : -1;
            case "BIT_COUNT" -> Long.bitCount(unsigned(x));
            case "LEADING_ZEROS_COUNT" -> Long.numberOfLeadingZeros(unsigned(x)) - (64 - width);
            case "TRAILING_ZEROS_COUNT" -> Math.min(Long.numberOfTrailingZeros(x), width);
            case "REVERSE" -> Long.reverse(x) >> -width;
            case "REVERSE_BYTES" -> Long.reverseBytes(x) >> -width;
            case "ADD" -> x + y;
            case "SUB" -> x - y;
            case "MUL" -> x * y;
            case "DIV" -> x / y;
            case "MIN" -> Math.min(x, y);
            case "MAX" -> Math.max(x, y);
            case "UMIN" -> Long.compareUnsigned(x, y) < 0 ? x : y;
            case "UMAX" -> Long.compareUnsigned(x, y) > 0 ? x : y;
            case "SADD" -> saturated(BigInteger.valueOf(x).add(BigInteger.valueOf(y)));
            case "SSUB" -> saturated(BigInteger.valueOf(x).subtract(BigInteger.valueOf(y)));
            case "SUADD" -> Long.compareUnsigned(x, ~y) > 0 ? -1 : x + y;
            case "SUSUB" -> Long.compareUnsigned(x, y) < 0 ? 0 : x - y;
            case "AND" -> x & y;
            case "OR" -> x | y;
            case "XOR" -> x ^ y;
            case "AND_NOT" -> x & ~y;
            case "LSHL" -> x << count;
            case "ASHR" -> x >> count;
            case "LSHR" -> unsigned(x) >>> count;
            case "ROL" -> x << count | unsigned(x) >>> width - count;
            case "ROR" -> unsigned(x) >>> count | x << width - count;
            case "BITWISE_BLEND" -> x & ~z | y & z;
            default -> throw new AssertionError(name);
        };
    }

    long saturated(BigInteger exact) {
        long smallest = -1L << width - 1;
        return exact.max(BigInteger.valueOf(smallest)).min(BigInteger.valueOf(~smallest)).longValue();
    }

    boolean holds(String name, long x, long y) {
        return switch (name.replace("UNSIGNED_", "U")) {
            case "EQ" -> isFloating ? real(x) == real(y) : x == y;
            case "NE" -> isFloating ? real(x) != real(y) : x != y;
            case "LT" -> isFloating ? real(x) < real(y) : x < y;
            case "LE" -> isFloating ? real(x) <= real(y) : x <= y;
            case "GT" -> holds("LT", y, x);
            case "GE" -> holds("LE", y, x);
            case "ULT" -> Long.compareUnsigned(x, y) < 0;
            case "ULE" -> Long.compareUnsigned(x, y) <= 0;
            case "UGT" -> holds("ULT", y, x);
            case "UGE" -> holds("ULE", y, x);
            case "IS_DEFAULT" -> x == 0;
            case "IS_NEGATIVE" -> x < 0;
            case "IS_FINITE" -> Double.isFinite(real(x));
            case "IS_NAN" -> Double.isNaN(real(x));
            case "IS_INFINITE" -> Double.isInfinite(real(x));
            default -> throw new AssertionError(name);
        };
    }

    void reduce(String name) {
        long smallest = -1L << width - 1;
        number = switch (name) {
            case "MUL" -> ofInteger(species, 1);
            case "AND" -> -1;
            case "MIN" -> isFloating ? ofReal(species, Double.POSITIVE_INFINITY) : ~smallest;
            case "MAX" -> isFloating ? ofReal(species, Double.NEGATIVE_INFINITY) : smallest;
            default -> 0;
        };
        for (int i = 0; i < lanes; i++) {
            number = isOn(i) ? apply(name, number, a[i], 0) : number;
        }
    }

    void masks() {
        long bits = 0;
        for (int i = 0; i < lanes; i++) {
            boolean own = data.mask[i], other = (data.bits >> i & 1) != 0, isInRange = data.offset + i >= 0 && data.offset + i <= chosen.number();
            bits |= own ? 1L << i : 0;
            resultMask[i] = chosen.isMasked() ? own && !other || holds("EQ", a[i], b[i]) : own == other && isInRange;
        }
        int count = Long.bitCount(bits), first = Math.min(Long.numberOfTrailingZeros(bits), lanes), last = 63 - Long.numberOfLeadingZeros(bits);
        int flags = (count > 0 ? 1 : 0) | (count == lanes ? 2 : 0) | (data.mask[Math.max(data.offset, 0)] ? 4 : 0);
        number = (((bits * 131 + count) * 131 + first) * 131 + last) * 131 + flags;
    }

    /** Writes in this order, and reads in little-endian order. */
    void throughBytes(ByteOrder order, int offset) {
        ByteBuffer buffer = ByteBuffer.allocate(128).order(order);
        for (int i = 0, at = offset; i < lanes; i++, at += width / 8) {
            switch (width) {
                case 8 -> buffer.put(at, (byte) a[i]);
                case 16 -> buffer.putShort(at, (short) a[i]);
                case 32 -> buffer.putInt(at, isFloating ? Float.floatToIntBits((float) real(a[i])) : (int) a[i]);
                default -> buffer.putLong(at, a[i]);
            }
        }
        buffer.order(ByteOrder.LITTLE_ENDIAN).position(offset);
        boolean givesReals = Case.isFloating(chosen.result());
        fill(i -> switch (chosen.result().elementSize()) {
            case 8 -> buffer.get();
            case 16 -> buffer.getShort();
            case 32 -> givesReals ? Double.doubleToLongBits(buffer.getFloat()) : buffer.getInt();
            default -> givesReals ? Double.doubleToLongBits(buffer.getDouble()) : buffer.getLong();
        });
    }

    long loop(int lane) {
        long sum = chosen.isMasked() ? 0 : a[lane], other = b[lane];
        boolean isSet = data.mask[lane];
        for (int i = 0; i < (data.scalar & 15); i++) {
            if ((data.bits >> i & 1) == 0) {
                sum = isSet ? apply("ADD", sum, other, 0) : sum;
                isSet = !isSet;
            } else {
                long earlier = sum;
                sum = other;
                other = apply("SUB", earlier, a[lane], 0);
            }
        }
        return sum;
    }
}
