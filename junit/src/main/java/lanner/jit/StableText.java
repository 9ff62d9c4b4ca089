package lanner.jit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Takes out of a view what can change while the method's code does not. */
final class StableText {
    private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_.$/+]++(?:::[\\p{L}\\p{N}_$]++)?");

    /** In each, group 1 is a number that javac or the VM hands out in turn, so that an unrelated class can shift it. */
    private static final List<Pattern> SERIAL_NUMBERS = List.of(
            // A hidden class: A$$Lambda$14/0x0000000020a4c000
            Pattern.compile("((?:\\$\\d+)?[/+]0x\\p{XDigit}{8,})"),
            // An anonymous or local class: A$2
            Pattern.compile("\\b\\p{Lu}[\\w$#]*?\\$(\\d+)"),
            // The body of a lambda: A::lambda$run$3
            Pattern.compile("\\blambda\\$.*\\$(\\d+)"),
            // jdk.proxy2.$Proxy14, jdk.internal.reflect.GeneratedMethodAccessor3
            Pattern.compile("(?:\\bproxy|\\$Proxy|\\bGenerated\\w+Accessor)(\\d+)"));

    /** Where SSA and LLVM IR have a constant address, such as a VarHandle's of a static field, or that of its card. */
    private static final Pattern ADDRESS =
            Pattern.compile("(?<= null, )\\d{9,}(?=L)|(?<=inttoptr \\(i64 )\\d{9,}|(?<=ptr @cards, i64 )\\d+");

    /** Metadata, attributes, and the comment after a label. */
    private static final Pattern DECORATION = Pattern.compile(",? ![\\w.]++ !\\d++| #\\d++| ++; preds = .*");
    private static final Pattern METADATA_OPERAND = Pattern.compile("metadata (!\\d+)");

    /** For each text that comes before a serial number, the numbers that have followed it so far. */
    private final Map<String, List<String>> seen = new HashMap<>();

    private StableText() {}

    static String of(View view, String text) {
        StableText numbering = new StableText();
        String kept = withoutAddresses(view == View.LLVM_IR ? compiledFunction(text) : text);
        return NAME.matcher(kept).replaceAll(name -> Matcher.quoteReplacement(numbering.renumber(name.group())));
    }

    /** Each serial number becomes {@code #1}, {@code #2} and so on, in the order of appearance. */
    private String renumber(String original) {
        if (!original.contains("$") && !original.contains("0x") && !original.contains("Generated")) {
            return original;
        }
        String name = original;
        for (Pattern serial : SERIAL_NUMBERS) {
            for (Matcher match = serial.matcher(name); match.find(); match = serial.matcher(name)) {
                String before = name.substring(0, match.start(1));
                name = before + "#" + position(before, match.group(1)) + name.substring(match.end(1));
            }
        }
        return name;
    }

    private int position(String before, String serial) {
        List<String> serials = seen.computeIfAbsent(before, key -> new ArrayList<>());
        if (!serials.contains(serial)) {
            serials.add(serial);
        }
        return serials.indexOf(serial) + 1;
    }

    /** A frame state may hold an address too, so each is replaced wherever it stands. */
    private static String withoutAddresses(String original) {
        List<String> addresses = ADDRESS.matcher(original).results().map(MatchResult::group).distinct().toList();
        String text = original;
        for (int i = 0; i < addresses.size(); i++) {
            text = text.replaceAll("\\b" + addresses.get(i) + "L?\\b", "address#" + (i + 1));
        }
        return text;
    }

    private static String compiledFunction(String module) {
        int start = module.lastIndexOf("\ndefine ", module.indexOf(" @compiled(")) + 1;
        String function = module.substring(start, module.indexOf("\n}\n", start) + "\n}\n".length());
        return METADATA_OPERAND.matcher(DECORATION.matcher(function).replaceAll(""))
                .replaceAll(operand -> Matcher.quoteReplacement("metadata " + definition(module, operand)));
    }

    private static String definition(String module, MatchResult operand) {
        String opening = "\n" + operand.group(1) + " = ";
        int start = module.indexOf(opening) + opening.length();
        return module.substring(start, module.indexOf('\n', start));
    }
}
