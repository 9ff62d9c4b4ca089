import java.io.IOException;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.function.LongSupplier;

/** Runs programs, each with a class hierarchy of its own. Arguments: the results file, a class path, seeds. */
public final class Runner {
    private Runner() {}

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        String[] folders = args[1].split(":");
        URL[] path = new URL[folders.length];
        for (int i = 0; i < path.length; i++) {
            path[i] = Path.of(folders[i]).toUri().toURL();
        }
        try (PrintStream results = new PrintStream(args[0])) {
            for (int i = 2; i < args.length; i++) {
                try (URLClassLoader loader = new URLClassLoader(path, null)) {
                    Object program = loader.loadClass("Fuzzed" + args[i]).getConstructor().newInstance();
                    results.println(((LongSupplier) program).getAsLong());
                    results.flush();
                }
            }
        }
    }
}
