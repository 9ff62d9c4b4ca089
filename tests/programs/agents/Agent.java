import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodNode;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.function.Consumer;

/** Lends its Instrumentation to a test's program, with ways to edit a class file. */
public class Agent {
    static Instrumentation instrumentation;
    static String options;

    public static void premain(String given, Instrumentation lent) {
        options = given;
        instrumentation = lent;
    }

    public static void agentmain(String given, Instrumentation lent) {
        premain(given, lent);
    }

    static byte[] fileOf(Class<?> type) {
        try (InputStream in = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Most tools keep the constant pool and append to it. Others number it anew. */
    static byte[] edited(byte[] file, boolean keepsPool, Consumer<ClassNode> edit) {
        ClassReader reader = new ClassReader(file);
        ClassNode node = new ClassNode();
        reader.accept(node, 0);
        edit.accept(node);
        ClassWriter writer = new ClassWriter(keepsPool ? reader : null, ClassWriter.COMPUTE_MAXS);
        node.accept(writer);
        return writer.toByteArray();
    }

    static MethodNode method(ClassNode node, String nameAndType) {
        return node.methods.stream()
                .filter(method -> (method.name + method.desc).startsWith(nameAndType))
                .findFirst()
                .orElseThrow();
    }

    static Consumer<ClassNode> replacing(Object from, Object to) {
        return node -> {
            for (MethodNode method : node.methods) {
                for (Object instruction : method.instructions.toArray()) {
                    if (instruction instanceof LdcInsnNode load && load.cst.equals(from)) load.cst = to;
                }
            }
        };
    }

    static void redefine(Class<?> type, Consumer<ClassNode> edit) {
        redefine(type, edited(fileOf(type), true, edit));
    }

    static void redefine(Class<?> type, byte[] file) {
        try {
            instrumentation.redefineClasses(new ClassDefinition(type, file));
        } catch (ClassNotFoundException | UnmodifiableClassException e) {
            throw new IllegalStateException(e);
        }
    }
}
