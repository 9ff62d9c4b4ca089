/** What serializers ask of each class: whether it is anonymous, local, a member or a record. */
public class ClassKinds {
    static int rounds = 10000;
    static Class<?>[] classes = {String.class, Point.class, java.util.Map.Entry.class, int[].class, Thread.State.class};

    record Point(int x, int y) {}

    static long pass() {
        long sum = 0;
        for (Class<?> c : classes) {
            sum = sum * 2 + (c.isAnonymousClass() || c.isLocalClass() ? 1 : 0);
            sum = sum * 2 + (c.isMemberClass() ? 1 : 0);
            sum = sum * 2 + (c.isRecord() ? 1 : 0);
            sum = sum * 2 + (c.getNestHost() == c ? 1 : 0);
        }
        return sum;
    }

    public static long run() {
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            checksum = checksum * 31 + pass();
        }
        return checksum;
    }
}
