/** Clones of two classes, short copies of references, and a lock that its owner enters again. */
public class ClonesAndLocks {
    abstract static class Row implements Cloneable {
        int version = 3;
        Object owner;

        Row copy() {
            try {
                return (Row) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static class Narrow extends Row {
        long key = 4;
    }

    static class Wide extends Row {
        Object left, right;
    }

    static int steps = 1_000_000;
    static Row[] originals = {new Narrow(), new Wide()};
    static Row[] page = new Row[16];
    static Object[] saved = new Object[16];

    static synchronized int depthOf(int levels) {
        return levels == 0 ? 0 : depthOf(levels - 1) + 1;
    }

    public static long run() {
        long checksum = 0;
        for (int i = 0; i < steps; i++) {
            Row row = originals[i & 1].copy();
            page[i & 15] = row;
            System.arraycopy(page, 0, saved, 0, 4 + (i & 7));
            checksum = checksum * 31 + row.version + depthOf(i & 7);
        }
        return checksum;
    }
}
