// A policy that trusts this class, and not the same code in another protection domain.
import java.security.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

@SuppressWarnings("removal")
public class Sandbox {
    public static String direct() {
        return System.getProperty("user.dir");
    }

    public static String privileged() {
        return AccessController.doPrivileged((PrivilegedAction<String>) Sandbox::direct);
    }

    public static String limited(String property) {
        Permission limit = new PropertyPermission(property, "read");
        return AccessController.doPrivileged((PrivilegedAction<String>) Sandbox::direct, null, limit);
    }

    public static class Guest implements Function<String, Object> {
        public Object apply(String what) {
            try {
                return switch (what) {
                    case "direct" -> direct();
                    case "privileged" -> privileged();
                    case "limited to it" -> limited("user.dir");
                    case "limited to another" -> limited("user.home");
                    case "its own privilege" -> AccessController.doPrivileged((PrivilegedAction<String>) Sandbox::direct);
                    case "reflection" -> Sandbox.class.getMethod("direct").invoke(null);
                    case "new thread" -> {
                        FutureTask<String> task = new FutureTask<>(TRUSTED);
                        new Thread(task).start();
                        yield task.get();
                    }
                    case "class literal" -> sun.misc.Signal.class;
                    case "array" -> new sun.misc.SignalHandler[0];
                    case "forName" -> Class.forName("sun.misc.Signal");
                    case "known before" -> sun.misc.Unsafe.class;
                    case "exit" -> {
                        System.exit(3);
                        yield null;
                    }
                    default -> throw new IllegalArgumentException(what);
                };
            } catch (Exception e) {
                return e.getCause() == null ? e : e.getCause();
            }
        }
    }

    public static final Callable<String> TRUSTED = Sandbox::direct;

    /** Unlike the application's loader, it leaves every check of a package to the VM. */
    static class GuestLoader extends ClassLoader {
        GuestLoader() {
            super(null);
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length, new ProtectionDomain(null, new Permissions()));
        }

        @Override
        protected Class<?> findClass(String name) {
            return Sandbox.class;
        }
    }

    static class Manager extends SecurityManager {
        @Override
        public void checkPackageAccess(String name) {
            // Its own code needs a class for the first time while it decides.
            new StringJoiner(".").add(name);
            super.checkPackageAccess(name);
        }

        List<String> callers() {
            return Arrays.stream(getClassContext()).map(Class::getName).toList();
        }
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        byte[] bytes = Sandbox.class.getResourceAsStream("Sandbox$Guest.class").readAllBytes();
        var guest = (Function<String, Object>) new GuestLoader().define(bytes).getConstructor().newInstance();
        guest.apply("known before");
        ProtectionDomain own = Sandbox.class.getProtectionDomain();
        Policy.setPolicy(
                new Policy() {
                    @Override
                    public boolean implies(ProtectionDomain domain, Permission permission) {
                        return domain == own;
                    }
                });
        Manager manager = new Manager();
        System.setSecurityManager(manager);
        System.out.println(manager.callers());
        for (String what : List.of("direct", "privileged", "limited to it", "limited to another", "its own privilege")) {
            Set<String> outcomes = new TreeSet<>();
            for (int i = 0; i < 6_000; i++) outcomes.add(outcome(guest.apply(what)));
            System.out.println(what + ": " + outcomes);
        }
        for (String what : List.of("reflection", "new thread", "class literal", "array", "forName", "known before", "exit")) {
            System.out.println(what + ": " + outcome(guest.apply(what)));
        }
    }

    static String outcome(Object result) {
        return result instanceof Throwable thrown ? thrown.getMessage() : "allowed";
    }
}
