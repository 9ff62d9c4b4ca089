/** Two loops allocate. The second takes nearly all the time. */
public class TwoLeaks {
    static Object sink;

    static void work() {
        for (int i = 0; i < 200; i++) sink = new int[2];
        for (int i = 0; i < 20_000; i++) sink = new long[30];
    }

    public static void main(String[] args) {
        for (int i = 0; i < 2000; i++) work();
    }
}
