// Sends itself SIGTERM, and waits for the end.
public class Terminated {
    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("the hook ran")));
        new ProcessBuilder("kill", "-TERM", "" + ProcessHandle.current().pid()).start();
        Thread.sleep(60_000);
        System.out.println("the signal was ignored");
    }
}
