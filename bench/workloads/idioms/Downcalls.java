// jdk: 25
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** Short C functions called in a loop through the foreign linker. */
public class Downcalls {
    static final MethodHandle ABS = link("abs", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    static final MethodHandle STRLEN = link("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS));
    static final MethodHandle LDEXP = link("ldexp", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT));
    static final MethodHandle LABS = link("labs", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG), Linker.Option.critical(false));
    static int calls = 300_000;

    static MethodHandle link(String name, FunctionDescriptor type, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type, options);
    }

    static long pass(MemorySegment text) throws Throwable {
        long sum = 0;
        for (int i = 0; i < calls; i++) {
            sum += (int) ABS.invokeExact(1000 - i);
            sum += (long) STRLEN.invokeExact(text);
            sum += (long) (double) LDEXP.invokeExact((double) i, i & 3);
            sum ^= (long) LABS.invokeExact(-sum >> 9);
        }
        return sum;
    }

    public static long run() throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            return pass(arena.allocateFrom("a short text"));
        }
    }
}
