/**
 * A hot method catches for the first time when the stack has overflowed far below it. Only then is
 * its handler's class resolved, by a class loader that needs stack of its own.
 */
public class FirstCatch {
    static int descend(int depth) {
        return depth == 0 ? 0 : descend(depth - 1) + 1;
    }

    static int guarded(int depth) {
        try {
            return descend(depth);
        } catch (Throwable overflow) {
            return -1;
        }
    }

    public static void main(String[] args) {
        int sum = 0;
        for (int i = 0; i < 30_000; i++) {
            sum += guarded(3);
        }
        System.out.println(sum + " " + guarded(Integer.MAX_VALUE));
    }
}
