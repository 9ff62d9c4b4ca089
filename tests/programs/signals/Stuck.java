// Prints its own thread dump, while one thread waits for a monitor and another for a static initializer.
import java.nio.file.Path;

public class Stuck {
    static class Slow {
        static {
            dumpWhileOthersWait();
        }
    }

    static synchronized void lock() {}

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.setPriority(3);
        thread.start();
        return thread;
    }

    static synchronized void dumpWhileOthersWait() {
        Thread locker = start("locker", Stuck::lock), user = start("user", () -> new Slow());
        while (locker.getState() != Thread.State.BLOCKED || user.getStackTrace().length < 2) Thread.yield();
        try {
            Path jstack = Path.of(System.getProperty("java.home"), "bin", "jstack");
            new ProcessBuilder("" + jstack, "" + ProcessHandle.current().pid()).inheritIO().start().waitFor();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) {
        new Slow();
    }
}
