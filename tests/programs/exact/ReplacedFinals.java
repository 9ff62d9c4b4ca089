// flags: --add-opens java.base/java.util=ALL-UNNAMED
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import sun.misc.Unsafe;

/** Final fields of the class library are replaced, in constants and in new objects, after code has been compiled. */
public class ReplacedFinals {
    static final List<String> NAMES = Collections.unmodifiableList(List.of("old"));
    static final Optional<String> CHOICE = Optional.of("old");
    static volatile Consumer<Object> visitor = entry -> {};

    static int ofConstants() {
        return 100 * NAMES.get(0).length() + CHOICE.get().length();
    }

    static int ofNewObject() {
        var entry = new SimpleImmutableEntry<>("key", "old");
        visitor.accept(entry);
        return entry.getValue().length();
    }

    static void report() {
        long sum = 0;
        for (int i = 0; i < 30_000; i++) sum += 1000 * ofConstants() + ofNewObject();
        System.out.println(sum / 30_000.0);
    }

    static Field opened(Class<?> holder, String name) {
        try {
            Field field = holder.getDeclaredField(name);
            field.setAccessible(true);
            return field;
        } catch (NoSuchFieldException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Throwable {
        Unsafe unsafe = (Unsafe) opened(Unsafe.class, "theUnsafe").get(null);
        Consumer<Object> replacer =
                new Consumer<>() {
                    int calls;

                    @Override
                    public void accept(Object entry) {
                        if (++calls > 45_000) {
                            long offset = unsafe.objectFieldOffset(opened(entry.getClass(), "value"));
                            unsafe.putObject(entry, offset, "longer");
                        }
                    }
                };
        visitor = replacer;
        report();
        opened(Class.forName("java.util.Collections$UnmodifiableList"), "list").set(NAMES, List.of("newer"));
        report();
        MethodHandles.lookup().unreflectSetter(opened(Optional.class, "value")).invoke(CHOICE, "replaced");
        report();
    }
}
