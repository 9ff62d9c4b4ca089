import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/** An agent that changes no behaviour, but keeps replacing every method of every class, the library's included. */
public class Churn implements ClassFileTransformer {
    private static volatile int round;

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
        // Its first constant shifts all the others.
        ClassWriter writer = new ClassWriter(0);
        writer.newConst(round);
        new ClassReader(file).accept(writer, 0);
        return writer.toByteArray();
    }

    static void replaceAll(Instrumentation instrumentation) {
        round++;
        try {
            instrumentation.retransformClasses(
                    Arrays.stream(instrumentation.getAllLoadedClasses())
                            .filter(instrumentation::isModifiableClass)
                            .toArray(Class<?>[]::new));
        } catch (UnmodifiableClassException e) {
            throw new AssertionError(e);
        }
    }

    public static void premain(String options, Instrumentation instrumentation) throws Exception {
        // A transformer must not need the class that it is shown.
        new Churn().transform(null, null, null, null, Object.class.getResourceAsStream("Thread.class").readAllBytes());
        instrumentation.addTransformer(new Churn(), true);
        replaceAll(instrumentation);
        Thread thread = new Thread(() -> {
            while (true) {
                LockSupport.parkNanos(500_000_000);
                replaceAll(instrumentation);
            }
        });
        thread.setUncaughtExceptionHandler((ended, cause) -> {
            cause.printStackTrace();
            Runtime.getRuntime().halt(3);
        });
        thread.setDaemon(true);
        thread.start();
    }
}
