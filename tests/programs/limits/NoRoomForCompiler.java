import java.io.BufferedReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** A method gets hot while the address space has no room for a compiler thread's stack. */
public class NoRoomForCompiler {
    static int total;

    static int hot(int value) {
        return value % 3 == 0 ? value * 31 : value >> 1;
    }

    static void call(int times) {
        for (int i = 0; i < times; i++) {
            total += hot(i);
        }
    }

    public static void main(String[] args) throws Exception {
        String script = "while read limit; do prlimit --pid $PPID --as=$limit:; echo; done";
        Process shell = new ProcessBuilder("sh", "-c", script).start();
        PrintStream requests = new PrintStream(shell.getOutputStream(), true);
        BufferedReader answers = shell.inputReader();
        call(1000);

        long pages = Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[0]);
        requests.println(pages * 4096 + (48 << 20));
        answers.readLine();
        call(100_000);

        requests.println("unlimited");
        answers.readLine();
        System.out.println("there is room again");
        // Longer than the VM waits between two tries.
        Thread.sleep(1100);
        call(100_000);
    }
}
