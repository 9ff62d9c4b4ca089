// jdk: 25
/** Binds scoped values around small tasks, which read them from a few calls down, as a request's context is read. */
public class ScopedLookups {
    record User(int id) {}

    static final ScopedValue<User> USER = ScopedValue.newInstance();
    static final ScopedValue<Integer> LIMIT = ScopedValue.newInstance();
    static int requests = 100_000;

    static long authorize(int item) {
        return item < LIMIT.get() ? USER.get().id() + item : -1;
    }

    static long handle(int request) {
        long sum = 0;
        for (int item = 0; item < 20; item++) {
            sum += authorize(item + (request & 15));
        }
        return sum;
    }

    static long serve() {
        long checksum = 0;
        for (int i = 0; i < requests; i++) {
            int request = i;
            checksum = checksum * 31 + ScopedValue.where(USER, new User(i)).call(() -> handle(request));
        }
        return checksum;
    }

    public static long run() {
        return ScopedValue.where(LIMIT, 30).call(ScopedLookups::serve);
    }
}
