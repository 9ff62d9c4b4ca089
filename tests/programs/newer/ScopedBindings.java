// flags: --enable-preview
// Scoped values in hot code, across yields, and after an overflow has cut the library's clean-up short.

public class ScopedBindings {
    static final ScopedValue<Integer> DEPTH = ScopedValue.newInstance();
    static final ScopedValue<String> NAME = ScopedValue.newInstance();
    static long sum;
    static int wrong;

    static void nest(int depth) {
        if (depth == 0) return;
        ScopedValue.where(DEPTH, depth).run(() -> {
            nest(depth - 1);
            if (depth == 2 && sum % 64 == 0) Thread.yield();
            sum = sum * 3 + DEPTH.get() + NAME.orElse("").length();
        });
    }

    static void overflow(int depth) {
        ScopedValue.where(DEPTH, depth).run(() -> {
            try {
                overflow(depth + 1);
            } catch (StackOverflowError e) {
                if (DEPTH.get() != depth) wrong++;
            }
        });
    }

    static void work() {
        ScopedValue.where(NAME, "outer").run(() -> {
            for (int i = 0; i < 20_000; i++) nest(i % 5);
            for (int i = 0; i < 10; i++) overflow(0);
            System.out.println(sum + " " + wrong + " " + NAME.get() + " " + DEPTH.isBound());
        });
        System.out.println(NAME.isBound());
    }

    public static void main(String[] args) throws InterruptedException {
        work();
        Thread.startVirtualThread(ScopedBindings::work).join();
    }
}
