import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Scores words for a game of letter tiles, in a parallel stream whose stages are small streams themselves. */
public class TileScores {
    static int[] points = new Random(1).ints(26, 1, 11).toArray();
    static int[] tiles = new Random(2).ints(26, 1, 5).toArray();
    static List<String> words = generate(new Random(5), 16_000);
    static Set<String> allowed = new HashSet<>(words.subList(0, 12_000));

    static List<String> generate(Random random, int count) {
        List<String> all = new ArrayList<>();
        while (all.size() < count) {
            StringBuilder word = new StringBuilder();
            random.ints(3 + random.nextInt(8), 0, 26).forEach(letter -> word.append((char) ('a' + letter)));
            all.add(word.toString());
        }
        return all;
    }

    public static long run() {
        Function<String, Map<Integer, Long>> histogram =
                word -> word.chars().boxed().collect(Collectors.groupingBy(Function.identity(), Collectors.counting()));
        Function<String, Long> blanks = word -> histogram.apply(word).entrySet().stream()
                .mapToLong(entry -> Long.max(0, entry.getValue() - tiles[entry.getKey() - 'a']))
                .sum();
        Predicate<String> isPlayable = word -> blanks.apply(word) <= 2;
        Function<String, Integer> plain = word -> histogram.apply(word).entrySet().stream()
                .mapToInt(entry -> points[entry.getKey() - 'a']
                        * Integer.min(entry.getValue().intValue(), tiles[entry.getKey() - 'a']))
                .sum();
        Function<String, IntStream> doubled =
                word -> Stream.of(word.chars().limit(3), word.chars().skip(Integer.max(0, word.length() - 4)))
                        .flatMapToInt(Function.identity());
        Function<String, Integer> score = word -> 2 * plain.apply(word)
                + doubled.apply(word).map(letter -> points[letter - 'a']).max().orElse(0)
                + (word.length() == 7 ? 50 : 0);
        Map<Integer, List<String>> byScore = words.parallelStream()
                .filter(allowed::contains)
                .filter(isPlayable)
                .collect(Collectors.groupingBy(
                        score, () -> new TreeMap<>(Comparator.<Integer>reverseOrder()), Collectors.toList()));
        return byScore.hashCode();
    }
}
