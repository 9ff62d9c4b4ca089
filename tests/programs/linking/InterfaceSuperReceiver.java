import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** The verifier lets any object stand for an interface, so an invokespecial in one tests its receiver, at every level. */
public class InterfaceSuperReceiver {
    public interface Parent { default String who() { return "ran"; } }
    public interface Child extends Parent { default String ask(Child other) { return Parent.super.who(); } }
    public static class Real implements Child { }
    public static class Stranger implements Parent { }

    public static void main(String[] args) throws Throwable {
        ClassLoader patching = new ClassLoader(null) {
            @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
                try (var in = InterfaceSuperReceiver.class.getResourceAsStream(name + ".class")) {
                    byte[] b = in.readAllBytes();
                    if (name.endsWith("Child"))  // aload_0, invokespecial becomes aload_1, invokespecial
                        for (int i = 0; i + 1 < b.length; i++) if (b[i] == 0x2a && b[i + 1] == (byte) 0xb7) b[i] = 0x2b;
                    return defineClass(name, b, 0, b.length);
                } catch (java.io.IOException e) { throw new ClassNotFoundException(name); }
            }
        };
        Class<?> child = patching.loadClass("InterfaceSuperReceiver$Child");
        Object real = patching.loadClass("InterfaceSuperReceiver$Real").getConstructor().newInstance();
        Object stranger = patching.loadClass("InterfaceSuperReceiver$Stranger").getConstructor().newInstance();
        MethodHandle ask = MethodHandles.lookup().unreflect(child.getMethod("ask", child));
        ask = MethodHandles.explicitCastArguments(ask, MethodType.genericMethodType(2));
        int ran = 0, refused = 0;
        for (int i = 0; i < 60_000; i++) {
            try {
                ask.invoke(real, i % 1000 < 999 ? real : i % 2000 < 1000 ? stranger : "text");
                ran++;
            } catch (IllegalAccessError e) {
                refused++;
            }
        }
        System.out.println(ran + " ran, " + refused + " refused");
    }
}
