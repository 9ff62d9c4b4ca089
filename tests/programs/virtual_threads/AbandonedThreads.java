// flags: -Djdk.trackAllThreads=false
// A parked virtual thread that nobody can wake is collected with all that its frames hold. One that only the frames of
// another lead to is kept.
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

public class AbandonedThreads {
    static volatile boolean isOver;

    static Thread parked(Runnable job) throws InterruptedException {
        Thread thread = Thread.startVirtualThread(job);
        while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        return thread;
    }

    static void parkUntilOver() {
        while (!isOver) LockSupport.park();
    }

    static void abandon(List<WeakReference<Object>> watched) throws InterruptedException {
        parked(() -> {
            Object held = new int[1000];
            synchronized (watched) { watched.add(new WeakReference<>(held)); }
            parkUntilOver();
            Reference.reachabilityFence(held);
        });
    }

    static void link(int rest, CompletableFuture<Void> built, CompletableFuture<String> result, String path) {
        String own = path + rest % 10;
        Thread next = rest == 0 ? null : Thread.startVirtualThread(() -> link(rest - 1, built, result, own));
        if (next == null) built.complete(null);
        parkUntilOver();
        if (next == null) result.complete(own); else LockSupport.unpark(next);
    }

    public static void main(String[] args) throws Exception {
        List<WeakReference<Object>> watched = new ArrayList<>();
        for (int i = 0; i < 50; i++) abandon(watched);
        CompletableFuture<Void> built = new CompletableFuture<>();
        CompletableFuture<String> result = new CompletableFuture<>();
        Thread first = parked(() -> link(40, built, result, ""));
        built.get();
        for (int i = 0; i < 100 && watched.stream().anyMatch(it -> !it.refersTo(null)); i++) {
            System.gc();
            Thread.sleep(10);
        }
        System.out.println("left: " + watched.stream().filter(it -> !it.refersTo(null)).count());
        isOver = true;
        LockSupport.unpark(first);
        System.out.println(result.get());
    }
}
