// flags: --enable-preview --enable-native-access=ALL-UNNAMED
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/** Downcalls and upcalls of every shape, each often enough to be compiled. It runs on JDK 21 and 25. */
public class Foreign {
    static final int CALLS = 400;
    static final Linker LINKER = Linker.nativeLinker();
    static final SymbolLookup LIBRARY = SymbolLookup.libraryLookup(Path.of(System.getProperty("library")), Arena.global());
    static final boolean PASSES_ARRAYS = Runtime.version().feature() > 21;
    static final Linker.Option ERRNO = Linker.Option.captureCallState("errno");
    static final MemorySegment SEVEN = Arena.global().allocate(JAVA_INT).fill((byte) 7);

    static final FunctionDescriptor MANY = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_BOOLEAN, JAVA_FLOAT, JAVA_BYTE,
            JAVA_DOUBLE, JAVA_SHORT, JAVA_DOUBLE, JAVA_CHAR, JAVA_FLOAT, JAVA_INT, JAVA_DOUBLE, JAVA_LONG, JAVA_FLOAT,
            JAVA_BYTE, JAVA_DOUBLE, JAVA_FLOAT, JAVA_FLOAT, ADDRESS, JAVA_DOUBLE);
    static final FunctionDescriptor OF_INT = FunctionDescriptor.of(JAVA_INT, JAVA_INT);
    static final FunctionDescriptor FAILING = FunctionDescriptor.of(structLayout(JAVA_DOUBLE, JAVA_LONG), JAVA_INT);
    static final FunctionDescriptor ADDING =
            FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS);
    static final MethodHandle RELAY_INT = link("relay_int", OF_INT.insertArgumentLayouts(0, ADDRESS));

    static Linker.Option critical(boolean passesArrays) throws ReflectiveOperationException {
        Class<?> options = Linker.Option.class;
        return (Linker.Option) (PASSES_ARRAYS
                ? options.getMethod("critical", boolean.class).invoke(null, passesArrays)
                : options.getMethod("isTrivial").invoke(null));
    }

    static MethodHandle link(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LIBRARY.find(name).orElseThrow(), type, options);
    }

    static MemorySegment stub(String name, FunctionDescriptor type, Arena arena) throws ReflectiveOperationException {
        return LINKER.upcallStub(MethodHandles.lookup().findStatic(Foreign.class, name, type.toMethodType()), type, arena);
    }

    static String show(Object value) {
        return value instanceof MemorySegment struct ? Arrays.toString(struct.toArray(JAVA_BYTE))
                : value instanceof Character letter ? Integer.toString(letter) : String.valueOf(value);
    }

    /** Each call must give the same. */
    static void repeat(String name, MethodHandle function, Object... arguments) throws Throwable {
        MethodHandle spread = function.asSpreader(Object[].class, arguments.length)
                .asType(MethodType.methodType(Object.class, Object[].class));
        Object first = (Object) spread.invokeExact(arguments);
        for (int i = 0; i < CALLS; i++) {
            Object next = (Object) spread.invokeExact(arguments);
            if (first instanceof MemorySegment struct ? struct.mismatch((MemorySegment) next) >= 0 : !first.equals(next)) {
                throw new AssertionError(name + ": " + show(first) + ", then " + show(next));
            }
        }
        System.out.println(name + " " + show(first));
    }

    static void bothWays(String name, MemoryLayout layout, Object value) throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            FunctionDescriptor type = FunctionDescriptor.of(layout, layout);
            MethodHandle change = link("change_" + name, type), quickly = link("change_" + name, type, critical(false));
            MethodHandle relay = link("relay_" + name, type.insertArgumentLayouts(0, ADDRESS));
            if (layout instanceof GroupLayout) {
                change = change.bindTo(arena);
                quickly = quickly.bindTo(arena);
                relay = relay.bindTo(arena);
            }
            repeat(name, change, value);
            repeat("critical " + name, quickly, value);
            repeat("relayed " + name, relay, LINKER.upcallStub(change, type, arena), value);
        }
    }

    static void struct(String name, MemoryLayout... members) throws Throwable {
        MemorySegment value = Arena.global().allocate(structLayout(members));
        for (int i = 0; i < value.byteSize(); i++) {
            value.set(JAVA_BYTE, i, (byte) (0x31 + i));
        }
        bothWays(name, structLayout(members), value);
    }

    static void carriers() throws Throwable {
        bothWays("boolean", JAVA_BOOLEAN, true);
        bothWays("byte", JAVA_BYTE, (byte) 100);
        bothWays("char", JAVA_CHAR, 'a');
        bothWays("short", JAVA_SHORT, (short) 1234);
        bothWays("int", JAVA_INT, 123456789);
        bothWays("long", JAVA_LONG, 1234567890123L);
        bothWays("float", JAVA_FLOAT, 27f);
        bothWays("double", JAVA_DOUBLE, -81.0);
        struct("longs", JAVA_LONG, JAVA_LONG);
        struct("doubles", JAVA_DOUBLE, JAVA_DOUBLE);
        struct("long_double", JAVA_LONG, JAVA_DOUBLE);
        struct("double_long", JAVA_DOUBLE, JAVA_LONG);
        struct("floats", JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT);
        struct("bytes", sequenceLayout(3, JAVA_BYTE));
        struct("large", JAVA_LONG, JAVA_DOUBLE, JAVA_INT, JAVA_FLOAT, JAVA_LONG);
    }

    static void manyArguments() throws Throwable {
        Object[] all = {true, 1f, (byte) -2, 3.0, (short) -4, 5.0, '\uffff', 6f, -7, 8.0, 9L << 33, 10f, (byte) -11, 12.0,
            13f, 14f, SEVEN, 15.0};
        MethodHandle weigh = link("weigh", MANY);
        repeat("many", weigh, all);
        repeat("critical many", link("weigh", MANY, critical(false)), all);
        MemorySegment callback = LINKER.upcallStub(weigh, MANY, Arena.global());
        repeat("relayed many", link("relay_many", MANY.insertArgumentLayouts(0, ADDRESS)).bindTo(callback), all);

        MemoryLayout[] floats = new MemoryLayout[9];
        Arrays.fill(floats, JAVA_FLOAT);
        FunctionDescriptor ninth = FunctionDescriptor.of(JAVA_FLOAT, floats).appendArgumentLayouts(JAVA_INT);
        repeat("ninth", link("ninth", ninth), 1f, 2f, 3f, 4f, 5f, 6f, 7f, 8f, 9f, 3);
        repeat("critical ninth", link("ninth", ninth, critical(false)), 1f, 2f, 3f, 4f, 5f, 6f, 7f, 8f, 9f, 3);
    }

    static void variadic(int pairs) throws Throwable {
        FunctionDescriptor type = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_INT);
        Object[] arguments = new Object[1 + 2 * pairs];
        arguments[0] = pairs;
        for (int i = 0; i < pairs; i++) {
            type = type.appendArgumentLayouts(JAVA_LONG, JAVA_DOUBLE);
            arguments[1 + 2 * i] = 3L - i;
            arguments[2 + 2 * i] = i + 0.25;
        }
        Linker.Option dots = Linker.Option.firstVariadicArg(1);
        repeat("variadic " + pairs, link("sum_variadic", type, dots), arguments);
        repeat("critical variadic " + pairs, link("sum_variadic", type, dots, critical(false)), arguments);
    }

    static void errno(MethodHandle failWith, MemorySegment state) throws Throwable {
        long sum = 0;
        for (int code = 1; code < CALLS; code++) {
            MemorySegment result = (MemorySegment) failWith.invokeExact((SegmentAllocator) Arena.ofAuto(), state, code);
            sum += state.get(JAVA_INT, 0) * result.get(JAVA_LONG, 8) + (long) result.get(JAVA_DOUBLE, 0);
        }
        System.out.println("errno " + sum);
    }

    static void arrays() throws Throwable {
        MethodHandle add = link("add_ints", ADDING, critical(true)), withErrno = link("add_ints", ADDING, critical(true), ERRNO);
        int[] sums = new int[8], state = new int[1];
        for (int i = 0; i < CALLS; i++) {
            MemorySegment terms = MemorySegment.ofArray(new int[] {i, 2, 3, 4, 5}).asSlice(4 * (i & 1));
            add.invokeExact(MemorySegment.ofArray(sums).asSlice(12), 4, 1, 2, 3, i, terms);
            withErrno.invokeExact(MemorySegment.ofArray(state), MemorySegment.ofArray(sums), 1, 0, 0, 0, i, SEVEN);
        }
        System.out.println("arrays " + Arrays.toString(sums) + " " + state[0]);
        errno(link("fail_with", FAILING, ERRNO, critical(false)), Arena.global().allocate(JAVA_INT));
        errno(link("fail_with", FAILING, ERRNO, critical(true)), MemorySegment.ofArray(state));
    }

    static MemorySegment descent;
    static List<String> deepestStack;

    /** C complements the argument and the result. */
    static int descend(int complement) {
        int[] kept = {~complement};
        try {
            if (kept[0] > 0) {
                return ~((int) RELAY_INT.invokeExact(descent, kept[0] - 1) + kept[0]);
            }
            throw new IllegalStateException();
        } catch (Throwable thrown) {
            deepestStack = Arrays.stream(thrown.getStackTrace()).map(StackTraceElement::getMethodName).toList();
            return ~0;
        }
    }

    static int collect(int complement) {
        if (complement % 100 == 0) {
            System.gc();
        }
        return complement;
    }

    static int survive(MemorySegment collector, int i) throws Throwable {
        int[] young = {i};
        return (int) RELAY_INT.invokeExact(collector, i) + young[0];
    }

    static Thread visitor;

    static int visit(int i) {
        visitor = Thread.currentThread();
        return new int[] {i, collect(i + 1)}[i & 1];
    }

    static int sleep(int complement) {
        LockSupport.parkNanos(1000);
        return Thread.currentThread().isVirtual() ? collect(complement) : 0;
    }

    /** Between its calls the thread may move to another carrier. */
    static int nap(MemorySegment sleeper) {
        try {
            int sum = 0;
            for (int i = 0; i < CALLS / 2; i++, Thread.yield()) {
                sum += survive(sleeper, i);
            }
            return sum;
        } catch (Throwable thrown) {
            throw new AssertionError(thrown);
        }
    }

    static double halve(double value) {
        return value / 2;
    }

    static void upcalls(Arena arena) throws Throwable {
        descent = stub("descend", OF_INT, arena);
        MemorySegment collector = stub("collect", OF_INT, arena);
        int sum = 0;
        for (int i = 0; i < CALLS; i++) {
            sum += (int) RELAY_INT.invokeExact(descent, 2) + survive(collector, i);
        }
        System.out.println("nested " + sum + " " + deepestStack);

        FutureTask<Integer> onVirtualThread = new FutureTask<>(() -> nap(stub("sleep", OF_INT, arena)));
        Thread.startVirtualThread(onVirtualThread);
        System.out.println("on a virtual thread " + onVirtualThread.get());

        MethodHandle onNewThread = link("on_new_thread", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));
        System.out.println("on C's thread " + (int) onNewThread.invokeExact(stub("visit", OF_INT, arena), CALLS));
        System.out.println("daemon " + visitor.isDaemon() + ", alive " + visitor.isAlive());

        FunctionDescriptor ofDouble = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE);
        MethodHandle flushing = link("while_flushing_denormals", ofDouble.insertArgumentLayouts(0, ADDRESS));
        repeat("denormal", flushing, stub("halve", ofDouble, arena), Double.MIN_NORMAL);
    }

    static WeakReference<Object> stubWithOwnTarget(Arena arena) throws Throwable {
        Object target = new Object();
        MethodHandle hash = MethodHandles.lookup().bind(target, "hashCode", MethodType.methodType(int.class));
        LINKER.upcallStub(hash, FunctionDescriptor.of(JAVA_INT), arena);
        return new WeakReference<>(target);
    }

    static void freeing() throws Throwable {
        Arena arena = Arena.ofConfined();
        WeakReference<Object> target = stubWithOwnTarget(arena);
        System.gc();
        boolean wasKept = !target.refersTo(null);
        arena.close();
        System.gc();
        System.out.println("kept " + wasKept + ", then freed " + target.refersTo(null));
    }

    static void smallAllocations() {
        try (Arena arena = Arena.ofConfined()) {
            long addresses = 0;
            for (int i = 0; i < CALLS; i++) {
                addresses |= arena.allocate(1 + i % 40, 16).address();
            }
            System.out.println("aligned " + (addresses % 16 == 0));
        }
    }

    static int fail(int value) {
        throw new IllegalStateException("in an upcall");
    }

    public static void main(String[] args) throws Throwable {
        switch (args.length > 0 ? args[0] : "") {
            case "throwing" -> RELAY_INT.invoke(stub("fail", OF_INT, Arena.global()), 1);
            case "critical" -> link("relay_int", OF_INT.insertArgumentLayouts(0, ADDRESS), critical(false))
                    .invoke(stub("collect", OF_INT, Arena.global()), 1);
            default -> {
                carriers();
                manyArguments();
                for (int pairs : new int[] {0, 2, 10}) {
                    variadic(pairs);
                }
                errno(link("fail_with", FAILING, ERRNO), Arena.global().allocate(JAVA_INT));
                if (PASSES_ARRAYS) {
                    arrays();
                }
                try (Arena arena = Arena.ofShared()) {
                    upcalls(arena);
                }
                freeing();
                smallAllocations();
            }
        }
    }
}
