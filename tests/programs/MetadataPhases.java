import java.io.*;
import java.lang.reflect.*;
import java.util.*;

/** Fills the metadata with one sort of thing, lets go of it, and goes on with another. */
public class MetadataPhases {
    static class Loader extends ClassLoader {
        Class<?> define(byte[] file) { return defineClass(null, file, 0, file.length); }
    }

    /** A class `G` with static methods that are `nops` instructions long, or with abstract ones if that is 0. */
    static byte[] classWith(int methods, int nops, String parent) throws IOException {
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        out.writeInt(0xCAFEBABE);
        out.writeInt(61);
        out.writeShort(7 + methods);
        List<String> texts = new ArrayList<>(List.of("G", parent, "()V", "Code"));
        for (int i = 0; i < methods; i++) texts.add("m" + i);
        out.write(new byte[] {7, 0, 3, 7, 0, 4});
        for (String text : texts) {
            out.write(1);
            out.writeUTF(text);
        }
        for (int value : new int[] {0x401, 1, 2, 0, 0, methods}) out.writeShort(value);
        for (int i = 0; i < methods; i++) {
            for (int value : new int[] {nops == 0 ? 0x401 : 0x9, 7 + i, 5, nops == 0 ? 0 : 1}) out.writeShort(value);
            if (nops == 0) continue;
            out.writeShort(6);
            for (int value : new int[] {nops + 13, 0, nops + 1}) out.writeInt(value);
            out.write(new byte[nops]);
            out.write(new byte[] {(byte) 0xB1, 0, 0, 0, 0});
        }
        out.writeShort(0);
        return bytes.toByteArray();
    }

    interface Step { Object take() throws Throwable; }

    /** Keeps what each step gives, and says what stopped it. */
    static void phase(String title, int steps, Step step) throws Throwable {
        List<Object> kept = new ArrayList<>();
        try {
            while (kept.size() < steps) kept.add(step.take());
            System.out.println(title + ": done");
        } catch (OutOfMemoryError e) {
            kept.clear();
            System.out.println(String.join(": ", title, e.getMessage()));
        }
    }

    public static void main(String[] args) throws Throwable {
        byte[] small = classWith(1, 0, "java/lang/Object"), large = classWith(1000, 0, "java/lang/Object");
        phase("small classes", 100_000, () -> new Loader().define(small));
        phase("large classes", 1200, () -> new Loader().define(large));

        byte[] longWinded = classWith(16, 60_000, "java/lang/Object"), orphan = classWith(16, 60_000, "Missing");
        List<Method> unrun = new ArrayList<>();
        for (int i = 0; i < 10; i++) unrun.addAll(List.of(new Loader().define(longWinded).getDeclaredMethods()));
        Iterator<Method> methods = unrun.iterator();
        // A lambda needs a class, for which there will be no room.
        Step firstCall = () -> {
            try {
                return methods.next().invoke(null);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        };
        List<Loader> ballast = new ArrayList<>();
        phase("loaders", Integer.MAX_VALUE, () -> {
            ballast.add(new Loader());
            return Class.forName("[I", false, ballast.get(ballast.size() - 1));
        });
        phase("first calls", unrun.size(), firstCall);
        ballast.clear();
        phase("first calls with room", 10, firstCall);

        Loader lasting = new Loader();
        phase("failed definitions", 600, () -> {
            try {
                return lasting.define(orphan);
            } catch (NoClassDefFoundError e) {
                return null;
            }
        });
    }
}
