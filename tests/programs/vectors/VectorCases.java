// flags: --add-modules=jdk.incubator.vector
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/**
 * Checks operations of the Vector API against scalar Java: cold, hot, and while a frame with live vectors deoptimizes.
 *
 * <p>The properties: {@code seed}; {@code cases}, how many to draw, each kind in turn; {@code calls} of each; and
 * {@code kind} and {@code species}, parts of the names of those to draw from.
 */
public class VectorCases {
    static final int INPUTS = 24;

    /** What the next copy of {@link Subject} takes its constants from. */
    static Case next;

    static Consumer<Data> copyOfSubject(Case chosen) throws Exception {
        next = chosen;
        byte[] bytes = VectorCases.class.getResourceAsStream("Subject.class").readAllBytes();
        Class<?> copy = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        @SuppressWarnings("unchecked")
        Consumer<Data> subject = (Consumer<Data>) copy.getDeclaredConstructor().newInstance();
        return subject;
    }

    static void run(Consumer<Data> subject, Data data) {
        try {
            subject.accept(data);
        } catch (ArithmeticException | IndexOutOfBoundsException expected) {
            data.hasThrown = true;
        }
    }

    static boolean agrees(Case chosen, Consumer<Data> subject, Data data, String when) {
        data.clear();
        String expected = new Model(chosen, data).outcome();
        run(subject, data);
        String actual = data.outcome();
        if (!actual.equals(expected)) {
            System.out.printf("%s, %s%n  of       %s%n  gives    %s%n  expected %s%n", chosen, when, data, actual, expected);
        }
        return actual.equals(expected);
    }

    static boolean check(Case chosen, Random random, int calls) throws Exception {
        Consumer<Data> subject = copyOfSubject(chosen);
        List<Data> inputs = new ArrayList<>();
        for (int i = 0; i < INPUTS; i++) {
            inputs.add(new Data(chosen, random, false));
        }
        boolean isRight = inputs.stream().allMatch(data -> agrees(chosen, subject, data, "cold"));
        for (int i = 0; i < calls; i++) {
            run(subject, inputs.get(i % INPUTS));
        }
        isRight = isRight && inputs.stream().allMatch(data -> agrees(chosen, subject, data, "hot"));

        // Whichever comes first leaves the compiled code.
        Data surprising = new Data(chosen, random, false);
        surprising.surprises = true;
        List<Data> last = new ArrayList<>(List.of(surprising, new Data(chosen, random, true)));
        Collections.shuffle(last, random);
        return isRight && last.stream().allMatch(data -> agrees(chosen, subject, data, "deoptimized"));
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(Long.getLong("seed", 1));
        List<Case.Kind> kinds = new ArrayList<>(List.of(Case.Kind.values()));
        kinds.removeIf(kind -> !kind.exists() || !kind.name().contains(System.getProperty("kind", "")));
        int cases = Integer.getInteger("cases", 50), wrong = 0;
        for (int i = 0; i < cases; i++) {
            wrong += check(Case.draw(kinds.get(i % kinds.size()), random), random, Integer.getInteger("calls", 1500)) ? 0 : 1;
        }
        System.out.println(cases + " cases, " + wrong + " wrong");
    }
}
