// flags: --add-exports=java.base/jdk.internal.access=ALL-UNNAMED --add-exports=java.base/jdk.internal.reflect=ALL-UNNAMED
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import jdk.internal.access.SharedSecrets;
import jdk.internal.reflect.ConstantPool;

/** Libraries read a lambda's target from its constant pool. Each view of each entry gives a value or an exception. */
public class ConstantPoolViews {
    static class Sample {
        static long total = 1L << 40;

        Object use(List<String> list) { return list.size() + total + "x" + new StringBuilder(); }
    }

    public static void main(String[] args) {
        new Sample().use(List.of());
        ConstantPool pool = SharedSecrets.getJavaLangAccess().getConstantPool(Sample.class);
        List<IntFunction<Object>> views = List.of(
                pool::getTagAt, pool::getClassAt, pool::getMethodAt, pool::getMethodAtIfLoaded, pool::getFieldAt,
                pool::getFieldAtIfLoaded, pool::getClassRefIndexAt, pool::getNameAndTypeRefIndexAt, pool::getLongAt,
                index -> Arrays.toString(pool.getMemberRefInfoAt(index)),
                index -> Arrays.toString(pool.getNameAndTypeRefInfoAt(index)));
        for (int index = -1; index <= pool.getSize(); index++) {
            for (IntFunction<Object> view : views) {
                try {
                    System.out.println(index + " " + view.apply(index));
                } catch (IllegalArgumentException e) {
                    if (!e.getMessage().startsWith("Wrong type")) System.out.println(index + " " + e);
                }
            }
        }
    }
}
