package lanner.jit;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.function.Executable;
import org.opentest4j.AssertionFailedError;

/** Asserts that something fails, and with which words. */
public final class Failures {
    private Failures() {}

    public static void assertFails(Executable assertion, String... phrases) {
        assertRefused(AssertionFailedError.class, assertion, phrases);
    }

    static void assertRefused(Class<? extends Throwable> type, Executable action, String... phrases) {
        String message = assertThrows(type, action).getMessage();
        for (String phrase : phrases) {
            assertTrue(message.contains(phrase), () -> "No '" + phrase + "' in:\n" + message);
        }
    }
}
