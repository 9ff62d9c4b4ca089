// flags: -XX:-OmitStackTraceInFastThrow
/** An exception that one handler ignores must still be whole for another, and when its frame is deoptimized. */
public class CaughtChecks {
    static final int[] CELLS = {1, 0, 2};
    static final Object[] THINGS = {"text", null, 5};
    static final Object LOCK = new Object();
    static int cleanups;

    static int fail(int i) {
        try {
            return switch (i % 4) {
                case 0 -> 10 / CELLS[i % 3];
                case 1 -> CELLS[i % 5];
                default -> ((String) THINGS[i % 3]).length();
            };
        } finally {
            cleanups++;
        }
    }

    static int survive(int i, boolean isLate) {
        try {
            synchronized (LOCK) {
                return fail(i);
            }
        } catch (ArithmeticException | NullPointerException e) {
            return Thread.holdsLock(LOCK) ? -1 : -2;
        } catch (ArrayIndexOutOfBoundsException e) {
            return isLate ? e.getMessage().hashCode() + e.getStackTrace()[0].getLineNumber() : -3;
        } catch (RuntimeException e) {
            return e.getClass().getName().length();
        }
    }

    /** The handler's first guard sends the interpreter back to the load. */
    static int retry(int i, boolean isLate) {
        cleanups += 3;
        try {
            return CELLS[i % 5];
        } catch (ArrayIndexOutOfBoundsException e) {
            return isLate ? e.getMessage().hashCode() : -4;
        }
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 30_000; i++) sum = sum * 31 + survive(i, i > 29_900) + retry(i, i > 29_950);
        System.out.println(sum + " " + cleanups);
    }
}
