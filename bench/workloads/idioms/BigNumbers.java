import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;

/** Digits of pi by a spigot, factorials printed in decimal, and compound interest in BigDecimal. */
public class BigNumbers {
    static int digits = 900;

    static long spigot() {
        BigInteger q = BigInteger.ONE, r = BigInteger.ZERO, t = BigInteger.ONE;
        long hash = 0;
        for (int k = 1, found = 0; found < digits; ) {
            BigInteger low = q.multiply(BigInteger.valueOf(3)).add(r).divide(t);
            if (k > 1 && low.equals(q.shiftLeft(2).add(r).divide(t))) {
                hash = hash * 31 + low.intValue();
                found++;
                r = r.subtract(low.multiply(t)).multiply(BigInteger.TEN);
                q = q.multiply(BigInteger.TEN);
            } else {
                BigInteger odd = BigInteger.valueOf(2L * k + 1);
                r = q.shiftLeft(1).add(r).multiply(odd);
                q = q.multiply(BigInteger.valueOf(k++));
                t = t.multiply(odd);
            }
        }
        return hash;
    }

    public static long run() {
        BigInteger factorial = BigInteger.ONE;
        for (int i = 2; i < 3000; i++) {
            factorial = factorial.multiply(BigInteger.valueOf(i));
        }
        BigDecimal balance = new BigDecimal("1000.00"), rate = new BigDecimal("1.000137"), total = BigDecimal.ZERO;
        for (int day = 1; day < 8000; day++) {
            balance = balance.multiply(rate, MathContext.DECIMAL128);
            total = total.add(balance.divide(BigDecimal.valueOf(day), 6, RoundingMode.HALF_EVEN));
        }
        return spigot() + factorial.toString().hashCode() + total.hashCode();
    }
}
