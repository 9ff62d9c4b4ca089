/** A recursion that is shallow by the time of its study, so that each level seems to take one branch only. */
public class Levels {
    static int visits;

    static void total(int depth) {
        visits++;
        if (depth == 0) return;
        for (int i = 0; i < 3; i++) total(depth - 1);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) total(i < 100 ? 3 : 1);
        System.out.println(visits);
    }
}
