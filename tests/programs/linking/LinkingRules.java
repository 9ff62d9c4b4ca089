import static org.objectweb.asm.Opcodes.*;

import java.lang.invoke.*;
import java.lang.reflect.InvocationTargetException;
import java.util.*;
import java.util.function.Consumer;
import org.objectweb.asm.*;

/** Hierarchies and references that javac never writes: what each call selects, or the error and its message. */
public class LinkingRules {
    static final String OBJECT = "java/lang/Object", TEXT = "()Ljava/lang/String;", SELF = "LinkingRules";
    static final int INTERFACE = ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT, ABSTRACT = ACC_PUBLIC | ACC_ABSTRACT;
    static final int PACKAGE = 0, STATIC = ACC_PUBLIC | ACC_STATIC;

    /** A loader of classes that are described to it. Each has a constructor, and may have `String m()`. */
    static class World extends ClassLoader {
        final Map<String, ClassWriter> classes = new HashMap<>();
        ClassWriter last;
        String lastName;
        int version = V17;

        World() { this(LinkingRules.class.getClassLoader()); }
        World(ClassLoader parent) { super("world", parent); }

        World type(int access, String name, String parent, String... interfaces) {
            classes.put(lastName = name, last = new ClassWriter(ClassWriter.COMPUTE_MAXS));
            last.visit(version, access, name, null, parent, interfaces);
            if ((access & ACC_INTERFACE) != 0) return this;
            return method(ACC_PUBLIC, "<init>", "()V", code -> {
                code.visitVarInsn(ALOAD, 0);
                code.visitMethodInsn(INVOKESPECIAL, parent, "<init>", "()V", false);
                code.visitInsn(RETURN);
            });
        }

        World type(String name, String parent, String... interfaces) { return type(ACC_PUBLIC, name, parent, interfaces); }
        World face(String name, String... interfaces) { return type(INTERFACE, name, OBJECT, interfaces); }
        World with(Consumer<ClassWriter> change) { change.accept(last); return this; }

        World method(int access, String name, String descriptor, Consumer<MethodVisitor> body) {
            MethodVisitor code = last.visitMethod(access, name, descriptor, null, null);
            if ((access & ACC_ABSTRACT) == 0) body.accept(code);
            code.visitMaxs(0, 0);
            return this;
        }

        World m(int access) {
            return method(access, "m", TEXT, code -> { code.visitLdcInsn(lastName); code.visitInsn(ARETURN); });
        }

        /** Gives the last class `static Object run()`, whose body leaves the result on the stack. */
        World running(Consumer<MethodVisitor> body) {
            return method(STATIC, "run", "()Ljava/lang/Object;", body.andThen(code -> code.visitInsn(ARETURN)));
        }

        World calling(int opcode, String named, boolean isInterface, String receiver) {
            return running(code -> {
                if (receiver != null) make(code, receiver);
                code.visitMethodInsn(opcode, named, "m", TEXT, isInterface);
            });
        }

        World user() { return type("p/User", OBJECT); }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            ClassWriter writer = classes.get(name.replace('.', '/'));
            if (writer == null || findLoadedClass(name) != null) return super.loadClass(name, resolve);
            byte[] bytes = writer.toByteArray();
            return defineClass(name, bytes, 0, bytes.length);
        }

        Object run() throws Exception { return loadClass(lastName.replace('/', '.')).getMethod("run").invoke(null); }
        void show(String title) { LinkingRules.show(title, this::run); }
    }

    static void make(MethodVisitor code, String name) {
        code.visitTypeInsn(NEW, name);
        code.visitInsn(DUP);
        code.visitMethodInsn(INVOKESPECIAL, name, "<init>", "()V", false);
    }

    interface Action { Object run() throws Throwable; }

    static void show(String title, Action action) {
        String outcome;
        try {
            outcome = String.valueOf(action.run());
        } catch (Throwable thrown) {
            Throwable error = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
            outcome = error + (error.getCause() == null ? "" : " <- " + error.getCause());
        }
        System.out.println(title + ": " + outcome.replaceAll("@\\w+|0x0\\w+", "#"));
    }

    static void overriding() {
        int[] accesses = {ACC_PUBLIC, ACC_PROTECTED, PACKAGE, ACC_PRIVATE, STATIC, PACKAGE | ACC_FINAL};
        for (int top : new int[] {ACC_PUBLIC, PACKAGE}) {
            for (int middle : accesses) {
                for (String[] names : new String[][] {{"p/B", "q/C"}, {"q/B", "p/C"}, {"q/B", "r/C"}}) {
                    for (String named : new String[] {"p/A", names[0]}) {
                        new World().type("p/A", OBJECT).m(top).type(names[0], "p/A").m(middle).type(names[1], names[0]).m(ACC_PUBLIC)
                                .type(named.charAt(0) + "/User", OBJECT).calling(INVOKEVIRTUAL, named, false, names[1])
                                .show(top + " " + middle + " " + names[0] + " " + names[1] + " as " + named);
                    }
                }
            }
        }
    }

    static void overridingInOldFiles() {
        World world = new World();
        world.version = V1_6;
        world.type("p/A", OBJECT).m(ACC_PUBLIC).type("p/B", "p/A").m(PACKAGE).type("q/C", "p/B").m(ACC_PUBLIC)
                .calling(INVOKEVIRTUAL, "p/A", false, "q/C").show("not transitive");
    }

    static void selection() {
        for (int opcode : new int[] {INVOKEVIRTUAL, INVOKEINTERFACE}) {
            boolean isInterface = opcode == INVOKEINTERFACE;
            String named = isInterface ? "I" : "A";
            for (int access : new int[] {ACC_PUBLIC, ACC_PROTECTED, ACC_PRIVATE, STATIC, ABSTRACT}) {
                new World().face("I").m(ABSTRACT).type(ABSTRACT, "A", OBJECT, "I").type(ABSTRACT, "B", "A").m(access).type("C", "B")
                        .user().calling(opcode, named, isInterface, "C").show("implemented with " + access + " as " + named);
            }
            new World().face("I").m(ACC_PUBLIC).face("J").m(ACC_PUBLIC).type("A", OBJECT, "I", "J")
                    .user().calling(opcode, named, isInterface, "A").show("two defaults as " + named);
            new World().face("J").m(ACC_PUBLIC).face("I", "J").m(ABSTRACT).type("A", OBJECT, "I")
                    .user().calling(opcode, named, isInterface, "A").show("abstract again as " + named);
        }
        new World().type(ABSTRACT, "A", OBJECT).m(ABSTRACT).type("B", "A").user().calling(INVOKEVIRTUAL, "A", false, "B").show("abstract");
    }

    static void superCalls() {
        new World().type(ABSTRACT, "A", OBJECT).m(ABSTRACT).type("B", "A").calling(INVOKESPECIAL, "A", false, "B").show("abstract super");
        new World().face("I").m(ACC_PUBLIC).type("A", OBJECT, "I").type("B", "A").m(STATIC).type("C", "B")
                .calling(INVOKESPECIAL, "A", false, "C").show("default past a static");
        new World().face("I").m(ACC_PUBLIC).face("J").m(ACC_PUBLIC).type("A", OBJECT, "I", "J").type("B", "A")
                .calling(INVOKESPECIAL, "A", false, "B").show("two defaults of super");
        new World().type("A", OBJECT).method(ACC_PUBLIC, "<init>", "(I)V", code -> { code.visitInsn(ACONST_NULL); code.visitInsn(ATHROW); })
                .type("B", "A").running(code -> {
                    code.visitTypeInsn(NEW, "B");
                    code.visitInsn(DUP);
                    code.visitInsn(ICONST_0);
                    code.visitMethodInsn(INVOKESPECIAL, "B", "<init>", "(I)V", false);
                }).show("inherited constructor");
    }

    static void wrongKinds() {
        for (int opcode : new int[] {INVOKEVIRTUAL, INVOKESTATIC, INVOKEINTERFACE}) {
            for (String named : new String[] {"I", "A"}) {
                for (int access : new int[] {ACC_PUBLIC, STATIC}) {
                    for (boolean isInterface : new boolean[] {false, true}) {
                        if (opcode != INVOKESTATIC && isInterface != (opcode == INVOKEINTERFACE)) continue;
                        String title = opcode + " " + named + " " + access + " " + isInterface;
                        World call = new World().face("I").m(access).type("A", OBJECT, "I").m(access).user();
                        call.calling(opcode, named, isInterface, opcode == INVOKESTATIC ? null : "A").show("call " + title);
                        int tag = opcode == INVOKEVIRTUAL ? H_INVOKEVIRTUAL : opcode == INVOKESTATIC ? H_INVOKESTATIC : H_INVOKEINTERFACE;
                        new World().face("I").m(access).type("A", OBJECT, "I").m(access).user()
                                .running(code -> code.visitLdcInsn(new Handle(tag, named, "m", TEXT, isInterface))).show("handle " + title);
                    }
                }
            }
        }
        new World().type("A", OBJECT).with(a -> a.visitField(ACC_PUBLIC, "f", "LA;", null, null)).type("B", "A")
                .running(code -> code.visitFieldInsn(GETSTATIC, "B", "f", "LA;")).show("not a static field");
        new World().user().running(code -> code.visitLdcInsn(new Handle(H_GETFIELD, "p/User", "f", "LGone;", false))).show("no field");
        new World().user().running(code -> { code.visitTypeInsn(NEW, "java/lang/Class"); code.visitInsn(ACONST_NULL); }).show("new Class");
    }

    static void tooManyArguments() {
        for (String name : new String[] {"invokeExact", "missing"}) {
            new World().user().running(code -> {
                for (int i = 0; i < 256; i++) code.visitInsn(ACONST_NULL);
                String descriptor = "(" + "Ljava/lang/Object;".repeat(255) + ")Ljava/lang/Object;";
                code.visitMethodInsn(INVOKEVIRTUAL, "java/lang/invoke/MethodHandle", name, descriptor, false);
            }).show("256 slots for " + name);
        }
    }

    static void access() {
        new World().type(PACKAGE, "A", OBJECT).user().running(code -> code.visitLdcInsn(Type.getMethodType("()[LA;"))).show("method type");
        new World().type(ABSTRACT, "A", OBJECT).m(ACC_PROTECTED | ACC_ABSTRACT).type("B", "A").user()
                .calling(INVOKEVIRTUAL, "A", false, "B").show("protected");
        new World().user().running(code -> code.visitLdcInsn(Type.getObjectType("jdk/internal/misc/VM"))).show("not exported");
        new World().user().running(code -> {
            code.visitInsn(ACONST_NULL);
            code.visitMethodInsn(INVOKEVIRTUAL, "java/lang/invoke/MethodHandle", "invokeBasic", "()Ljava/lang/Object;", false);
        }).show("invokeBasic");
        for (String host : new String[] {"p/Gone", "p/Host", "q/Host"}) {
            new World().type("q/Host", OBJECT).type("p/Host", OBJECT).m(ACC_PRIVATE | ACC_STATIC).user().with(user -> user.visitNestHost(host))
                    .calling(INVOKESTATIC, "p/Host", false, null).show("nest of " + host);
        }
    }

    static void supertypes() {
        Consumer<MethodVisitor> nothing = code -> code.visitInsn(ACONST_NULL);
        new World().type(ACC_ABSTRACT, "q/A", OBJECT).type("B", "q/A").running(nothing).show("hidden superclass");
        new World().type(ACC_INTERFACE | ACC_ABSTRACT, "q/I", OBJECT).type("B", OBJECT, "q/I").running(nothing).show("hidden interface");
        new World().type("A", OBJECT).type("B", OBJECT, "A").running(nothing).show("class as interface");
        new World().type("B", "jdk/internal/misc/VM").running(nothing).show("superclass not exported");
        new World().face("I").with(i -> i.visitPermittedSubclass("X")).face("J", "I").running(nothing).show("sealed");
        new World().face("I").method(ABSTRACT, "notify", "()V", null).running(nothing).show("final method of Object");
        new World().type("A", "B").type("B", "A").running(nothing).show("cycle");
        World misnamed = new World().type("A", OBJECT);
        misnamed.classes.put("B", misnamed.last);
        show("wrong name", () -> misnamed.loadClass("B"));
        World nested = new World().type("A", OBJECT).type("A$B", OBJECT).with(b -> b.visitInnerClass("A$B", "A", "B", STATIC));
        show("disowned member", () -> nested.loadClass("A$B").getDeclaringClass());
    }

    static void constraints() {
        String takes = "(LT;)Ljava/lang/Object;";
        Consumer<MethodVisitor> returnsNull = code -> { code.visitInsn(ACONST_NULL); code.visitInsn(ARETURN); };
        Map<String, Consumer<World>> uses = new TreeMap<>(Map.of(
                "field", w -> w.user().running(code -> code.visitFieldInsn(GETSTATIC, "A", "f", "[LT;")),
                "call", w -> w.user().running(code -> {
                    make(code, "A");
                    code.visitInsn(ACONST_NULL);
                    code.visitMethodInsn(INVOKEVIRTUAL, "A", "take", takes, false);
                }),
                "handle", w -> w.user().running(code -> code.visitLdcInsn(new Handle(H_INVOKEINTERFACE, "I", "take", takes, true))),
                "override", w -> w.type("B", "A").method(ACC_PUBLIC, "take", takes, returnsNull).running(code -> code.visitInsn(ACONST_NULL)),
                "inherit", w -> w.type(ABSTRACT, "M", OBJECT, "I").type("B", "M").method(ACC_PUBLIC, "take", takes, returnsNull).running(code -> code.visitInsn(ACONST_NULL)),
                "implement", w -> w.type("B", OBJECT, "I").method(ACC_PUBLIC, "take", takes, returnsNull).running(code -> code.visitInsn(ACONST_NULL))));
        uses.forEach((title, use) -> {
            World parent = new World().type("T", OBJECT).face("I").method(ABSTRACT, "take", takes, null)
                    .type("A", OBJECT).method(ACC_PUBLIC, "take", takes, returnsNull).with(a -> a.visitField(STATIC, "f", "[LT;", null, null));
            World child = new World(parent).type("T", OBJECT);
            use.accept(child);
            show("constraint of " + title, () -> { parent.loadClass("T"); child.loadClass("T"); return child.run(); });
        });
    }

    static int bootstraps;
    static Throwable failure;

    public static Object bootstrap(MethodHandles.Lookup lookup, String name, TypeDescriptor type) throws Throwable {
        if (bootstraps++ == 0) throw failure;
        return type instanceof MethodType method ? new ConstantCallSite(MethodHandles.empty(method)) : "linked";
    }

    /** Only a `LinkageError` is final, and each later attempt gets an error of its own. */
    static void retries() {
        Handle bootstrap = new Handle(H_INVOKESTATIC, SELF, "bootstrap",
                "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/TypeDescriptor;)Ljava/lang/Object;", false);
        for (Throwable thrown : List.of(new IllegalStateException("no"), new NoSuchFieldError("no"), new NoSuchFieldError(), new AssertionError("no"))) {
            for (boolean isCall : new boolean[] {true, false}) {
                World world = new World().user().running(code -> {
                    if (isCall) code.visitInvokeDynamicInsn("x", TEXT, bootstrap);
                    else code.visitLdcInsn(new ConstantDynamic("x", "Ljava/lang/String;", bootstrap));
                });
                bootstraps = 0;
                failure = thrown;
                for (int attempt = 0; attempt < 2; attempt++) world.show((isCall ? "call site " : "constant ") + attempt);
            }
        }
        World missing = new World().user().running(code -> code.visitLdcInsn(Type.getObjectType("Late")));
        missing.show("missing");
        missing.type("Late", OBJECT).lastName = "p/User";
        missing.show("still missing");
    }

    static class Broken { static int value = Integer.parseInt("x"); }
    static class Heir extends Broken { static int own; }

    static void failedInitializers() {
        for (int attempt = 0; attempt < 2; attempt++) show("heir " + attempt, () -> Heir.own);
        try {
            System.out.println(Broken.value);
        } catch (NoClassDefFoundError e) {
            System.out.println(Arrays.stream(e.getCause().getStackTrace()).anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
        }
    }

    public static void main(String[] args) {
        overriding();
        overridingInOldFiles();
        selection();
        superCalls();
        wrongKinds();
        tooManyArguments();
        access();
        supertypes();
        constraints();
        retries();
        failedInitializers();
    }
}
