/* Methods with the habits that the policy has rules for. The property `habit` names the one to show. */
public class Habits {
    static int plain(int x) {
        return (x & 1) == 0 ? x * 31 : x >>> 3;
    }

    static int other(int x) {
        return (x & 2) == 0 ? x * 17 : x >>> 5;
    }

    /** Level 4 leaves a negative length to the interpreter, each time. */
    static int stormy(int length) {
        try {
            return new int[length].length;
        } catch (NegativeArraySizeException e) {
            return 1;
        }
    }

    static int length(int[] array) {
        try {
            return array.length;
        } catch (NullPointerException e) {
            return -1;
        }
    }

    /** Each phase takes a branch that none before it has. */
    static int fickle(int phase) {
        if (phase == 1) return 10;
        if (phase == 2) return 20;
        if (phase == 3) return 30;
        return 0;
    }

    public static void main(String[] args) throws InterruptedException {
        long sum = 0;
        switch (System.getProperty("habit", "steady")) {
            case "steady" -> {
                for (int i = 0; i < 30_000; i++) sum += plain(i) + other(i);
            }
            case "rare" -> {
                for (int i = 0; i < 300; i++) {
                    sum += plain(i);
                    if (i == 150) Thread.sleep(2000);
                }
            }
            case "stormy" -> {
                for (int i = 0; i < 300_000; i++) sum += stormy(i < 10_000 ? 2 : -1);
            }
            case "nulls" -> {
                for (int i = 0; i < 20_000; i++) sum += length(i < 10_000 ? new int[1] : null);
            }
            case "fickle" -> {
                for (int i = 0; i < 40_000; i++) sum += fickle(i / 10_000);
            }
            default -> throw new IllegalArgumentException();
        }
        System.out.println(sum);
    }
}
