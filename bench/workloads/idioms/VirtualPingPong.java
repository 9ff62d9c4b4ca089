// jdk: 21
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.function.Supplier;

/** Pairs of virtual threads hand a number back and forth, so each message parks one and wakes the other. */
public class VirtualPingPong {
    static int pairs = 8;
    static int rounds = 2_000;

    static long serve(BlockingQueue<Integer> in, BlockingQueue<Integer> out, int first) throws InterruptedException {
        long sum = 0;
        for (int round = 0, ball = first; round < rounds; round++) {
            out.put(ball);
            ball = in.take();
            sum += ball;
        }
        return sum;
    }

    static long answer(BlockingQueue<Integer> in, BlockingQueue<Integer> out) throws InterruptedException {
        for (int round = 0; round < rounds; round++) {
            out.put((in.take() * 31 + 7) % 1009);
        }
        return rounds;
    }

    static long play(Supplier<BlockingQueue<Integer>> queues) throws Exception {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            Future<?>[] sums = new Future<?>[pairs];
            for (int pair = 0; pair < pairs; pair++) {
                BlockingQueue<Integer> there = queues.get(), back = queues.get();
                int first = pair;
                threads.submit(() -> answer(there, back));
                sums[pair] = threads.submit(() -> serve(back, there, first));
            }
            long checksum = 0;
            for (Future<?> sum : sums) {
                checksum = checksum * 31 + (Long) sum.get();
            }
            return checksum;
        }
    }

    public static long run() throws Exception {
        return play(SynchronousQueue::new) + 3 * play(() -> new ArrayBlockingQueue<>(1));
    }
}
