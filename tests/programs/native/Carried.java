// Native code on virtual threads: it may keep its JNIEnv for as long as the OS thread lives, and a call back pins.
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

public class Carried {
    static final AtomicInteger right = new AtomicInteger();

    /** Calls `back` through the first JNIEnv that this OS thread has seen, and says whether that has run on `expected`. */
    static native boolean callBack(Thread expected);

    static native boolean isVirtual(Thread thread);

    static Thread back() throws InterruptedException {
        String before = Thread.currentThread().toString();
        Thread.sleep(1);
        return Thread.currentThread().toString().equals(before) ? Thread.currentThread() : null;
    }

    public static void main(String[] args) throws InterruptedException {
        System.load(System.getProperty("library"));
        for (int wave = 0; wave < 3; wave++) {
            List<Thread> threads = new ArrayList<>();
            for (int i = 0; i < 50; i++) {
                threads.add(Thread.startVirtualThread(() -> {
                    Thread.yield();
                    if (callBack(Thread.currentThread()) && isVirtual(Thread.currentThread())) right.incrementAndGet();
                }));
            }
            for (Thread thread : threads) thread.join();
            System.gc();
        }
        System.out.println(right + " " + isVirtual(Thread.currentThread()));
    }
}
