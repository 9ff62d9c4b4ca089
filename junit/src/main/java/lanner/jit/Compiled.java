package lanner.jit;

import java.lang.reflect.Executable;
import java.util.List;
import java.util.stream.Stream;
import org.opentest4j.AssertionFailedError;

/** A method's installed code, with that of the callees that stay calls. Each assertion returns this. */
public final class Compiled {
    static final int TOP_LEVEL = 4;

    private final Trial trial;
    private final int level;
    private final Snapshots snapshots;
    private final int number;

    Compiled(Trial trial, int level, Snapshots snapshots) {
        this.trial = trial;
        this.level = level;
        this.snapshots = snapshots;
        this.number = trial.compiles();
    }

    public Compiled assertNoAllocation() {
        return assertNo("allocation");
    }

    public Compiled assertNoLock() {
        return assertNo("lock");
    }

    /** A callee's check counts if the call is in a loop. */
    public Compiled assertNoRangeCheckInLoop() {
        return assertNo("range check in a loop");
    }

    private Compiled assertNo(String work) {
        requireTopLevel("An assertion of no " + work);
        return assertNone("was to have no " + work + ", but has", ofInstalledCode(Vm.objections(subject(), work)));
    }

    /** The code has a loop, and each innermost loop is vectorized. */
    public Compiled assertVectorized() {
        assertNone("has loops that are not vectorized", loops(false));
        if (loops(true).isEmpty()) {
            throw failure("has no loop to vectorize", List.of());
        }
        return this;
    }

    /** Exactly so many loops are vectorized, whatever becomes of the others. */
    public Compiled assertVectorized(int loops) {
        int found = loops(true).size();
        if (found != loops) {
            List<String> all = Stream.concat(loops(true).stream(), loops(false).stream()).toList();
            throw failure("has " + found + " of its loops vectorized, not " + loops + ":", all);
        }
        return this;
    }

    private List<String> loops(boolean vectorized) {
        requireTopLevel("An assertion on vectors");
        return ofInstalledCode(Vm.loops(subject(), vectorized));
    }

    private List<String> ofInstalledCode(String[] sentences) {
        if (sentences == null) {
            throw thrownAway();
        }
        return List.of(sentences);
    }

    /** The code has calls of this method or of its overrides, and each is inlined or replaced by an intrinsic. */
    public Compiled assertInlined(Class<?> holder, String name, Class<?>... parameterTypes) {
        return assertCalls(Methods.find(holder, name, parameterTypes), true);
    }

    /** The code has calls of this method or of its overrides, and none is inlined. */
    public Compiled assertNotInlined(Class<?> holder, String name, Class<?>... parameterTypes) {
        return assertCalls(Methods.find(holder, name, parameterTypes), false);
    }

    private Compiled assertCalls(Executable callee, boolean inlined) {
        List<String> offences = List.of(Vm.calls(subject(), callee, !inlined));
        if (offences.isEmpty() && Vm.calls(subject(), callee, inlined).length == 0) {
            throw failure("has no call of " + Methods.name(callee) + " on the paths that were compiled", List.of());
        }
        return assertNone((inlined ? "does not inline " : "inlines ") + Methods.name(callee), offences);
    }

    /** Runs the driver once, and fails if that deoptimizes any of the code. */
    public Compiled assertNoDeoptimization(Driver inputs) {
        return assertNone("deoptimizes", deoptimizations(inputs));
    }

    /** Runs the driver once, and gives a sentence for each failed guard and each broken assumption. */
    public List<String> deoptimizations(Driver inputs) {
        if (!Vm.hasCode(subject())) {
            throw thrownAway();
        }
        long calls = Vm.compiledCalls(subject());
        List<String> found = trial.deoptimizations(1, inputs);
        if (found.isEmpty() && Vm.compiledCalls(subject()) == calls) {
            throw new IllegalArgumentException("The driver never called " + trial.name());
        }
        return found;
    }

    /** The view is that in the test's snapshot file. */
    public Compiled assertSnapshot(View view) {
        return assertSnapshot(view, "");
    }

    /** The label tells apart the files of a test that has several of one view. */
    public Compiled assertSnapshot(View view, String label) {
        snapshots.match(trial.name(), view, label, text(view));
        return this;
    }

    /** As a snapshot would hold it. */
    public String text(View view) {
        if (view == View.SSA || view == View.LLVM_IR) {
            requireTopLevel(view.name());
        }
        return StableText.of(view, Vm.text(subject(), view.name()));
    }

    /** The method's story, as {@code -XX:ExplainJit} tells it. */
    public String explanation() {
        return Vm.explanation(subject());
    }

    private IllegalStateException thrownAway() {
        return new IllegalStateException(
                "The code of " + trial.name() + " has been thrown away, so compile it again.\n\n" + explanation());
    }

    private Executable subject() {
        if (number != trial.compiles()) {
            throw new IllegalStateException("This code of " + trial.name() + " has been replaced by a later compile");
        }
        return trial.subject();
    }

    private void requireTopLevel(String question) {
        if (level != TOP_LEVEL) {
            throw new IllegalStateException(question + " needs code of level 4, and this is of level " + level);
        }
    }

    private Compiled assertNone(String fault, List<String> offences) {
        if (!offences.isEmpty()) {
            throw failure(fault + ":", offences);
        }
        return this;
    }

    private AssertionFailedError failure(String fault, List<String> offences) {
        StringBuilder message = new StringBuilder(trial.name() + " " + fault + "\n");
        offences.stream().distinct().forEach(offence -> message.append("  ").append(offence).append('\n'));
        return new AssertionFailedError(message + "\n" + explanation());
    }
}
