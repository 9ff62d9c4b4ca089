import org.objectweb.asm.tree.*;

import java.lang.annotation.*;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Reflection shows the new file. An object from before goes on showing its own, although the pool is numbered anew. */
public class RedefinedReflection {
    @Inherited
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE, ElementType.METHOD, ElementType.FIELD, ElementType.PARAMETER, ElementType.TYPE_USE})
    @interface Label {
        String value();

        long number() default 0;
    }

    @Label("first")
    static class Subject {
        @Label("first")
        int field;

        @Label("first")
        int method(@Label("first") int parameter) {
            throw new IllegalStateException(StackWalker.getInstance().walk(frames -> frames.findFirst()).toString());
        }
    }

    static class Heir extends Subject {}

    static void relabel(List<? extends AnnotationNode> annotations, String text) {
        annotations.get(0).values = new ArrayList<>(List.of("value", text, "number", 1L << 40 | text.length()));
    }

    static void change(String text, int line) {
        Agent.redefine(Subject.class, Agent.edited(Agent.fileOf(Subject.class), false, node -> {
            MethodNode method = Agent.method(node, "method");
            relabel(node.visibleAnnotations, text);
            relabel(node.fields.get(0).visibleAnnotations, text);
            relabel(method.visibleAnnotations, text);
            relabel(method.visibleParameterAnnotations[0], text);
            relabel(method.visibleTypeAnnotations, text);
            node.sourceFile = line + ".java";
            ((LineNumberNode) method.instructions.get(1)).line = line;
        }));
    }

    static Method method() throws ReflectiveOperationException {
        return Subject.class.getDeclaredMethod("method", int.class);
    }

    static String show(Annotation... annotations) {
        return Arrays.stream(annotations).map(it -> ((Label) it).value() + ((Label) it).number()).toList().toString();
    }

    static void show(Method method) {
        System.out.println(show(method.getAnnotations()) + show(method.getParameterAnnotations()[0]));
    }

    public static void main(String[] args) throws Exception {
        System.out.println(show(Heir.class.getAnnotations()));
        Method first = method();
        change("second", 1000);
        Method second = method();
        change("the third", 2000);
        show(first);
        show(second);
        show(method());
        System.out.println(show(method().getAnnotatedReturnType().getAnnotations()));
        System.out.println(show(Subject.class.getDeclaredField("field").getAnnotations()));
        System.out.println(show(Heir.class.getAnnotations()));
        try {
            first.invoke(new Heir(), 0);
        } catch (java.lang.reflect.InvocationTargetException e) {
            System.out.println(e.getCause().getStackTrace()[0] + " " + e.getCause().getMessage());
        }
    }
}
