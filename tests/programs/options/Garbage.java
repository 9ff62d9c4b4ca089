// Allocates 100 MB, of which each array lives through about one collection of a small eden.
public class Garbage {
    static final Object[] RECENT = new Object[100];

    public static void main(String[] args) {
        for (int i = 0; i < 100_000; i++) RECENT[i % RECENT.length] = new byte[1000];
    }
}
