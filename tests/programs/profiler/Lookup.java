import java.util.LinkedList;
import java.util.List;

/** Looks harmless, and spends its time in a linear search that level 4 inlines. */
public class Lookup {
    static final List<Integer> REGIONS = new LinkedList<>();
    static final double[] RATES = new double[400];

    static double rate(int region) {
        return RATES[REGIONS.indexOf(region)];
    }

    static double price(int order) {
        double net = order % 20 * 4.5;
        return Math.floor(net * rate(1000 + order * 31 % RATES.length) * 100) / 100;
    }

    static double priceAll() {
        double sum = 0;
        for (int order = 0; order < 10_000; order++) sum += price(order);
        return sum;
    }

    public static void main(String[] args) {
        for (int i = 0; i < RATES.length; i++) {
            REGIONS.add(1000 + i);
            RATES[i] = 1 + i / 4000.0;
        }
        double sum = 0;
        for (int round = 0; round < 600; round++) sum = priceAll();
        System.out.println((long) sum);
    }
}
