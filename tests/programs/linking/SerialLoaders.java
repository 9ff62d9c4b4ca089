import java.io.IOException;
import java.lang.reflect.Method;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** Loaders that are not parallel capable, and that override only the public `loadClass`. */
public class SerialLoaders {
    public static class Target { public static int answer() { return 42; } }

    static final String TARGET = "SerialLoaders$Target";

    static class Own extends ClassLoader {
        final AtomicInteger requests = new AtomicInteger();

        void beforeDefining() throws ClassNotFoundException, InterruptedException { }

        @Override public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (!name.equals(TARGET)) return super.loadClass(name);
            requests.incrementAndGet();
            try (var in = SerialLoaders.class.getResourceAsStream(name + ".class")) {
                beforeDefining();
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException | InterruptedException e) { throw new ClassNotFoundException(name, e); }
        }
    }

    static void load(ClassLoader loader) {
        try {
            Class.forName(TARGET, false, loader);
        } catch (ClassNotFoundException | LinkageError e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws Exception {
        // The second thread gets the monitor while the first waits, and still must not ask again.
        CountDownLatch isAsking = new CountDownLatch(1);
        Own waiting = new Own() {
            @Override void beforeDefining() throws InterruptedException {
                isAsking.countDown();
                wait(10_000);
            }
        };
        Thread first = new Thread(() -> load(waiting));
        first.start();
        isAsking.await();
        load(waiting);
        first.join();
        System.out.println("requests: " + waiting.requests);

        load(new Own() {
            @Override void beforeDefining() throws ClassNotFoundException { Class.forName(TARGET, false, this); }
        });

        // After some calls, reflection generates an accessor, whose own loader must find the same class.
        Own reflected = new Own();
        Method answer = Class.forName(TARGET, false, reflected).getMethod("answer");
        int sum = 0;
        for (int i = 0; i < 40; i++) sum += (int) answer.invoke(null);
        System.out.println(sum + " after " + reflected.requests + " request");
    }
}
