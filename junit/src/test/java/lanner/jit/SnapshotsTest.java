package lanner.jit;

import static lanner.jit.Failures.assertFails;
import static lanner.jit.Failures.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotsTest {
    @TempDir
    Path folder;

    private void match(boolean accepts, String label, String text) {
        new Snapshots(folder, "test", accepts).match("A::f", View.SSA, label, text);
    }

    @Test
    void aMissingFileFailsAndIsWrittenOnlyOnRequest() throws IOException {
        assertFails(() -> match(false, "", "a\n"), "has no snapshot", "a\n", "-Dlanner.snapshots.accept=true");
        assertFalse(Files.exists(folder.resolve("test.ssa")));
        match(true, "", "a\n");
        assertEquals("a\n", Files.readString(folder.resolve("test.ssa")));
    }

    @Test
    void aChangeShowsAsADiffAndLeavesTheFile() throws IOException {
        Path file = Files.writeString(folder.resolve("test.ssa"), "a\r\nb\r\nc\r\n");
        match(false, "", "a\nb\nc\n");
        assertFails(() -> match(false, "", "a\nx\nc\n"), "The SSA of A::f differs", " a\n-b\n+x\n c\n");
        assertEquals("a\r\nb\r\nc\r\n", Files.readString(file));
    }

    @Test
    void twoTextsCannotBeAcceptedIntoOneFile() throws IOException {
        match(true, "", "a\n");
        assertFails(() -> match(true, "", "b\n"), "give each a label");
        assertEquals("a\n", Files.readString(folder.resolve("test.ssa")));
    }

    @Test
    void aLabelIsNoPath() throws IOException {
        match(true, "/../x y", "a\n");
        assertEquals("a\n", Files.readString(folder.resolve("test.%2F..%2Fx+y.ssa")));
    }

    @Test
    void aFileThatCannotBeReadIsNamed() throws IOException {
        Files.createDirectory(folder.resolve("test.ssa"));
        assertRefused(UncheckedIOException.class, () -> match(true, "", "a\n"), "Cannot use the snapshot", "test.ssa");
    }
}
