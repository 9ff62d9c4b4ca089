import static org.objectweb.asm.Opcodes.*;

import org.objectweb.asm.tree.*;

import java.lang.instrument.ClassDefinition;
import java.util.function.Consumer;

/** What a redefinition may not do. A refused one changes nothing, not even another class of the same request. */
public class RefusedRedefinitions {
    static class Subject {
        int count;

        static String text() {
            return "old";
        }

        void idle() {}
    }

    static class Bystander {
        static String text() {
            return "old";
        }
    }

    record Box(java.util.List<String> items) {}

    static void attempt(String what, Class<?> type, byte[] file) {
        byte[] harmless = Agent.edited(Agent.fileOf(Bystander.class), true, Agent.replacing("old", "new"));
        try {
            Agent.instrumentation.redefineClasses(
                    new ClassDefinition(Bystander.class, harmless), new ClassDefinition(type, file));
        } catch (UnsupportedOperationException e) {
            System.out.println(what + ": " + e.getMessage());
        } catch (Exception | LinkageError e) {
            System.out.println(what + ": " + e.getClass().getName());
        }
        System.out.println("  " + Subject.text() + " " + Bystander.text());
    }

    static void attempt(String what, Consumer<ClassNode> edit) {
        attempt(what, Subject.class, Agent.edited(Agent.fileOf(Subject.class), true, Agent.replacing("old", "new").andThen(edit)));
    }

    static void givesAnInt(ClassNode node) {
        InsnList code = Agent.method(node, "text").instructions;
        code.insertBefore(code.getLast(), new InsnNode(ICONST_0));
    }

    public static void main(String[] args) {
        attempt("field added", node -> node.fields.add(new FieldNode(0, "more", "I", null, null)));
        attempt("field renamed", node -> node.fields.get(0).name = "other");
        attempt("field made volatile", node -> node.fields.get(0).access |= ACC_VOLATILE);
        attempt("method added", node -> node.methods.add(new MethodNode(ACC_NATIVE, "more", "()V", null, null)));
        attempt("method removed", node -> node.methods.remove(Agent.method(node, "idle")));
        attempt("method made public", node -> Agent.method(node, "idle").access |= ACC_PUBLIC);
        attempt("interface added", node -> node.interfaces.add("java/io/Serializable"));
        attempt("superclass changed", node -> node.superName = "java/lang/Exception");
        attempt("class made final", node -> node.access |= ACC_FINAL);
        attempt("nest left", node -> node.nestHostClass = null);
        attempt("renamed", node -> node.name = "Other");
        attempt("too new", node -> node.version = 99);
        attempt("unsafe", RefusedRedefinitions::givesAnInt);
        attempt("truncated", Subject.class, java.util.Arrays.copyOf(Agent.fileOf(Subject.class), 40));
        Consumer<ClassNode> erase = node -> node.recordComponents.get(0).signature = null;
        attempt("component erased", Box.class, Agent.edited(Agent.fileOf(Box.class), true, erase));
        Runnable lambda = () -> {};
        for (Class<?> type : new Class<?>[] {int.class, int[].class, lambda.getClass()}) {
            attempt("modifiable " + Agent.instrumentation.isModifiableClass(type), type, Agent.fileOf(Subject.class));
        }
        attempt("methods in another order", node -> java.util.Collections.reverse(node.methods));
    }
}
