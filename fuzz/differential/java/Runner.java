import java.io.IOException;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.function.LongSupplier;

/** Runs programs, each with a class hierarchy of its own. Arguments: the results file, two class folders, seeds. */
public final class Runner {
    private Runner() {}

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        URL[] path = {Path.of(args[1]).toUri().toURL(), Path.of(args[2]).toUri().toURL()};
        try (PrintStream results = new PrintStream(args[0])) {
            for (int i = 3; i < args.length; i++) {
                try (URLClassLoader loader = new URLClassLoader(path, null)) {
                    Object program = loader.loadClass("Fuzzed" + args[i]).getConstructor().newInstance();
                    results.println(((LongSupplier) program).getAsLong());
                    results.flush();
                }
            }
        }
    }
}
