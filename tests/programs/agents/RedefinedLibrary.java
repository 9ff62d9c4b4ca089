import static org.objectweb.asm.Opcodes.*;

import org.objectweb.asm.tree.*;

import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/** Methods of the class library that compilers know by name, changed while a loop calls them, or as they are loaded. */
public class RedefinedLibrary {
    static final int ROUNDS = 60_000, MAGIC = 123_456_789;
    static final int[] NUMBERS = new int[64];

    /** Makes the method give 42 if `probe` leaves MAGIC on the stack. */
    static Consumer<ClassNode> answering(String method, AbstractInsnNode... probe) {
        return node -> {
            InsnList start = new InsnList();
            LabelNode usual = new LabelNode();
            for (AbstractInsnNode instruction : probe) start.add(instruction);
            start.add(new LdcInsnNode(MAGIC));
            start.add(new JumpInsnNode(IF_ICMPNE, usual));
            start.add(new IntInsnNode(BIPUSH, 42));
            start.add(new InsnNode(IRETURN));
            start.add(usual);
            start.add(new FrameNode(F_SAME, 0, null, 0, null));
            start.add(new InsnNode(NOP));
            Agent.method(node, method).instructions.insert(start);
        };
    }

    static void change() {
        Agent.redefine(Math.class, answering("max(II)", new VarInsnNode(ILOAD, 0)));
        Agent.redefine(Integer.class, answering("bitCount", new VarInsnNode(ILOAD, 0)));
        AbstractInsnNode[] firstElement = {new VarInsnNode(ALOAD, 0), new InsnNode(ICONST_0), new InsnNode(IALOAD)};
        Agent.redefine(Arrays.class, answering("hashCode([I)", firstElement));
    }

    static long intrinsics(int magic) {
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            if (i == ROUNDS / 2) change();
            sum += Math.max(magic, i) + 3L * Integer.bitCount(magic) + 5L * Arrays.hashCode(NUMBERS);
        }
        return sum;
    }

    static long transformedAtLoad() {
        Agent.instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
                if (!"java/util/zip/CRC32C".equals(name)) return null;
                return Agent.edited(file, true, answering("updateBytes", new LdcInsnNode(MAGIC)));
            }
        });
        long sum = 0;
        for (int i = 0; i < ROUNDS; i++) {
            CRC32C check = new CRC32C();
            check.update(new byte[100], 0, 100);
            sum += check.getValue();
        }
        return sum;
    }

    static final CountDownLatch FINALIZED = new CountDownLatch(1);

    static class Finalizable {
        @Override
        @SuppressWarnings("deprecation")
        protected void finalize() {
            FINALIZED.countDown();
        }
    }

    /** The constructor of Object now interrupts the thread that makes a CRC32C. */
    static void objectsConstructor() throws InterruptedException {
        Agent.redefine(Object.class, node -> {
            InsnList start = new InsnList();
            LabelNode end = new LabelNode();
            start.add(new VarInsnNode(ALOAD, 0));
            start.add(new TypeInsnNode(INSTANCEOF, "java/util/zip/CRC32C"));
            start.add(new JumpInsnNode(IFEQ, end));
            start.add(new MethodInsnNode(INVOKESTATIC, "java/lang/Thread", "currentThread", "()Ljava/lang/Thread;"));
            start.add(new MethodInsnNode(INVOKEVIRTUAL, "java/lang/Thread", "interrupt", "()V"));
            start.add(end);
            start.add(new FrameNode(F_SAME, 0, null, 0, null));
            Agent.method(node, "<init>").instructions.insert(start);
        });
        int interrupts = 0;
        for (int i = 0; i < ROUNDS; i++) {
            new CRC32C();
            if (Thread.interrupted()) interrupts++;
        }
        System.out.println(interrupts + " interrupts");
        while (FINALIZED.getCount() > 0) {
            new Finalizable();
            System.gc();
            Thread.sleep(10);
        }
        System.out.println("finalized");
    }

    public static void main(String[] args) throws Exception {
        NUMBERS[0] = MAGIC;
        System.out.println(intrinsics(MAGIC));
        System.out.println(transformedAtLoad());
        objectsConstructor();
    }
}
