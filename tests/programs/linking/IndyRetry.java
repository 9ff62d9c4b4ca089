import org.objectweb.asm.*;

import java.lang.invoke.*;

public class IndyRetry {
    static int calls;

    public static CallSite boot(MethodHandles.Lookup l, String n, MethodType t) {
        if (calls++ == 0) throw new IllegalStateException();
        return new ConstantCallSite(MethodHandles.empty(t));
    }

    public static void main(String[] a) throws Throwable {
        ClassWriter w = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        w.visit(61, 1, "Site", null, "java/lang/Object", null);
        MethodVisitor m = w.visitMethod(9, "run", "()V", null, null);
        m.visitInvokeDynamicInsn(
                "x",
                "()V",
                new Handle(
                        Opcodes.H_INVOKESTATIC,
                        "IndyRetry",
                        "boot",
                        "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;",
                        false));
        m.visitInsn(Opcodes.RETURN);
        m.visitMaxs(0, 0);
        MethodHandle h =
                MethodHandles.lookup()
                        .findStatic(
                                MethodHandles.lookup().defineClass(w.toByteArray()),
                                "run",
                                MethodType.methodType(void.class));
        for (int i = 0; i < 2; i++)
            try {
                h.invokeExact();
                System.out.println("linked");
            } catch (LinkageError e) {
                System.out.println(e.getClass().getName());
            }
        System.out.println("bootstrap calls: " + calls);
    }
}
