package shop;

import java.util.List;

public final class Prices {
    public record Money(long cents) {
        Money plus(Money other) {
            return new Money(cents + other.cents);
        }
    }

    public interface Discount {
        long apply(long cents);
    }

    private Prices() {}

    public static int units(int[] quantities) {
        int sum = 0;
        for (int quantity : quantities) {
            sum += quantity;
        }
        return sum;
    }

    public static long total(List<Money> prices, Discount discount) {
        Money sum = new Money(0);
        for (Money price : prices) {
            sum = sum.plus(price);
        }
        return discount.apply(sum.cents());
    }

    public static int countCommas(String line) {
        int commas = 0;
        for (int i = 0; i < line.length(); i++) {
            if (line.charAt(i) == ',') {
                commas++;
            }
        }
        return commas;
    }
}
