// The events of a virtual thread that waits within a class's initializer, which pins it.
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

public class PinnedWaits {
    static final Object LOCK = new Object();

    static class Enters {
        static {
            synchronized (LOCK) {}
        }
    }

    static class Waits {
        static {
            synchronized (LOCK) {
                try {
                    while (true) LOCK.wait();
                } catch (InterruptedException expected) {
                }
            }
        }
    }

    static class Parks {
        static {
            LockSupport.park();
        }
    }

    interface Scene {
        Thread play() throws InterruptedException;
    }

    static Thread reaching(Thread.State state, Thread thread) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
        return thread;
    }

    static void record(String name, Scene scene) throws Exception {
        Path file = Files.createTempFile("pinned", ".jfr");
        try (Recording recording = new Recording()) {
            recording.enable("jdk.VirtualThreadPinned").withThreshold(Duration.ZERO);
            recording.start();
            Thread thread = scene.play();
            thread.join();
            recording.dump(file);
            var operations = RecordingFile.readAllEvents(file).stream()
                    .filter(event -> event.getThread().getId() == thread.threadId())
                    .map(event -> event.getString("blockingOperation"));
            System.out.println(name + ": " + operations.toList());
        } finally {
            Files.delete(file);
        }
    }

    public static void main(String[] args) throws Exception {
        record("enter", () -> {
            synchronized (LOCK) {
                return reaching(Thread.State.BLOCKED, Thread.startVirtualThread(Enters::new));
            }
        });
        // The interrupt ends the wait while the lock is taken.
        record("interrupted wait", () -> {
            Thread thread = reaching(Thread.State.WAITING, Thread.startVirtualThread(Waits::new));
            synchronized (LOCK) {
                thread.interrupt();
                return reaching(Thread.State.BLOCKED, thread);
            }
        });
        record("park", () -> {
            Thread thread = reaching(Thread.State.WAITING, Thread.startVirtualThread(Parks::new));
            LockSupport.unpark(thread);
            return thread;
        });
    }
}
