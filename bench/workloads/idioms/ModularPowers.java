import java.math.BigInteger;
import java.util.Random;

/** Modular powers of 1,024 and 2,048 bits, as RSA and Diffie-Hellman compute them. */
public class ModularPowers {
    static int rounds = 4;
    static BigInteger base = new BigInteger(2000, new Random(1));
    static BigInteger modulus = new BigInteger(2048, new Random(2)).setBit(0);
    static BigInteger half = modulus.shiftRight(1024).setBit(0);

    public static long run() {
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            checksum = checksum * 31 + base.modPow(base, modulus).hashCode() + base.modPow(half, half).hashCode();
        }
        return checksum;
    }
}
