import static org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.objectweb.asm.*;

/** The error for a class file with one fault, and the first line of its message. */
public class RefusedFiles {
    static final String OBJECT = "java/lang/Object";

    static byte[] file(int version, int access, Consumer<ClassWriter> content) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(version, access, "Sample", null, OBJECT, null);
        content.accept(writer);
        return writer.toByteArray();
    }

    static byte[] with(Consumer<ClassWriter> content) { return file(V17, ACC_PUBLIC, content); }

    static byte[] running(Consumer<MethodVisitor> body) {
        return with(writer -> {
            MethodVisitor code = writer.visitMethod(0, "run", "()V", null, null);
            body.accept(code);
            code.visitInsn(RETURN);
            code.visitMaxs(0, 0);
        });
    }

    interface Definer { Class<?> define(byte[] file) throws Exception; }

    static void show(Definer definer, byte[] file) throws Exception {
        try {
            Class<?> type = definer.define(file);
            System.out.println(type.getModifiers() + " " + Arrays.toString(type.getDeclaredFields()) + ", sealed: " + type.isSealed());
        } catch (LinkageError e) {
            System.out.println(e.toString().lines().findFirst().get());
        }
    }

    static void show(byte[] file) throws Exception {
        show(bytes -> new ClassLoader() { Class<?> define() { return defineClass("Sample", bytes, 0, bytes.length); } }.define(), file);
    }

    static byte[] changed(byte[] file, UnaryOperator<byte[]> change) { return change.apply(file); }

    public static void main(String[] args) throws Exception {
        for (int version : new int[] {44, 62, 0xFFFF << 16 | 61, 0xFFFF << 16 | 60, 1 << 16 | 61}) show(file(version, 0, w -> { }));
        show(file(V9, ACC_MODULE, w -> w.newModule("m")));
        show(with(w -> w.newModule("m")));
        show(file(V17, ACC_ABSTRACT | ACC_FINAL, w -> { }));
        show(with(w -> w.visitField(ACC_PUBLIC | ACC_PRIVATE, "f", "I", null, null)));
        show(with(w -> w.visitField(0, "a;b", "I", null, null)));
        for (String type : new String[] {"V", "La//b;", "[".repeat(256) + "I"}) show(with(w -> w.visitField(0, "f", type, null, null)));
        show(with(w -> w.visitMethod(ACC_ABSTRACT | ACC_STATIC, "m", "()V", null, null)));
        show(with(w -> w.newConstantDynamic("c", "I", new Handle(H_INVOKESTATIC, "A", "b", "()I", false))));
        show(file(V1_8, 0, w -> w.newConstantDynamic("c", "I", new Handle(H_INVOKESTATIC, "A", "b", "()I", false))));
        show(with(w -> { w.visitNestHost("Host"); w.visitNestMember("Member"); }));
        show(file(V17, ACC_INTERFACE | ACC_ABSTRACT, w -> w.visitMethod(ACC_PUBLIC | ACC_ABSTRACT, "<init>", "()I", null, null)));
        show(changed(with(w -> { }), file -> Arrays.copyOf(file, file.length + 1)));
        show(changed(with(w -> w.visitOuterClass("Outer", null, null)), file -> { file[file.length - 5] = 6; return file; }));
        // Flags that have no meaning in their place are ignored.
        show(file(V17, ACC_PRIVATE | ACC_STATIC | ACC_NATIVE, w -> w.visitField(ACC_ABSTRACT, "f", "I", null, null)));
        // An attribute means nothing in a file that is older than it.
        for (int version : new int[] {V16, V17}) show(file(version, 0, w -> w.visitPermittedSubclass("Other")));

        show(running(code -> { code.visitLdcInsn("text"); code.visitInsn(ARRAYLENGTH); }));
        show(running(code -> { code.visitLdcInsn("text"); code.visitMethodInsn(INVOKEVIRTUAL, OBJECT, "finalize", "()V", false); }));
        show(running(code -> { code.visitLdcInsn("text"); code.visitMethodInsn(INVOKESPECIAL, OBJECT, "<init>", "()V", false); }));
        // No descriptor can name a hidden class.
        show(bytes -> MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass(), running(code -> {
            code.visitVarInsn(ALOAD, 0);
            code.visitMethodInsn(INVOKESTATIC, "Other", "take", "(LSample;)V", false);
        }));
    }
}
