// Prints what a program can see of the VM's options: one answer for each argument.
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.StringJoiner;
import java.util.concurrent.Callable;

public class Probe {
    public static class Guest {}

    static class Once extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static Object kept;

    static int depth(int frames) { return frames == 0 ? new Error().getStackTrace().length : depth(frames - 1); }

    static byte[] guest() throws Exception { return Probe.class.getResourceAsStream("Probe$Guest.class").readAllBytes(); }

    static Object line(String file, String pattern) throws Exception {
        return Files.readString(Path.of(file)).replaceAll("(?s).*?" + pattern + ".*", "$1");
    }

    static Object answer(String question) throws Exception {
        switch (question) {
            case "heap": return Runtime.getRuntime().maxMemory() >> 20;
            case "initial": return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getInit() >> 20;
            case "cpus": return Runtime.getRuntime().availableProcessors();
            case "resident": return line("/proc/self/status", "VmRSS:\\s*(\\d+)");
            case "files": return line("/proc/self/limits", "Max open files\\s*(\\d+)");
            case "advised": return Files.readString(Path.of("/proc/self/smaps")).matches("(?s).*VmFlags:[ a-z]* hg.*");
            case "listed": return Files.exists(Path.of("/tmp/hsperfdata_" + System.getProperty("user.name"), "" + ProcessHandle.current().pid()));
            case "direct": return ByteBuffer.allocateDirect(100 << 20).capacity() >> 20;
            case "depth": return depth(3000);
            case "lambda": return ((Callable<Integer>) () -> depth(0)).call();
            case "boxes": return (Integer.valueOf(999) == Integer.valueOf(999)) + "/" + (Integer.valueOf(128) == Integer.valueOf(128));
            case "null": kept = null; return kept.hashCode();
            case "arguments": return ManagementFactory.getRuntimeMXBean().getInputArguments();
            case "garbage":
                for (int i = 0; i < 1_000_000; i++) kept = new byte[1000];
                return "made";
            case "cleared":
                var reference = new WeakReference<>(kept = new int[5 << 20]);
                kept = null;
                System.gc();
                return reference.refersTo(null);
            case "unloaded":
                var type = new WeakReference<>(new Once().define(guest()));
                System.gc();
                return type.refersTo(null);
            case "classes":
                byte[] file = guest();
                for (int i = 0; i < 30_000; i++) new Once().define(file);
                return "defined";
            case "unverified":
                // The constructor no longer calls that of Object.
                String text = new String(guest(), "ISO-8859-1").replaceFirst("(?s)\\x2A\\xB7..\\xB1", "\0\0\0\0\u00B1");
                return new Once().define(text.getBytes("ISO-8859-1")).getConstructor().newInstance() != null;
            case "terminate":
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.print("hook")));
                new ProcessBuilder("kill", "" + ProcessHandle.current().pid()).start().waitFor();
                Thread.sleep(Long.MAX_VALUE);
            case "exit": System.exit(0);
            default: return System.getProperty(question);
        }
    }

    public static void main(String[] questions) {
        var answers = new StringJoiner(" ");
        for (String question : questions) {
            try {
                answers.add(String.valueOf(answer(question)));
            } catch (Throwable e) {
                answers.add(e instanceof NullPointerException ? e.getMessage() : e.getClass().getSimpleName());
            }
        }
        System.out.print(answers);
    }
}
