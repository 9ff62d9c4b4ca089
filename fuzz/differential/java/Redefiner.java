import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.charset.StandardCharsets;
import java.util.function.ObjIntConsumer;

/** An agent that lets {@link Trial} give a class another revision. Each has other values in its constant pool. */
public final class Redefiner {
    /** The constant that {@code Node.REVISION} compiles to, without its last byte. */
    private static final String REVISION = "\u0003^\u00ED\u0000";

    private Redefiner() {}

    public static void premain(String options, Instrumentation instrumentation) {
        // Each program has a loader of its own, which cannot see this class.
        ObjIntConsumer<Class<?>> redefiner = (type, revision) -> redefine(instrumentation, type, revision);
        System.getProperties().put("redefiner", redefiner);
    }

    private static void redefine(Instrumentation instrumentation, Class<?> type, int revision) {
        try (InputStream in = type.getResourceAsStream(type.getName() + ".class")) {
            String file = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
            file = file.replace(REVISION + "\u0000", REVISION + (char) revision);
            // Any change of the pool makes all the methods new ones.
            file = file.replace(type.getName() + ".java", type.getName() + ".jav" + (char) ('a' + revision));
            instrumentation.redefineClasses(new ClassDefinition(type, file.getBytes(StandardCharsets.ISO_8859_1)));
        } catch (IOException | ClassNotFoundException | UnmodifiableClassException e) {
            throw new AssertionError(e);
        }
    }
}
