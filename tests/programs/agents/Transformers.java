import java.io.OutputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;

import org.objectweb.asm.tree.LdcInsnNode;

/** Which transformers see a class, in what order and from which bytes; and the rest of Instrumentation. */
public class Transformers {
    static class Subject {
        static String text() {
            return "made";
        }
    }

    public static class Appended {}

    static class Suffix implements ClassFileTransformer {
        String suffix;

        Suffix(String suffix) {
            this.suffix = suffix;
        }

        @Override
        public byte[] transform(
                Module module, ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
            if (!"Transformers$Subject".equals(name)) return null;
            System.out.println("  " + suffix + ": " + module.isNamed() + " " + loader.getName() + " " + old + " " + (domain != null));
            if (suffix.equals("throws")) throw new IllegalStateException();
            return Agent.edited(file, true, node -> {
                LdcInsnNode load = (LdcInsnNode) Agent.method(node, "text").instructions.getLast().getPrevious();
                load.cst += " " + suffix;
            });
        }
    }

    static void append(String name, boolean toBoot) throws Exception {
        Path jar = Files.createTempFile("appended", ".jar");
        try (OutputStream file = Files.newOutputStream(jar); JarOutputStream out = new JarOutputStream(file)) {
            out.putNextEntry(new JarEntry(name.replace('.', '/') + ".class"));
            out.write(Agent.edited(Agent.fileOf(Appended.class), true, node -> node.name = name.replace('.', '/')));
        }
        try (JarFile opened = new JarFile(jar.toFile())) {
            if (toBoot) Agent.instrumentation.appendToBootstrapClassLoaderSearch(opened);
            else Agent.instrumentation.appendToSystemClassLoaderSearch(opened);
            Class<?> type = Class.forName(name);
            System.out.println(type.getPackage() + " by the boot loader: " + (type.getClassLoader() == null));
        } finally {
            Files.delete(jar);
        }
    }

    public static void main(String[] args) throws Exception {
        Instrumentation agent = Agent.instrumentation;
        Suffix again = new Suffix("again");
        agent.addTransformer(again, true);
        agent.addTransformer(new Suffix("throws"));
        agent.addTransformer(new Suffix("once"));
        System.out.println(Subject.text());
        again.suffix = "anew";
        agent.retransformClasses(Subject.class);
        System.out.println(Subject.text());
        Agent.redefine(Subject.class, Agent.replacing("made", "redefined"));
        System.out.println(Subject.text());
        agent.removeTransformer(again);
        agent.retransformClasses(Subject.class);
        System.out.println(Subject.text());

        append("at.boot.Appended", true);
        append("at.system.Appended", false);
        Runnable lambda = () -> {};
        List<Class<?>> some = List.of(Subject.class, Subject[][].class, int[].class, Runnable.class, lambda.getClass());
        System.out.println(Arrays.asList(agent.getAllLoadedClasses()).containsAll(some));
        System.out.println(Arrays.asList(agent.getInitiatedClasses(null)).contains(Subject.class));
        System.out.println(Arrays.asList(agent.getInitiatedClasses(Subject.class.getClassLoader())).contains(Subject.class));
        System.out.println(agent.getObjectSize(new long[1010]) - agent.getObjectSize(new long[10]));
        System.out.println(Agent.options);
    }
}
