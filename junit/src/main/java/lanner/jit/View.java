package lanner.jit;

/** A text that shows what the JIT made of a method. None has addresses, counts, times or source lines. */
public enum View {
    /** Level 4's own graph, after its last pass. */
    SSA("ssa"),
    /** The function that LLVM has optimized, without its metadata. */
    LLVM_IR("ll"),
    /** The verdict on each call, with the calls within an inlined method indented. */
    INLINING("inlining"),
    /** Each compile and deoptimization since the warm-up, and what the passes did to the method. */
    COMPILE_LOG("jitlog");

    final String extension;

    View(String extension) {
        this.extension = extension;
    }
}
