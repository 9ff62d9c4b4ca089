import java.nio.ByteOrder;
import java.util.function.Consumer;
import jdk.incubator.vector.*;
import jdk.incubator.vector.VectorOperators.*;

/** Does a case with the Vector API. Each case has a copy of this class, so that its fields are constants. */
@SuppressWarnings({"rawtypes", "unchecked"})
final class Subject implements Consumer<Data> {
    static final Case.Kind KIND = VectorCases.next.kind();
    static final VectorSpecies SPECIES = VectorCases.next.species(), RESULT = VectorCases.next.result();
    static final Operator OPERATOR = VectorCases.next.operator();
    static final boolean IS_MASKED = VectorCases.next.isMasked();
    static final int NUMBER = VectorCases.next.number();
    static final Class TYPE = SPECIES.elementType();
    static final Conversion ZERO_EXTENSION = KIND == Case.Kind.ZERO_EXTEND ? zeroExtension() : null;
    static final VectorShuffle REVERSAL = VectorShuffle.fromOp(SPECIES, new Model.Reversal(SPECIES.length()));

    static int surprises;

    static Conversion zeroExtension() {
        try {
            String name = "ZERO_EXTEND_" + TYPE.getName().charAt(0) + "2" + RESULT.elementType().getName().charAt(0);
            return (Conversion) VectorOperators.class.getField(name.toUpperCase()).get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public void accept(Data data) {
        Vector a = SPECIES.fromArray(data.a, 0), b = SPECIES.fromArray(data.b, 0), c = SPECIES.fromArray(data.c, 0);
        VectorMask mask = VectorMask.fromArray(SPECIES, data.mask, 0), resultMask = null;
        Vector result = null;
        if (KIND == Case.Kind.COMPARE || KIND == Case.Kind.TEST || KIND == Case.Kind.MASKS || KIND == Case.Kind.MASK_CAST) {
            resultMask = giveMask(data, a, b, mask);
        } else if (KIND == Case.Kind.REDUCE) {
            data.number = reduce(a, mask);
        } else if (KIND == Case.Kind.SCATTER) {
            scatter(a, data.result, data.indices, mask);
        } else if (KIND == Case.Kind.TAIL) {
            VectorMask within = SPECIES.indexInRange(Math.max(data.offset, 0), SPECIES.length());
            store(load(data.a, data.offset, within).add(b), data.result, data.offset, IS_MASKED ? within.and(mask) : within);
        } else {
            result = OPERATOR != null ? lanewise(data, a, b, c, mask) : move(data, a, b, c, mask);
        }

        if (data.surprises) {
            surprises++;
        }
        if (result != null) {
            store(result, data.result);
        }
        if (resultMask != null) {
            resultMask.intoArray(data.resultMask, 0);
        }
        store(b, data.echo);
        mask.intoArray(data.echoMask, 0);
    }

    static Vector lanewise(Data data, Vector a, Vector b, Vector c, VectorMask mask) {
        if (KIND == Case.Kind.UNARY) {
            return IS_MASKED ? a.lanewise((Unary) OPERATOR, mask) : a.lanewise((Unary) OPERATOR);
        } else if (KIND == Case.Kind.BINARY) {
            return IS_MASKED ? a.lanewise((Binary) OPERATOR, b, mask) : a.lanewise((Binary) OPERATOR, b);
        } else if (KIND == Case.Kind.WITH_SCALAR) {
            return IS_MASKED ? a.lanewise((Binary) OPERATOR, data.scalar, mask) : a.lanewise((Binary) OPERATOR, data.scalar);
        }
        return IS_MASKED ? a.lanewise((Ternary) OPERATOR, b, c, mask) : a.lanewise((Ternary) OPERATOR, b, c);
    }

    static VectorMask giveMask(Data data, Vector a, Vector b, VectorMask mask) {
        if (KIND == Case.Kind.COMPARE) {
            return IS_MASKED ? a.compare((Comparison) OPERATOR, b, mask) : a.compare((Comparison) OPERATOR, b);
        } else if (KIND == Case.Kind.TEST) {
            return IS_MASKED ? a.test((Test) OPERATOR, mask) : a.test((Test) OPERATOR);
        } else if (KIND == Case.Kind.MASK_CAST) {
            return mask.cast(RESULT).not();
        }
        int flags = (mask.anyTrue() ? 1 : 0) | (mask.allTrue() ? 2 : 0) | (mask.laneIsSet(Math.max(data.offset, 0)) ? 4 : 0);
        data.number = (((mask.toLong() * 131 + mask.trueCount()) * 131 + mask.firstTrue()) * 131 + mask.lastTrue()) * 131 + flags;
        VectorMask other = VectorMask.fromLong(SPECIES, data.bits);
        return IS_MASKED ? mask.andNot(other).or(a.eq(b)) : mask.eq(other).indexInRange(data.offset, NUMBER + 1);
    }

    static Vector move(Data data, Vector a, Vector b, Vector c, VectorMask mask) {
        if (KIND == Case.Kind.LANES) {
            return copyLane(b, IS_MASKED ? Math.max(data.offset, 0) : 0, a);
        } else if (KIND == Case.Kind.ADD_INDEX) {
            return a.addIndex(IS_MASKED ? Integer.signum(data.scalar) : 1);
        } else if (KIND == Case.Kind.REARRANGE) {
            VectorShuffle shuffle = VectorShuffle.fromArray(SPECIES, data.indices, 0);
            return IS_MASKED ? a.rearrange(shuffle, mask) : a.rearrange(shuffle).rearrange(REVERSAL);
        } else if (KIND == Case.Kind.IOTA) {
            VectorShuffle shuffle = VectorShuffle.iota(SPECIES, data.offset, 1, IS_MASKED);
            return IS_MASKED ? shuffle.toVector() : a.rearrange(shuffle, b);
        } else if (KIND == Case.Kind.SELECT_FROM) {
            return IS_MASKED ? c.selectFrom(a, mask) : c.selectFrom(a);
        } else if (KIND == Case.Kind.SLICE) {
            return IS_MASKED ? a.slice(data.offset, b) : a.unslice(NUMBER, b, 0);
        } else if (KIND == Case.Kind.CAST) {
            return a.castShape(RESULT, 0);
        } else if (KIND == Case.Kind.ZERO_EXTEND) {
            return a.convertShape(ZERO_EXTENSION, RESULT, 0);
        } else if (KIND == Case.Kind.REINTERPRET) {
            return a.reinterpretShape(RESULT, 0);
        } else if (KIND == Case.Kind.GATHER) {
            return gather(data.a, data.indices, mask);
        } else if (KIND == Case.Kind.LOOP) {
            return loop(data, a, b, mask);
        }
        try {
            return (Vector) newer(data, a, b, c, mask);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static Object newer(Data data, Vector a, Vector b, Vector c, VectorMask mask) throws Throwable {
        if (KIND == Case.Kind.COMPRESS) {
            Vector front = (Vector) (Object) Newer.COMPRESS.invokeExact((Object) a, (Object) mask);
            return IS_MASKED ? b.blend(front, (VectorMask) (Object) Newer.COMPRESS_MASK.invokeExact((Object) mask)) : front;
        } else if (KIND == Case.Kind.EXPAND) {
            return (Object) Newer.EXPAND.invokeExact((Object) a, (Object) mask);
        } else if (KIND == Case.Kind.SELECT_FROM_TWO) {
            return (Object) Newer.SELECT_FROM_TWO.invokeExact((Object) c, (Object) a, (Object) b);
        }
        Object order = IS_MASKED ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN, little = ByteOrder.LITTLE_ENDIAN;
        if (Newer.INTO_SEGMENT == null) {
            Newer.INTO_BUFFER.invokeExact((Object) a, data.wrappedBytes, data.offset, order);
            return (Object) Newer.FROM_BYTES.invokeExact((Object) SPECIES, (Object) data.bytes, data.offset, little);
        }
        Newer.INTO_SEGMENT.invokeExact((Object) a, data.wrappedBytes, (long) data.offset, order);
        return (Object) Newer.FROM_SEGMENT.invokeExact((Object) SPECIES, data.wrappedBytes, (long) data.offset, little);
    }

    /** Carries two vectors and a mask round a loop and through a merge. */
    static Vector loop(Data data, Vector a, Vector b, VectorMask mask) {
        Vector sum = IS_MASKED ? SPECIES.zero() : a;
        for (int i = 0; i < (data.scalar & 15); i++) {
            if ((data.bits >> i & 1) == 0) {
                sum = sum.add(b, mask);
                mask = mask.not();
            } else {
                Vector earlier = sum;
                sum = b;
                b = earlier.sub(a);
            }
            if (data.surprises && i == 2) {
                surprises++;
            }
        }
        return sum;
    }

    static long reduce(Vector a, VectorMask mask) {
        Associative operator = (Associative) OPERATOR;
        if (a instanceof FloatVector floats) {
            return Double.doubleToLongBits(IS_MASKED ? floats.reduceLanes(operator, mask) : floats.reduceLanes(operator));
        } else if (a instanceof DoubleVector doubles) {
            return Double.doubleToLongBits(IS_MASKED ? doubles.reduceLanes(operator, mask) : doubles.reduceLanes(operator));
        }
        return IS_MASKED ? a.reduceLanesToLong(operator, mask) : a.reduceLanesToLong(operator);
    }

    static Vector copyLane(Vector from, int index, Vector to) {
        if (TYPE == byte.class) return ((ByteVector) to).withLane(NUMBER, ((ByteVector) from).lane(index));
        if (TYPE == short.class) return ((ShortVector) to).withLane(NUMBER, ((ShortVector) from).lane(index));
        if (TYPE == int.class) return ((IntVector) to).withLane(NUMBER, ((IntVector) from).lane(index));
        if (TYPE == long.class) return ((LongVector) to).withLane(NUMBER, ((LongVector) from).lane(index));
        if (TYPE == float.class) return ((FloatVector) to).withLane(NUMBER, ((FloatVector) from).lane(index));
        return ((DoubleVector) to).withLane(NUMBER, ((DoubleVector) from).lane(index));
    }

    static Vector load(Object array, int offset, VectorMask mask) {
        if (TYPE == byte.class) return ByteVector.fromArray(SPECIES, (byte[]) array, offset, mask);
        if (TYPE == short.class) return ShortVector.fromArray(SPECIES, (short[]) array, offset, mask);
        if (TYPE == int.class) return IntVector.fromArray(SPECIES, (int[]) array, offset, mask);
        if (TYPE == long.class) return LongVector.fromArray(SPECIES, (long[]) array, offset, mask);
        if (TYPE == float.class) return FloatVector.fromArray(SPECIES, (float[]) array, offset, mask);
        return DoubleVector.fromArray(SPECIES, (double[]) array, offset, mask);
    }

    static void store(Vector vector, Object array) {
        if (vector instanceof ByteVector it) it.intoArray((byte[]) array, 0);
        else if (vector instanceof ShortVector it) it.intoArray((short[]) array, 0);
        else if (vector instanceof IntVector it) it.intoArray((int[]) array, 0);
        else if (vector instanceof LongVector it) it.intoArray((long[]) array, 0);
        else if (vector instanceof FloatVector it) it.intoArray((float[]) array, 0);
        else ((DoubleVector) vector).intoArray((double[]) array, 0);
    }

    static void store(Vector vector, Object array, int offset, VectorMask mask) {
        if (vector instanceof ByteVector it) it.intoArray((byte[]) array, offset, mask);
        else if (vector instanceof ShortVector it) it.intoArray((short[]) array, offset, mask);
        else if (vector instanceof IntVector it) it.intoArray((int[]) array, offset, mask);
        else if (vector instanceof LongVector it) it.intoArray((long[]) array, offset, mask);
        else if (vector instanceof FloatVector it) it.intoArray((float[]) array, offset, mask);
        else ((DoubleVector) vector).intoArray((double[]) array, offset, mask);
    }

    static Vector gather(Object array, int[] indices, VectorMask some) {
        VectorMask mask = IS_MASKED ? some : SPECIES.maskAll(true);
        if (TYPE == byte.class) return ByteVector.fromArray(SPECIES, (byte[]) array, 0, indices, 0, mask);
        if (TYPE == short.class) return ShortVector.fromArray(SPECIES, (short[]) array, 0, indices, 0, mask);
        if (TYPE == int.class) return IntVector.fromArray(SPECIES, (int[]) array, 0, indices, 0, mask);
        if (TYPE == long.class) return LongVector.fromArray(SPECIES, (long[]) array, 0, indices, 0, mask);
        if (TYPE == float.class) return FloatVector.fromArray(SPECIES, (float[]) array, 0, indices, 0, mask);
        return DoubleVector.fromArray(SPECIES, (double[]) array, 0, indices, 0, mask);
    }

    static void scatter(Vector vector, Object array, int[] indices, VectorMask some) {
        VectorMask mask = IS_MASKED ? some : SPECIES.maskAll(true);
        if (vector instanceof ByteVector it) it.intoArray((byte[]) array, 0, indices, 0, mask);
        else if (vector instanceof ShortVector it) it.intoArray((short[]) array, 0, indices, 0, mask);
        else if (vector instanceof IntVector it) it.intoArray((int[]) array, 0, indices, 0, mask);
        else if (vector instanceof LongVector it) it.intoArray((long[]) array, 0, indices, 0, mask);
        else if (vector instanceof FloatVector it) it.intoArray((float[]) array, 0, indices, 0, mask);
        else ((DoubleVector) vector).intoArray((double[]) array, 0, indices, 0, mask);
    }
}
