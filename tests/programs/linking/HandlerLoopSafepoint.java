import java.nio.charset.StandardCharsets;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/** A handler that covers its own athrow is a loop with no branch. A thread in it must still stop for a collection. */
public class HandlerLoopSafepoint {
    public static class Spinner implements Consumer<Throwable> {
        static void spin(Throwable e) throws Throwable { try { throw e; } catch (Error again) { throw again; } }

        public void accept(Throwable e) {
            try { spin(e); } catch (Throwable uncaught) { }
        }
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        byte[] plain = HandlerLoopSafepoint.class.getResourceAsStream("HandlerLoopSafepoint$Spinner.class").readAllBytes();
        // The one entry of the exception table, 0..2 -> 2, becomes 0..5 -> 2.
        String text = new String(plain, StandardCharsets.ISO_8859_1).replace("\0\1\0\0\0\2\0\2", "\0\1\0\0\0\5\0\2");
        byte[] patched = text.getBytes(StandardCharsets.ISO_8859_1);
        var loader = new ClassLoader(null) { Class<?> define() { return defineClass(null, patched, 0, patched.length); } };
        var spinner = (Consumer<Throwable>) loader.define().getConstructor().newInstance();
        // The second thread starts in code that was compiled after the first had entered the handler.
        for (int round = 0; round < 2; round++) {
            CountDownLatch started = new CountDownLatch(1);
            Thread thread = new Thread(() -> {
                started.countDown();
                spinner.accept(new Error());
            });
            thread.setDaemon(true);
            thread.start();
            started.await();
            Thread.sleep(100);
            System.gc();
            System.out.println("still spinning: " + thread.isAlive());
            Exception passing = new Exception();
            for (int i = 0; i < 30_000; i++) spinner.accept(passing);
        }
    }
}
