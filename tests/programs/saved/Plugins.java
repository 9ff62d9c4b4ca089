// Loads `app.Main` from the jar or folder in -Dplugins with a loader of its own, tells what that is asked for, and runs it.
// -Dapart=NAME gives that class to a parent loader. -Drounds repeats it all, and waits until each loader is unloaded.
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.function.Predicate;

public class Plugins {
    static final class Loader extends URLClassLoader {
        private final Predicate<String> isOwn;

        Loader(URL path, ClassLoader parent, Predicate<String> isOwn) {
            super(new URL[] {path}, parent);
            this.isOwn = isOwn;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (!isOwn.test(name)) throw new ClassNotFoundException(name);
            System.out.println("loading " + name);
            return super.findClass(name);
        }
    }

    static ClassLoader run() throws Exception {
        URL path = Path.of(System.getProperty("plugins")).toUri().toURL();
        Loader parent = new Loader(path, null, name -> name.equals(System.getProperty("apart")));
        Loader loader = new Loader(path, parent, name -> true);
        try {
            ((Runnable) loader.loadClass("app.Main").getConstructor().newInstance()).run();
        } catch (LinkageError error) {
            System.out.println(error.getClass());
        }
        return loader;
    }

    static ClassLoader last;

    public static void main(String[] args) throws Exception {
        for (int round = 1; round < Integer.getInteger("rounds", 1); round++) {
            WeakReference<ClassLoader> loader = new WeakReference<>(run());
            while (loader.get() != null) System.gc();
        }
        last = run();
    }
}
