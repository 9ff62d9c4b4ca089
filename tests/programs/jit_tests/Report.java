import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import lanner.jit.Compiled;
import lanner.jit.Jit;
import lanner.jit.JitTest;
import lanner.jit.View;

/** The test replaces each comment in capitals by an edit. */
class Report {
    /*MEMBER*/

    static String last;
    static int lines;
    static final VarHandle LAST = handle("last", String.class);
    static final VarHandle LINES = handle("lines", int.class);

    static VarHandle handle(String name, Class<?> type) {
        try {
            return MethodHandles.lookup().findStaticVarHandle(Report.class, name, type);
        } catch (ReflectiveOperationException fault) {
            throw new AssertionError(fault);
        }
    }

    @JitTest
    void views(Jit jit) {
        /*BEFORE*/
        Map<String, Integer> weights = new HashMap<>(Map.of("tea", 2));
        List<CharSequence> words = new ArrayList<>(List.of("tea", "milk"));
        IntUnaryOperator scale = x -> 3 * x;
        Object label = new Object() {
            @Override
            public String toString() {
                return "score";
            }
        };
        Compiled code = jit.compile(Report.class, "line", () -> {
            /*WITHIN*/
            line(label, words, weights, scale);
        });
        for (View view : View.values()) {
            code.assertSnapshot(view);
        }
    }

    /** It inlines much of the library that the edits use too, and has addresses in its code. */
    static String line(Object label, List<CharSequence> words, Map<String, Integer> weights, IntUnaryOperator scale) {
        int score = 0;
        for (CharSequence word : words) {
            for (int i = 0; i < word.length(); i++) {
                score += word.charAt(i) ^ 7;
            }
            score += scale.applyAsInt(weights.getOrDefault(word, 1));
        }
        String line = label.toString() + score;
        LINES.getAndAdd(1);
        LAST.setRelease(line);
        return line;
    }
}
