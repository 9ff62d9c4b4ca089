import java.io.IOException;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.LongSupplier;

/** Runs programs, each with a class hierarchy of its own. Arguments: the results file, a class path, seeds. */
public final class Runner {
    private static final boolean IS_VIRTUAL = Boolean.getBoolean("virtual");
    private static final int AT_ONCE = IS_VIRTUAL ? 4 : 1;

    private Runner() {}

    public static void main(String[] args)
            throws IOException, ReflectiveOperationException, InterruptedException, ExecutionException {
        String[] folders = args[1].split(":");
        URL[] path = new URL[folders.length];
        for (int i = 0; i < path.length; i++) {
            path[i] = Path.of(folders[i]).toUri().toURL();
        }
        Queue<Future<Long>> running = new ArrayDeque<>();
        try (PrintStream results = new PrintStream(args[0])) {
            for (int next = 2; next < args.length || !running.isEmpty(); ) {
                while (next < args.length && running.size() < AT_ONCE) {
                    running.add(start(path, args[next++]));
                }
                results.println(running.remove().get());
                results.flush();
            }
        }
    }

    private static Future<Long> start(URL[] path, String seed) throws ReflectiveOperationException {
        FutureTask<Long> task = new FutureTask<>(() -> {
            try (URLClassLoader loader = new URLClassLoader(path, null)) {
                return ((LongSupplier) loader.loadClass("Fuzzed" + seed).getConstructor().newInstance()).getAsLong();
            }
        });
        if (IS_VIRTUAL) {
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        } else {
            task.run();
        }
        return task;
    }
}
