/** On-stack replacement into the innermost of three loops, under a monitor, with locals of every kind alive. */
public class NestedEntry {
    static final Object LOCK = new Object();

    public static void main(String[] args) {
        long hash = 0;
        double scale = 0.5;
        float drift = 1;
        int[] row = new int[30_000];
        synchronized (LOCK) {
            for (int outer = 0; outer < 4; outer++) {
                int[] previous = row;
                for (int middle = 0; middle < 6; middle++) {
                    row = new int[previous.length + middle];
                    for (int inner = 0; inner < previous.length; inner++) {
                        row[inner] = previous[inner] * 3 + inner + middle;
                        hash = hash * 31 + row[inner];
                    }
                    drift += middle;
                }
                scale *= drift;
            }
            System.out.println(Thread.holdsLock(LOCK));
        }
        System.out.println(hash);
        System.out.println((long) scale);
        System.out.println(Thread.holdsLock(LOCK));
    }
}
