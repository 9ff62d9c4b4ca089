// classpath: rxjava.jar:reactive-streams.jar
// packages: librx-java libreactive-streams-java
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** Scores words with RxJava: many short flows, assembled and subscribed to for each word, on two threads. */
public class RxWords {
    static int[] points = new Random(1).ints(26, 1, 11).toArray();
    static int[] tiles = new Random(2).ints(26, 1, 5).toArray();
    static List<String> words = generate(new Random(5), 12_000);

    static List<String> generate(Random random, int count) {
        List<String> all = new ArrayList<>();
        while (all.size() < count) {
            StringBuilder word = new StringBuilder();
            random.ints(3 + random.nextInt(8), 0, 26).forEach(letter -> word.append((char) ('a' + letter)));
            all.add(word.toString());
        }
        return all;
    }

    static Flowable<Integer> letters(String word) {
        return Flowable.fromIterable(() -> word.chars().map(letter -> letter - 'a').iterator());
    }

    static Single<Map<Integer, Long>> histogram(String word) {
        return letters(word).collect(HashMap::new, (counts, letter) -> counts.merge(letter, 1L, Long::sum));
    }

    static Maybe<Long> blanks(String word) {
        return histogram(word)
                .flattenAsFlowable(Map::entrySet)
                .flatMap(entry -> Flowable.just(Long.max(0, entry.getValue() - tiles[entry.getKey()])))
                .reduce(Long::sum);
    }

    static Maybe<Integer> score(String word) {
        Maybe<Integer> plain = histogram(word)
                .flattenAsFlowable(Map::entrySet)
                .map(entry -> points[entry.getKey()] * Integer.min(entry.getValue().intValue(), tiles[entry.getKey()]))
                .reduce(Integer::sum);
        Maybe<Integer> bonus = Flowable.concat(letters(word).take(3), letters(word).skip(3))
                .map(letter -> points[letter])
                .reduce(Integer::max);
        return Maybe.merge(plain, bonus, Maybe.just(word.length() == 7 ? 50 : 0)).reduce(Integer::sum);
    }

    static Flowable<Map.Entry<Integer, String>> scoreAll(List<String> batch) {
        return Flowable.fromIterable(batch)
                .subscribeOn(Schedulers.computation())
                .filter(word -> blanks(word).blockingGet() <= 2)
                .concatMapMaybe(word -> score(word).map(score -> Map.entry(score, word)));
    }

    public static long run() {
        Map<Integer, Long> hashes = Flowable.fromIterable(words)
                .buffer(500)
                .flatMap(RxWords::scoreAll, 2)
                .collect(
                        TreeMap<Integer, Long>::new,
                        (all, it) -> all.merge(it.getKey(), (long) it.getValue().hashCode(), Long::sum))
                .blockingGet();
        return hashes.hashCode();
    }
}
