// Prints what a run takes from its surroundings.
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeMap;

public class Surroundings {
    public static void main(String[] args) {
        if (args.length > 0) {
            System.out.println(Set.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) + " " + Math.random());
            return;
        }
        System.out.println(new TreeMap<>(System.getProperties()));
        System.out.println(System.getenv("GREETING") + " " + Path.of("").toAbsolutePath());
        System.out.println(Locale.getDefault() + " " + Charset.defaultCharset() + " " + TimeZone.getDefault().getID());
        System.out.println(String.format("%,d", 1234567) + " " + "title".toUpperCase());
        System.out.println(Runtime.getRuntime().maxMemory() + " " + Runtime.getRuntime().availableProcessors());
        System.out.println(ModuleLayer.boot().modules().stream().map(Module::getName).sorted().toList());
        System.out.println(String.class.getModule().isOpen("java.util", Surroundings.class.getModule()));
        for (String name : new String[] {"java.util.logging.Level", "java.sql.Date", "com.sun.tools.javac.Main"}) {
            try {
                System.out.println(Class.forName(name).getModule());
            } catch (ClassNotFoundException missing) {
                System.out.println(missing);
            }
        }
        System.out.println(new java.util.StringJoiner("-").add("a").add("b"));
    }
}
