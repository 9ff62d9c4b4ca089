/** Code that a static initializer has made hot serves that thread alone, until the class is ready or has failed. */
public class Initializing {
    static final int READ = 0, CALL = 1, MAKE = 2;
    static final Thread[] OTHERS = new Thread[3];
    static final int[] SEEN = new int[3];

    static class Table {
        static int value = 1;
        final int made = value;

        static int current() {
            return value;
        }

        static {
            System.out.println(warmUp(false));
            startOthers();
            value = 2;
        }
    }

    static class Broken {
        static int value = 1;

        static {
            System.out.println(warmUp(true));
            if (value == 1) throw new IllegalStateException();
        }
    }

    static int use(int way, boolean broken) {
        if (broken) return Broken.value;
        return way == READ ? Table.value : way == CALL ? Table.current() : new Table().made;
    }

    static int warmUp(boolean broken) {
        int sum = 0;
        for (int i = 0; i < 60_000; i++) sum += use(i % 3, broken);
        return sum;
    }

    /** A thread that did not wait for the initializer would end within the time that it is given here. */
    static void startOthers() {
        for (int way = READ; way <= MAKE; way++) {
            int own = way;
            OTHERS[way] = new Thread(() -> SEEN[own] = use(own, false));
            OTHERS[way].start();
            try {
                OTHERS[way].join(100);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println(Table.value);
        for (Thread other : OTHERS) other.join();
        System.out.println(java.util.Arrays.toString(SEEN));
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                System.out.println(use(READ, true));
            } catch (LinkageError e) {
                System.out.println(e.getClass().getName());
            }
        }
    }
}
