package lanner.jit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.opentest4j.AssertionFailedError;

/** The snapshot files of one test. */
final class Snapshots {
    private static final String ACCEPT = "lanner.snapshots.accept";
    private static final String FOLDER = "lanner.snapshots.dir";
    private static final String DEFAULT_FOLDER = "src/test/jit-snapshots";
    private static final int LINES_OF_CONTEXT = 3;

    /** What this run has accepted, so that a second use of a file cannot silently replace the first. */
    private static final Map<Path, String> ACCEPTED = new ConcurrentHashMap<>();

    private final Path folder;
    private final String test;
    private final boolean accepts;

    Snapshots(Path folder, String test, boolean accepts) {
        this.folder = folder;
        this.test = test;
        this.accepts = accepts;
    }

    static Snapshots of(ExtensionContext context) {
        String accepts = context.getConfigurationParameter(ACCEPT).orElse("false");
        if (!accepts.equals("true") && !accepts.equals("false")) {
            throw new ExtensionConfigurationException(ACCEPT + " is true or false, not '" + accepts + "'");
        }
        Path root = Path.of(context.getConfigurationParameter(FOLDER).orElse(DEFAULT_FOLDER));
        Path folder = root.resolve(fileName(context.getRequiredTestClass().getName()));
        return new Snapshots(folder, context.getRequiredTestMethod().getName(), accepts.equals("true"));
    }

    /** Any name stays within one file's name. */
    private static String fileName(String name) {
        return URLEncoder.encode(name, UTF_8).replace("%24", "$").replace("*", "%2A");
    }

    /** An empty label is none. */
    void match(String method, View view, String label, String actual) {
        String stem = label.isEmpty() ? test : test + "." + label;
        Path file = folder.resolve(fileName(stem) + "." + view.extension);
        try {
            // A checkout may have changed the ends of the lines.
            String expected = Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8).replace("\r\n", "\n") : null;
            if (accepts) {
                accept(file, expected, actual);
            } else if (!actual.equals(expected)) {
                throw mismatch("The " + view + " of " + method, file, expected, actual);
            }
        } catch (IOException fault) {
            throw new UncheckedIOException("Cannot use the snapshot " + file + ": " + fault, fault);
        }
    }

    private static void accept(Path file, String expected, String actual) throws IOException {
        if (!ACCEPTED.computeIfAbsent(file, key -> actual).equals(actual)) {
            throw new AssertionFailedError("Two different texts are meant for " + file + ": give each a label");
        }
        if (!actual.equals(expected)) {
            Files.createDirectories(file.getParent());
            Path draft = file.resolveSibling(file.getFileName() + ".new");
            Files.writeString(draft, actual);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        }
    }

    private static AssertionFailedError mismatch(String subject, Path file, String expected, String actual) {
        String remedy = "To accept it, run the test with -D" + ACCEPT + "=true";
        if (expected == null) {
            return new AssertionFailedError(subject + " has no snapshot " + file + " yet. It is:\n" + actual + remedy);
        }
        List<String> before = List.of(expected.split("\n", -1));
        List<String> after = List.of(actual.split("\n", -1));
        List<String> diff = UnifiedDiffUtils.generateUnifiedDiff(
                file.toString(), "this run", before, DiffUtils.diff(before, after), LINES_OF_CONTEXT);
        String message = subject + " differs from its snapshot:\n" + String.join("\n", diff) + "\n" + remedy;
        return new AssertionFailedError(message, expected, actual);
    }
}
