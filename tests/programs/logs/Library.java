import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;

/** Hot code that inlines the library methods which class loading also runs, and that depends on hashes and order. */
public class Library {
    static final class Late {
        static final String TEXT = String.valueOf("some/words.in/a.path");
    }

    static final Map<Object, Integer> COUNTS = new HashMap<>();

    static int test(String text, Object key, ToIntFunction<String> measure) {
        int sum = text.indexOf('.') + text.lastIndexOf('/') + measure.applyAsInt(text);
        for (int i = 0; i < text.length(); i++) {
            sum += text.charAt(i);
        }
        return sum + COUNTS.merge(key, 1, Integer::sum) + new StringBuilder().append(text).append('x').toString().hashCode();
    }

    public static void main(String[] args) {
        Object[] keys = {new Object(), new Object(), "key", Library.class};
        int sum = 0;
        for (int i = 0; i < 20_000; i++) {
            sum += test(i < 1000 ? "first.text/" : Late.TEXT, keys[i % 4], String::length);
        }
        System.out.println(sum);
        System.out.println(keys[0].hashCode());
        System.out.println(Set.of("a", "b", "c", "d", "e", "f", "g", "h", "i", "j"));
    }
}
