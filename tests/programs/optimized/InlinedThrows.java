/** Exceptions that cross inlined frames release those frames' locks and find the right handler. */
public class InlinedThrows {
    static final class Light extends RuntimeException {
        Light() {
            super(null, null, false, false);
        }
    }

    static final Light LIGHT = new Light();
    static final Object OUTER = new Object();
    int finished;

    synchronized int locked(int mode, int[] cells) {
        if (mode == 1) {
            throw LIGHT;
        }
        return cells[mode] / (mode - 3);
    }

    static synchronized int lockedTwice(InlinedThrows target, int mode, int[] cells) {
        synchronized (target) {
            try {
                return target.locked(mode, cells);
            } finally {
                target.finished++;
            }
        }
    }

    static int attempt(InlinedThrows target, int mode, int[] cells) {
        int progress = 1;
        try {
            synchronized (OUTER) {
                progress = 2;
                progress += new int[mode == 5 ? -1 : 1].length;
                return lockedTwice(target, mode, cells);
            }
        } catch (Light e) {
            return 10 + progress;
        } catch (ArithmeticException | NegativeArraySizeException e) {
            return 20 + progress;
        } catch (IndexOutOfBoundsException e) {
            return 30 + progress;
        }
    }

    public static void main(String[] args) {
        InlinedThrows target = new InlinedThrows();
        int[] cells = {30, 40, 50, 60};
        for (int rareMode = 0; rareMode <= 6; rareMode++) {
            long sum = 0;
            for (int i = 0; i < 20_000; i++) {
                try {
                    boolean isRare = i % 50 == 49;
                    sum += attempt(target, isRare ? rareMode : 0, isRare && rareMode == 6 ? null : cells);
                } catch (NullPointerException e) {
                    sum += e.getStackTrace().length == 0 || e.getStackTrace()[0].getMethodName().equals("locked") ? 1 : 0;
                }
            }
            boolean holdsAny = Thread.holdsLock(target) || Thread.holdsLock(OUTER) || Thread.holdsLock(InlinedThrows.class);
            System.out.println(rareMode + ": " + sum + " " + target.finished + " " + holdsAny);
        }
    }
}
