package shop;

import java.time.Year;
import java.util.List;

public record Till(Prices prices) {
    public int total(List<String> items) {
        int net = 0;
        for (String item : items) {
            net += item.isEmpty() ? 0 : prices.of(item);
        }
        if (net < 0) {
            throw new IllegalStateException("a negative total");
        }
        return net + net * Prices.taxPercent() / 100;
    }

    public String receipt(List<String> items) {
        return Year.now() + ": " + total(items);
    }
}
