// Parks many virtual threads, and prints the memory that takes in MB, page tables included.
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;

public class Crowd {
    static long kilobytes(String name) throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(it -> it.startsWith(name)).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", ""));
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.getInteger("count");
        CountDownLatch parked = new CountDownLatch(count), gate = new CountDownLatch(1), ended = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            Thread.startVirtualThread(() -> {
                parked.countDown();
                try {
                    gate.await();
                    ended.countDown();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            });
        }
        parked.await();
        if (Thread.getAllStackTraces().keySet().stream().anyMatch(Thread::isVirtual)) throw new AssertionError("listed");
        System.gc();
        System.out.println((kilobytes("VmHWM") + kilobytes("VmPTE")) / 1024);
        gate.countDown();
        ended.await();
    }
}
