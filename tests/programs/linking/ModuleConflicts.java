import java.lang.module.*;
import java.util.*;

/** A loader cannot have two modules of one name, or one package in two modules. */
public class ModuleConflicts {
    static void define(ClassLoader loader, String name, String packageName) {
        ModuleReference reference = new ModuleReference(ModuleDescriptor.newModule(name).packages(Set.of(packageName)).build(), null) {
            @Override public ModuleReader open() { throw new UnsupportedOperationException(); }
        };
        ModuleFinder finder = new ModuleFinder() {
            public Optional<ModuleReference> find(String wanted) { return Optional.of(reference).filter(it -> wanted.equals(name)); }
            public Set<ModuleReference> findAll() { return Set.of(reference); }
        };
        Configuration configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of(name));
        try {
            System.out.println(ModuleLayer.boot().defineModules(configuration, module -> loader).modules());
        } catch (LayerInstantiationException e) {
            System.out.println(e.getMessage().replaceAll("@\\w+", "#"));
        }
    }

    public static class Ordinary { }

    public static void main(String[] args) throws Exception {
        byte[] file = ModuleConflicts.class.getResourceAsStream("ModuleConflicts$Ordinary.class").readAllBytes();
        byte[] inPackage = new String(file, "ISO-8859-1").replace("ModuleConflicts$", "taken/Conflicts$").getBytes("ISO-8859-1");
        ClassLoader loader = new ClassLoader("mine", null) { { defineClass(null, inPackage, 0, inPackage.length); } };
        define(loader, "first", "a.b");
        define(loader, "first", "c");
        define(loader, "second", "a.b");
        define(loader, "second", "taken");
        define(loader, "second", "java.more");
        define(loader, "java.base", "d");
        define(loader, "second", "c");
    }
}
