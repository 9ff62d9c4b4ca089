// Has an even branch, an allocation that is removed, and one that is removed once its method is inlined.
public class Watched {
    record Pair(int left, int right) {}

    static Pair pair(int value) {
        return new Pair(value, 1);
    }

    static int test(int value) {
        int[] cell = {value};
        if ((value & 1) == 0) {
            cell[0] += pair(value).left();
        }
        return cell[0];
    }

    public static void main(String[] args) {
        for (int i = 0; i < 40_000; i++) {
            test(i);
        }
    }
}
