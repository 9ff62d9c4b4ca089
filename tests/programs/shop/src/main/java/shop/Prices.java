package shop;

public final class Prices {
    public int of(String item) {
        return item.length();
    }

    public static int taxPercent() {
        return 20;
    }
}
