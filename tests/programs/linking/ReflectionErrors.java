import java.lang.reflect.Array;
import java.util.List;

/** The exceptions of reflection's natives, with their messages. */
public class ReflectionErrors {
    record Box<T>(T content) { }

    interface Action { void run() throws Exception; }

    public static void main(String[] args) {
        Object[] objects = {1};
        int[] ints = {1};
        List<Action> actions = List.of(
                () -> Array.getInt(objects, 0), () -> Array.getInt(objects, 5), () -> Array.setInt(objects, 0, 1),
                () -> Array.getInt("text", 0), () -> Array.getByte(ints, 0), () -> Array.set(ints, 0, null),
                () -> Array.set(ints, 5, null), () -> Array.set(ints, 0, "text"), () -> Array.set(ints, 5, "text"),
                () -> Array.newInstance(void.class, 1), () -> Array.newInstance(void.class, -1),
                () -> Array.newInstance(int.class, 1, -2), () -> Array.newInstance(int.class, new int[256]),
                () -> Class.forName("z".repeat(70_000)), () -> Class.forName("[V"), () -> Class.forName("int"),
                () -> new ClassLoader() { { defineClass("z".repeat(70_000), new byte[4], 0, 4); } });
        for (Action action : actions) {
            try {
                action.run();
                System.out.println("passes");
            } catch (Exception | LinkageError e) {
                System.out.printf("%.100s%n", e);
            }
        }
        System.out.println(Box.class.getRecordComponents()[0].getGenericSignature() == "TT;");
    }
}
