// jdk: 21
import java.util.Random;

/** Evaluates and simplifies expression trees with switches over sealed types, record patterns, guards and enums. */
public class PatternSwitches {
    sealed interface Expr {}
    record Num(long value) implements Expr {}
    record Var(int index) implements Expr {}
    record Neg(Expr operand) implements Expr {}
    record Add(Expr left, Expr right) implements Expr {}
    record Mul(Expr left, Expr right) implements Expr {}
    record Cond(Expr test, Expr then, Expr otherwise) implements Expr {}

    enum Unit { BYTES, SECONDS, METRES }

    static final Expr[] TREES = new Expr[40];
    static final Object[] VALUES = new Object[4096];
    static int passes = 40;

    static {
        Random random = new Random(21);
        for (int i = 0; i < TREES.length; i++) {
            TREES[i] = grow(random, 9);
        }
        for (int i = 0; i < VALUES.length; i++) {
            Object[] choices = {i, (long) i, "v" + i % 9, Unit.values()[i % 3], new int[i % 4], null, (double) i};
            VALUES[i] = choices[i / 16 % choices.length];
        }
    }

    static Expr grow(Random random, int depth) {
        return switch (depth == 0 ? random.nextInt(2) : 2 + random.nextInt(6)) {
            case 0 -> new Num(random.nextInt(4));
            case 1 -> new Var(random.nextInt(4));
            case 2 -> new Neg(grow(random, depth - 1));
            case 3, 4 -> new Add(grow(random, depth - 1), grow(random, depth - 1));
            case 5, 6 -> new Mul(grow(random, depth - 1), grow(random, depth - 1));
            default -> new Cond(grow(random, 0), grow(random, depth - 1), grow(random, depth - 1));
        };
    }

    static long evaluate(Expr expr, long[] variables) {
        return switch (expr) {
            case Num(long value) -> value;
            case Var(int index) -> variables[index];
            case Neg(Expr operand) -> -evaluate(operand, variables);
            case Add(Expr left, Expr right) -> evaluate(left, variables) + evaluate(right, variables);
            case Mul(Expr left, Expr right) -> evaluate(left, variables) * evaluate(right, variables);
            case Cond c -> evaluate(evaluate(c.test(), variables) != 0 ? c.then() : c.otherwise(), variables);
        };
    }

    static Expr simplify(Expr expr) {
        return switch (expr) {
            case Neg(Neg(Expr inner)) -> simplify(inner);
            case Add(Num(long zero), Expr other) when zero == 0 -> simplify(other);
            case Add(Num a, Num b) -> new Num(a.value() + b.value());
            case Mul(Num(long one), Expr other) when one == 1 -> simplify(other);
            case Add(Expr left, Expr right) -> new Add(simplify(left), simplify(right));
            case Mul(Expr left, Expr right) -> new Mul(simplify(left), simplify(right));
            default -> expr;
        };
    }

    static int weigh(Object value) {
        return switch (value) {
            case null -> 1;
            case Integer i when i % 2 == 0 -> i;
            case Integer i -> -i;
            case Long l -> l.intValue() >> 1;
            case String s -> switch (s) {
                case "v0" -> 7;
                case String other when other.charAt(1) > '5' -> 11;
                default -> s.length();
            };
            case Unit unit -> switch (unit) {
                case BYTES -> 2;
                case Unit other when other.ordinal() == 1 -> 3;
                default -> 5;
            };
            case int[] array -> array.length;
            default -> 13;
        };
    }

    public static long run() {
        long checksum = 0;
        for (int pass = 0; pass < passes; pass++) {
            long[] variables = {pass, 3, 0, -pass};
            for (Expr tree : TREES) {
                checksum = checksum * 31 + evaluate(simplify(tree), variables);
            }
            for (Object value : VALUES) {
                checksum += weigh(value);
            }
        }
        return checksum;
    }
}
