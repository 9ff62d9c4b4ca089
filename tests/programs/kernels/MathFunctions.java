import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.util.SplittableRandom;
import java.util.function.DoubleUnaryOperator;

/**
 * Holds {@code Math}'s functions to their specification, and throws if one fails it. Their last bits are the VM's own, so
 * the hashes that it prints can be compared only between that VM's levels.
 */
public class MathFunctions {
    static final SplittableRandom RANDOM = new SplittableRandom(1);
    static final MathContext DIGITS = new MathContext(45);
    static final double[] SPECIAL = {
        0.0, -0.0, Double.NaN, 1 / 0.0, -1 / 0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, Double.MIN_VALUE, Double.MAX_VALUE, -0x1p60,
    };

    static void check(boolean holds, String what, double x) {
        if (!holds) throw new AssertionError(what + " at " + x);
    }

    /** Both are within a unit of the truth. Zeros, infinities and NaN are specified exactly. */
    static boolean isNear(double result, double strict) {
        if (strict == 0 || !Double.isFinite(strict)) return Double.compare(result, strict) == 0;
        return Math.abs(result - strict) <= 2 * Math.ulp(strict);
    }

    /** The function rises from {@code low} to {@code high}. */
    static void function(String name, DoubleUnaryOperator function, DoubleUnaryOperator strict, double low, double high) {
        long hash = 0;
        for (int round = 0; round < 10_000; round++) {
            double any = round < SPECIAL.length ? SPECIAL[round] : Double.longBitsToDouble(RANDOM.nextLong());
            check(isNear(function.applyAsDouble(any), strict.applyAsDouble(any)), name, any);
            // Tables change their row at numbers with few bits.
            double x = RANDOM.nextDouble(low, high), edge = Math.max(low, Math.floor(x * 256) / 256);
            for (double at : new double[] {x, edge, Math.nextDown(edge)}) {
                double result = function.applyAsDouble(at);
                check(isNear(result, strict.applyAsDouble(at)), name, at);
                check(result <= function.applyAsDouble(Math.nextUp(at)), name + " falls", at);
                hash = hash * 31 + Double.doubleToLongBits(result);
            }
        }
        System.out.println(name + " " + hash);
    }

    /** The sum of the terms {@code x^n / n!} from {@code n = first} by {@code step}, which alternate if that is 2. */
    static BigDecimal series(BigDecimal x, int first, int step) {
        BigDecimal term = BigDecimal.ONE, sum = BigDecimal.ZERO;
        for (int n = 0; n < 48; term = term.multiply(x).divide(BigDecimal.valueOf(++n), DIGITS)) {
            if (n % step == first) sum = sum.add(step == 2 && n % 4 >= 2 ? term.negate() : term, DIGITS);
        }
        return sum;
    }

    static BigDecimal exp(BigDecimal x) {
        return series(x, 0, 1);
    }

    /** One of Newton's steps from a double doubles its digits. */
    static BigDecimal log(double x) {
        BigDecimal guess = new BigDecimal(StrictMath.log(x));
        return guess.add(new BigDecimal(x).divide(exp(guess), DIGITS)).subtract(BigDecimal.ONE);
    }

    static void checkUnit(String name, double x, double result, BigDecimal truth) {
        BigDecimal error = truth.subtract(new BigDecimal(result)).abs();
        check(error.doubleValue() < Math.ulp(truth.doubleValue()), name + " is a unit off", x);
    }

    static void accuracy() {
        BigDecimal logOfTen = log(10);
        for (int round = 0; round < 60; round++) {
            double x = RANDOM.nextDouble(0.3, 3.1), y = RANDOM.nextDouble(-2, 2);
            BigDecimal exact = new BigDecimal(x), sin = series(exact, 1, 2), cos = series(exact, 0, 2), log = log(x);
            checkUnit("sin", x, Math.sin(x), sin);
            checkUnit("cos", x, Math.cos(x), cos);
            checkUnit("tan", x, Math.tan(x), sin.divide(cos, DIGITS));
            checkUnit("exp", x, Math.exp(x), exp(exact));
            checkUnit("log", x, Math.log(x), log);
            checkUnit("log10", x, Math.log10(x), log.divide(logOfTen, DIGITS));
            checkUnit("pow", x, Math.pow(x, y), exp(log.multiply(new BigDecimal(y), DIGITS)));
        }
    }

    /** Huge angles that lie very near a multiple of half pi: the denominators of the continued fraction of 2^(e+1) / pi. */
    static void nearQuarterTurns() {
        BigInteger one = BigInteger.ONE.shiftLeft(1400);
        BigInteger pi = arctangent(5, one).shiftLeft(4).subtract(arctangent(239, one).shiftLeft(2));
        for (int exponent = -20; exponent < 970; exponent++) {
            BigInteger dividend = pi, divisor = one.shiftLeft(exponent + 1).mod(pi);
            BigInteger before = BigInteger.ZERO, multiple = BigInteger.ONE;
            while (multiple.bitLength() <= 53) {
                BigInteger[] division = dividend.divideAndRemainder(divisor);
                BigInteger next = division[0].multiply(multiple).add(before);
                dividend = divisor;
                divisor = division[1];
                before = multiple;
                multiple = next;
            }
            double x = Math.scalb(before.doubleValue(), exponent);
            check(isNear(Math.sin(x), StrictMath.sin(x)), "sin", x);
            check(isNear(Math.cos(x), StrictMath.cos(x)), "cos", x);
            check(isNear(Math.tan(x), StrictMath.tan(x)), "tan", x);
        }
    }

    /** Of 1 / n, in units of which {@code one} has so many. */
    static BigInteger arctangent(int n, BigInteger one) {
        BigInteger sum = BigInteger.ZERO, power = one.divide(BigInteger.valueOf(n));
        for (int odd = 1; power.signum() != 0; odd += 2, power = power.divide(BigInteger.valueOf(-n * n))) {
            sum = sum.add(power.divide(BigInteger.valueOf(odd)));
        }
        return sum;
    }

    static void exactResults() {
        for (double x : SPECIAL) {
            for (double y : SPECIAL) check(isNear(Math.pow(x, y), StrictMath.pow(x, y)), "the power " + y, x);
        }
        for (int n = 0; n <= 22; n++) check(Math.log10(Double.parseDouble("1e" + n)) == n, "log10 of a power of ten", n);
        for (int base = -40; base <= 40; base++) {
            long power = 1;
            for (int n = 0; n < 60 && Math.abs(power) < 1L << 53; n++, power *= base) {
                check(Math.pow(base, n) == power, "the whole power " + n, base);
            }
        }
    }

    static volatile double two = 2;

    public static void main(String[] args) {
        function("sin", Math::sin, StrictMath::sin, -1.5, 1.5);
        function("cos", Math::cos, StrictMath::cos, -3.1, -0.01);
        function("tan", Math::tan, StrictMath::tan, -1.5, 1.5);
        function("exp", Math::exp, StrictMath::exp, -3, 3);
        function("log", Math::log, StrictMath::log, 0.01, 20);
        function("log10", Math::log10, StrictMath::log10, 0.01, 20);
        function("powers", x -> Math.pow(x, 0.3), x -> StrictMath.pow(x, 0.3), 0.01, 20);
        function("exponents", y -> Math.pow(1.7, y), y -> StrictMath.pow(1.7, y), -1, 3);
        function("roots", x -> Math.pow(x, 0.5), x -> StrictMath.pow(x, 0.5), 0.01, 20);
        function("squares", x -> Math.pow(x, 2), x -> StrictMath.pow(x, 2), 0.01, 20);
        function("squares by a variable", x -> Math.pow(x, two), x -> x * x, 0.01, 20);
        accuracy();
        nearQuarterTurns();
        exactResults();
    }
}
