import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.Arrays;

/** A redefinition renames a private method, and the next one takes that back. */
public class AddedMethods {
    static class Subject {
        static int call() {
            return first();
        }

        private static int first() {
            return 100_001;
        }
    }

    static void rename(ClassNode node) {
        Agent.method(node, "first").name = "second";
        ((MethodInsnNode) Agent.method(node, "call").instructions.getLast().getPrevious()).name = "second";
    }

    static MethodHandle privateMethod() throws IllegalAccessException {
        Method[] found =
                Arrays.stream(Subject.class.getDeclaredMethods())
                        .filter(method -> !method.getName().equals("call"))
                        .toArray(Method[]::new);
        System.out.println(Arrays.stream(found).map(Method::getName).toList());
        return MethodHandles.lookup().unreflect(found[0]);
    }

    static void callDeleted(MethodHandle handle) throws Throwable {
        try {
            System.out.println((int) handle.invokeExact());
        } catch (NoSuchMethodError e) {
            System.out.println("NoSuchMethodError");
        }
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle first = privateMethod();
        long sum = 0;
        for (int i = 0; i < 30_000; i++) sum += Subject.call() + (int) first.invokeExact();
        System.out.println(sum);

        Agent.redefine(Subject.class, Agent.replacing(100_001, 200_003).andThen(AddedMethods::rename));
        MethodHandle second = privateMethod();
        callDeleted(first);
        System.out.println(Subject.call());

        Agent.redefine(Subject.class, Agent.fileOf(Subject.class));
        privateMethod();
        System.out.println(Subject.call());
        callDeleted(second);
        try {
            Agent.redefine(Subject.class, node -> {
                rename(node);
                Agent.method(node, "second").access = Opcodes.ACC_STATIC;
            });
        } catch (UnsupportedOperationException e) {
            System.out.println(e.getMessage());
        }
    }
}
