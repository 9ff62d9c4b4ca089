// Reflection refuses a bad argument in the same way when that has become hot, and still wraps the callee's own exceptions.
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;

public class BadArguments {
    public long count;

    public BadArguments(int start) {
        count = start;
    }

    public int length(String text, char more) {
        return text.length() + more;
    }

    static void attempt(String name, Callable<?> call) {
        Set<String> outcomes = new TreeSet<>();
        for (int round = 0; round < 25_000; round++) {
            try {
                outcomes.add("gave " + call.call());
            } catch (Exception e) {
                outcomes.add(e.getClass().getSimpleName());
            }
        }
        System.out.println(name + ": " + outcomes);
    }

    public static void main(String[] args) throws Exception {
        Constructor<?> constructor = BadArguments.class.getConstructor(int.class);
        Method method = BadArguments.class.getMethod("length", String.class, char.class);
        Field field = BadArguments.class.getField("count");
        BadArguments receiver = new BadArguments(1);
        attempt("no number", () -> constructor.newInstance("1"));
        attempt("null for a number", () -> constructor.newInstance((Object) null));
        attempt("no string", () -> method.invoke(receiver, 1, 'a'));
        attempt("null for a character", () -> method.invoke(receiver, "", null));
        attempt("foreign receiver", () -> method.invoke("", "", 'a'));
        attempt("null receiver", () -> method.invoke(null, "", 'a'));
        attempt("callee's own", () -> method.invoke(receiver, null, 'a'));
        attempt("foreign owner", () -> field.get(""));
    }
}
