// Two loaders with their own `Token` must not meet through a field, a call or an override.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Set;

public class LoaderConstraints {
    public static class Token {}

    public static class Shared {
        public static Token token;
        public static void take(Token[] tokens) {}
        public Token make() { return null; }
        public static void load() { new Token(); }
    }

    public interface Maker { default void take(Token token) {} }

    public static class Reads implements Runnable { public void run() { new Token(); Object o = Shared.token; } }
    public static class Calls implements Runnable { public void run() { new Token(); Shared.take(null); } }
    public static class LoadsLater implements Runnable { public void run() { Shared.take(null); System.out.println("linked"); new Token(); } }
    public static class Overrides extends Shared implements Runnable { public Token make() { return null; } public void run() { new Token(); } }
    public static class Implements implements Maker, Runnable { public void take(Token token) {} public void run() { new Token(); } }
    public static class NeverMeets implements Runnable { public void run() { new Token(); Shared.load(); } }

    static class Own extends ClassLoader {
        final Set<String> names;

        Own(String... names) { this.names = Set.of(names); }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!names.contains(name.substring(name.indexOf('$') + 1))) return super.loadClass(name, resolve);
            try {
                byte[] bytes = getResourceAsStream(name + ".class").readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) { throw new ClassNotFoundException(name); }
        }
    }

    // A public lookup may stand in a class whose loader has another `Token`.
    static void lookUpPublicly() throws Exception {
        Class<?> other = new Own("Token").loadClass("LoaderConstraints$Token");
        MethodHandles.Lookup lookup = MethodHandles.publicLookup().in(other);
        System.out.println(lookup.findVirtual(Shared.class, "make", MethodType.methodType(Token.class)));
        System.out.println(lookup.findStaticGetter(Shared.class, "token", Token.class));
    }

    public static void main(String[] args) throws Exception {
        Shared.load();
        lookUpPublicly();
        for (String name : new String[] {"Reads", "Calls", "LoadsLater", "Overrides", "Implements", "NeverMeets"}) {
            for (Own loader : new Own[] {new Own(name), new Own(name, "Token")}) {
                try {
                    ((Runnable) loader.loadClass("LoaderConstraints$" + name).getConstructor().newInstance()).run();
                    System.out.println(name + " runs");
                } catch (LinkageError e) {
                    System.out.println(name + " " + e.getClass().getName() + " " + e.getMessage().replaceAll("@\\w+", "").substring(0, 27));
                }
            }
        }
    }
}
