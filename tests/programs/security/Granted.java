// flags: -Djava.security.manager -Djava.security.policy=tests/programs/security/granted.policy
// The default manager, installed from the command line, with a policy file.
import java.nio.file.*;
import java.util.concurrent.Callable;

public class Granted {
    static void attempt(String what, Callable<?> action) throws Exception {
        try {
            action.call();
            System.out.println(what + ": allowed");
        } catch (SecurityException e) {
            System.out.println(what + ": " + e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        attempt("granted property", () -> System.getProperty("user.dir"));
        attempt("other property", () -> System.getProperty("user.home"));
        attempt("granted file", () -> Files.readString(Path.of("Cargo.toml")));
        attempt("other file", () -> Files.readString(Path.of("README.md")));
        attempt("private field", () -> String.class.getDeclaredField("value"));
        attempt("restricted package", () -> sun.misc.Unsafe.class);
        attempt("the library's own needs", () -> String.format("%tF %s", 0L, java.time.ZoneId.of("Europe/Paris")));
        attempt("a platform module", () -> java.sql.DriverManager.getDrivers());
    }
}
