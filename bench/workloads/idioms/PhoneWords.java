import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Spells telephone numbers as phrases, with streams that group, flat-map and collect at each step of a recursion. */
public class PhoneWords {
    static String[] keys = {"ABC", "DEF", "GHI", "JKL", "MNO", "PQRS", "TUV", "WXYZ"};
    static List<String> words = generate(new Random(3));
    static String number = "72252762577";

    static List<String> generate(Random random) {
        List<String> all = new ArrayList<>();
        for (int i = 0; i < 36; i++) {
            int start = random.nextInt(10);
            StringBuilder word = new StringBuilder();
            for (int at = start; at < Math.min(11, start + 1 + random.nextInt(4)); at++) {
                String key = keys["72252762577".charAt(at) - '2'];
                word.append(Character.toLowerCase(key.charAt(random.nextInt(key.length()))));
            }
            all.add(word.toString());
        }
        all.addAll(List.of("p", "a", "j", "m"));
        return all;
    }

    static Map<Character, Character> digitOfLetter() {
        return IntStream.range(0, keys.length)
                .boxed()
                .flatMap(key -> keys[key].chars().mapToObj(letter -> Map.entry((char) letter, (char) ('2' + key))))
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    static Map<Character, Character> digits = digitOfLetter();

    static String code(String word) {
        return word.toUpperCase(java.util.Locale.ROOT)
                .chars()
                .mapToObj(letter -> String.valueOf(digits.get((char) letter)))
                .collect(Collectors.joining());
    }

    static Map<String, List<String>> wordsByCode() {
        return words.stream().collect(Collectors.groupingBy(PhoneWords::code));
    }

    static Set<List<String>> phrases(String number) {
        if (number.isEmpty()) {
            return Collections.singleton(Collections.emptyList());
        }
        Map<String, List<String>> byCode = wordsByCode();
        return IntStream.rangeClosed(1, number.length())
                .boxed()
                .flatMap(split -> byCode.getOrDefault(number.substring(0, split), List.of()).stream()
                        .distinct()
                        .limit(2)
                        .flatMap(word -> phrases(number.substring(split)).stream()
                                .map(rest -> Stream.concat(Stream.of(word), rest.stream())
                                        .collect(Collectors.toList()))))
                .collect(Collectors.toSet());
    }

    public static long run() {
        return Arrays.stream(new String[] {number, number.substring(2)})
                .flatMap(digits -> phrases(digits).stream())
                .map(phrase -> phrase.stream().collect(Collectors.joining(" ")))
                .mapToLong(String::hashCode)
                .sum();
    }
}
