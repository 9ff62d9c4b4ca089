// The VM's own threads are where they are on HotSpot, and the one that runs the hooks needs no permission.
import java.security.Permission;
import java.util.*;

@SuppressWarnings("removal")
public class Strict {
    static boolean isIn(ThreadGroup group, String name) {
        Thread[] members = new Thread[100];
        return Arrays.stream(members, 0, group.enumerate(members, false)).anyMatch(it -> it.getName().equals(name));
    }

    public static void main(String[] args) {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        System.out.println("dispatcher: " + isIn(group.getParent(), "Signal Dispatcher"));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("the hook ran")));
        System.setSecurityManager(
                new SecurityManager() {
                    @Override
                    public void checkPermission(Permission permission) {
                        if (permission.getName().startsWith("modifyThread")) throw new SecurityException();
                    }
                });
        new Thread(
                        () -> {
                            while (!isIn(group, "DestroyJavaVM")) Thread.yield();
                            System.out.println("main has ended");
                        })
                .start();
    }
}
