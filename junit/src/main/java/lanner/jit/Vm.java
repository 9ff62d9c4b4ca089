package lanner.jit;

/**
 * The natives that Lanner has built in, in {@code vm/src/natives/builtin/jit_tests.rs}. Each {@code Object} is a
 * {@link java.lang.reflect.Executable}, and {@code subject} is the one whose trial is open.
 */
final class Vm {
    private Vm() {}

    static native boolean hasLevel(int level);

    static native void open(Object subject);

    static native void close(Object subject);

    static native void setRecording(Object subject, boolean isOn);

    static native long recordedCalls(Object subject);

    /** A count that each call of the subject's compiled code raises. */
    static native long compiledCalls(Object subject);

    /** Null, or why the method has no code. */
    static native String compile(Object subject, int level);

    static native boolean hasCode(Object subject);

    /** By the name of a {@link View}. */
    static native String text(Object subject, String view);

    /** All since the trial was opened. */
    static native String[] deoptimizations(Object subject);

    static native String[] calls(Object subject, Object callee, boolean inlined);

    /** What speaks against the claim that the code has no such work. Null if there is no level-4 code. */
    static native String[] objections(Object subject, String work);

    /** The innermost loops. Null if there is no level-4 code. */
    static native String[] loops(Object subject, boolean vectorized);

    static native String explanation(Object subject);
}
