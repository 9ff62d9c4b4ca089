import static org.objectweb.asm.Opcodes.*;

import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;

/** Wraps native methods of Thread, as a detector of blocking calls does. The wrappers count in a system property. */
public class WrappedNatives implements ClassFileTransformer {
    static final String PREFIX = "$$wrapped$$";

    static void wrap(ClassNode node, String name) {
        MethodNode wrapped = node.methods.stream()
                .filter(method -> method.name.startsWith(name) && (method.access & ACC_NATIVE) != 0)
                .findFirst()
                .orElseThrow();
        MethodNode wrapper = new MethodNode(wrapped.access & ~ACC_NATIVE, wrapped.name, wrapped.desc, null, null);
        wrapped.name = PREFIX + wrapped.name;
        wrapped.access = ACC_PRIVATE | ACC_STATIC | ACC_NATIVE;
        wrapper.visitMethodInsn(INVOKESTATIC, "java/lang/System", "getProperties", "()Ljava/util/Properties;", false);
        wrapper.visitLdcInsn("counter");
        wrapper.visitMethodInsn(INVOKEVIRTUAL, "java/util/Properties", "get", "(Ljava/lang/Object;)Ljava/lang/Object;", false);
        wrapper.visitMethodInsn(INVOKEINTERFACE, "java/lang/Runnable", "run", "()V", true);
        for (Type argument : Type.getArgumentTypes(wrapped.desc)) wrapper.visitVarInsn(argument.getOpcode(ILOAD), 0);
        wrapper.visitMethodInsn(INVOKESTATIC, node.name, wrapped.name, wrapped.desc, false);
        wrapper.visitInsn(Type.getReturnType(wrapped.desc).getOpcode(IRETURN));
        node.methods.add(wrapper);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
        if (old != Thread.class) return null;
        return Agent.edited(file, true, node -> {
            for (String method : new String[] {"sleep", "holdsLock", "yield"}) wrap(node, method);
        });
    }

    static int calls;

    public static void main(String[] args) throws Exception {
        WrappedNatives transformer = new WrappedNatives();
        System.getProperties().put("counter", (Runnable) () -> calls++);
        Agent.instrumentation.addTransformer(transformer, true);
        Agent.instrumentation.setNativeMethodPrefix(transformer, PREFIX);
        Agent.instrumentation.retransformClasses(Thread.class);
        int before = calls, held = 0;
        for (int i = 0; i < 60_000; i++) held += Thread.holdsLock(args) ? 1 : 0;
        long start = System.nanoTime();
        Thread.sleep(20);
        Thread.yield();
        int made = calls - before;
        System.out.println((System.nanoTime() - start >= 20_000_000) + " " + held);
        System.out.println(made + " calls");
    }
}
