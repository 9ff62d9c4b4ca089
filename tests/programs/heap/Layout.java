// flags: --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED --add-exports=java.base/jdk.internal.vm.annotation=ALL-UNNAMED
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Contended;

/** Prints the size of a reference, and which fields lie in different cache lines. */
public class Layout {
    static class Groups {
        int plain;
        @Contended("pair") int first;
        @Contended int alone;
        @Contended int apart;
        @Contended("pair") long second;
    }

    static class Heir extends Groups {
        int own;
    }

    static final Unsafe U = Unsafe.getUnsafe();

    static boolean areApart(long one, long other) {
        return Math.abs(one - other) >= 128;
    }

    public static void main(String[] args) throws Exception {
        System.out.println(U.arrayIndexScale(Object[].class));
        Class<?> cell = Class.forName("java.util.concurrent.atomic.Striped64$Cell");
        System.out.println(areApart(0, U.objectFieldOffset(cell, "value")));
        long own = U.objectFieldOffset(Heir.class, "own");
        String[] names = {"plain", "first", "second", "alone", "apart"};
        for (String name : names) {
            long offset = U.objectFieldOffset(Groups.class, name);
            for (String other : names) {
                System.out.print(areApart(offset, U.objectFieldOffset(Groups.class, other)) ? 'x' : '.');
            }
            System.out.println(areApart(offset, own) ? 'x' : '.');
        }
    }
}
