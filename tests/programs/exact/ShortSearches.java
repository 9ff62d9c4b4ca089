/** Loops of a few decided iterations with other ways out, which level 4 unrolls as it parses them. */
public class ShortSearches {
    static final int[] PRIMES = {2, 3, 5, 7};

    static boolean isAmong(int wanted, int... all) {
        for (int each : all) {
            if (each == wanted) {
                return true;
            }
        }
        return false;
    }

    /** Each way out leads to code with a loop of its own. */
    static int search(int number) {
        int total = 0;
        rounds:
        for (int round = number & 3; round >= 0; round--) {
            int index;
            for (index = 0; index < PRIMES.length; index++) {
                if ((number + round) % PRIMES[index] == 0) {
                    break;
                } else if (number % 11 == index) {
                    continue rounds;
                } else if (number % 13 == index) {
                    break rounds;
                } else if (number % 17 == index) {
                    for (int i = 0; i < number % 5; i++) {
                        total += i * index;
                    }
                    return total;
                } else if (number % 1009 == index) {
                    throw new IllegalStateException("at " + index);
                }
                total = 3 * total + index;
            }
            for (int i = 0; i < index + round; i++) {
                total += i ^ number;
            }
        }
        return isAmong(total & 7, 1, number & 7, 4) ? total : -total;
    }

    public static void main(String[] args) {
        long hash = 0;
        for (int number = 0; number < 60_000; number++) {
            try {
                hash = 31 * hash + search(number);
            } catch (IllegalStateException e) {
                hash += e.getMessage().hashCode();
            }
        }
        System.out.println(hash);
    }
}
