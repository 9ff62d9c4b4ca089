// Has the JDK's tools look at it, while one virtual thread spins with a monitor and another is parked.
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

public class Watched {
    static class Held {}

    static volatile boolean isOver;

    static void spinHolding(CountDownLatch started) {
        synchronized (new Held()) {
            started.countDown();
            while (!isOver) Thread.onSpinWait();
        }
    }

    static void restParked() {
        while (!isOver) LockSupport.park(Watched.class);
    }

    static void jcmd(String... words) throws Exception {
        ProcessBuilder builder = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "jcmd").toString());
        builder.command().add("" + ProcessHandle.current().pid());
        builder.command().addAll(java.util.List.of(words));
        builder.inheritIO().start().waitFor();
    }

    public static void main(String[] args) throws Exception {
        Thread parked = Thread.ofVirtual().name("rester").start(Watched::restParked);
        while (parked.getState() != Thread.State.WAITING) Thread.sleep(1);
        CountDownLatch started = new CountDownLatch(1);
        Thread.ofVirtual().name("spinner").start(() -> spinHolding(started));
        started.await();
        jcmd("Thread.print");
        for (String format : new String[] {"plain", "json"}) {
            jcmd("Thread.dump_to_file", "-format=" + format, Path.of(format).toAbsolutePath().toString());
            System.out.println(Files.readString(Path.of(format)));
        }
        jcmd("Thread.vthread_scheduler");
        isOver = true;
    }
}
