import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorOperators.Operator;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** One operation with its constants. {@code result} is the species that it gives, and {@code number} is below the lanes. */
record Case(Kind kind, VectorSpecies<?> species, VectorSpecies<?> result, Operator operator, boolean isMasked, int number) {
    static final List<Class<?>> TYPES = List.of(byte.class, short.class, int.class, long.class, float.class, double.class);
    static final List<String> OF_FLOATS =
            List.of("ABS NEG SQRT ADD SUB MUL DIV MIN MAX FMA FIRST_NONZERO EQ NE LT LE GT GE IS_DEFAULT IS_NEGATIVE IS_FINITE IS_NAN IS_INFINITE".split(" "));
    static final List<String> OF_INTEGERS = List.of(("ABS NEG NOT ZOMO BIT_COUNT LEADING_ZEROS_COUNT TRAILING_ZEROS_COUNT REVERSE REVERSE_BYTES "
            + "ADD SUB MUL DIV MIN MAX UMIN UMAX SADD SSUB SUADD SUSUB AND OR XOR AND_NOT LSHL ASHR LSHR ROL ROR FIRST_NONZERO "
            + "BITWISE_BLEND EQ NE LT LE GT GE ULT ULE UGT UGE UNSIGNED_LT UNSIGNED_LE UNSIGNED_GT UNSIGNED_GE IS_DEFAULT IS_NEGATIVE").split(" "));

    enum Kind {
        UNARY(VectorOperators.Unary.class),
        BINARY(VectorOperators.Binary.class),
        WITH_SCALAR(VectorOperators.Binary.class),
        TERNARY(VectorOperators.Ternary.class),
        COMPARE(VectorOperators.Comparison.class),
        TEST(VectorOperators.Test.class),
        REDUCE(VectorOperators.Associative.class),
        MASKS, MASK_CAST, LANES, ADD_INDEX, REARRANGE, IOTA, SELECT_FROM, SLICE, CAST, REINTERPRET, TAIL, GATHER, SCATTER, BYTES, LOOP,
        COMPRESS, EXPAND, SELECT_FROM_TWO, ZERO_EXTEND;

        final Class<?> operators;

        Kind() {
            this(null);
        }

        Kind(Class<?> operators) {
            this.operators = operators;
        }

        /** In this release. 17 extends with zeros wrongly. */
        boolean exists() {
            return switch (this) {
                case COMPRESS, EXPAND, ZERO_EXTEND -> Arrays.stream(Vector.class.getMethods()).anyMatch(it -> it.getName().equals("compress"));
                case SELECT_FROM_TWO -> Newer.SELECT_FROM_TWO != null;
                default -> true;
            };
        }
    }

    static boolean isFloating(VectorSpecies<?> species) {
        return species.elementType() == float.class || species.elementType() == double.class;
    }

    static <T> T any(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }

    static VectorSpecies<?> anySpecies(Random random) {
        List<VectorShape> shapes = List.of(VectorShape.S_64_BIT, VectorShape.S_128_BIT, VectorShape.S_256_BIT, VectorShape.S_512_BIT, VectorShape.S_Max_BIT);
        return VectorSpecies.of(any(TYPES, random), any(shapes, random));
    }

    static Case draw(Kind kind, Random random) throws Exception {
        while (true) {
            VectorSpecies<?> species = anySpecies(random), other = anySpecies(random);
            boolean fits = switch (kind) {
                case MASK_CAST -> other.length() == species.length();
                case ZERO_EXTEND -> !isFloating(species) && !isFloating(other) && other.elementSize() > species.elementSize();
                // The library has no species of indices for one lane.
                case GATHER, SCATTER -> species.length() > 1 && species.vectorShape() != VectorShape.S_Max_BIT;
                default -> true;
            };
            if (fits && (species.toString().contains(System.getProperty("species", "")) || random.nextInt(1000) == 0)) {
                boolean converts = List.of(Kind.MASK_CAST, Kind.CAST, Kind.REINTERPRET, Kind.ZERO_EXTEND).contains(kind);
                Operator operator = kind.operators == null ? null : any(operators(kind, species), random);
                return new Case(kind, species, converts ? other : species, operator, random.nextBoolean(), random.nextInt(species.length()));
            }
        }
    }

    static List<Operator> operators(Kind kind, VectorSpecies<?> species) throws Exception {
        List<Operator> found = new ArrayList<>();
        for (Field field : VectorOperators.class.getFields()) {
            boolean isReducedOddly = kind == Kind.REDUCE && field.getName().matches("FIRST_NONZERO|UMIN|UMAX|SUADD");
            if (kind.operators.isAssignableFrom(field.getType()) && !isReducedOddly
                    && (isFloating(species) ? OF_FLOATS : OF_INTEGERS).contains(field.getName())) {
                found.add((Operator) field.get(null));
            }
        }
        found.sort(Comparator.comparing(Operator::name));
        return found;
    }
}
