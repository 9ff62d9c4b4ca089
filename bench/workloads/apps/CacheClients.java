// classpath: guava.jar
// packages: libguava-java
import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multiset;
import com.google.common.collect.Ordering;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/** Two threads share one of Guava's caches, and tally what they get in its collections. */
public class CacheClients {
    static int requests = 40_000;

    static ImmutableList<Integer> load(String key) {
        return ImmutableList.copyOf(Iterables.transform(Splitter.on('/').split(key), Integer::valueOf));
    }

    static long work(LoadingCache<String, ImmutableList<Integer>> cache, int seed) {
        Random random = new Random(seed);
        Multiset<Integer> seen = HashMultiset.create();
        ListMultimap<Integer, String> keysByFirstPart = ArrayListMultimap.create();
        for (int i = 0; i < requests; i++) {
            String key = Joiner.on('/').join(random.nextInt(1 + random.nextInt(60)), random.nextInt(40), i % 3);
            ImmutableList<Integer> parts = cache.getUnchecked(key);
            seen.addAll(parts);
            if (i % 8 == 0) {
                keysByFirstPart.put(parts.get(0), key);
            }
        }
        Iterable<Integer> ranks = Iterables.transform(seen.entrySet(), it -> it.getCount() * 100 + it.getElement());
        return Ordering.natural().greatestOf(ranks, 10).hashCode() + keysByFirstPart.hashCode();
    }

    public static long run() {
        LoadingCache<String, ImmutableList<Integer>> cache = CacheBuilder.newBuilder()
                .maximumSize(4000)
                .concurrencyLevel(16)
                .build(CacheLoader.from(CacheClients::load));
        CompletableFuture<Long> other = CompletableFuture.supplyAsync(() -> work(cache, 1));
        return work(cache, 2) + other.join();
    }
}
