package lanner.jit;

import java.util.List;
import org.opentest4j.AssertionFailedError;
import org.opentest4j.TestAbortedException;

/** A method with a profile. If it is compiled again after a deoptimization, the new code has learned from that. */
public final class WarmMethod {
    private static final int MOST_COMPILES = 20;

    private final Trial trial;
    private final int runs;
    private final Driver driver;
    private final Snapshots snapshots;

    WarmMethod(Trial trial, int runs, Driver driver, Snapshots snapshots) {
        this.trial = trial;
        this.runs = runs;
        this.driver = driver;
        this.snapshots = snapshots;
    }

    /** Compiles at level 4. */
    public Compiled compile() {
        return compile(Compiled.TOP_LEVEL);
    }

    /**
     * Compiles the method, and then the callees that stay calls. Code that the warm-up's own inputs deoptimize would not
     * last in a program, so it is compiled again. Skips the test if the VM's flags bar the level.
     */
    public Compiled compile(int level) {
        if (level < 1 || level > Compiled.TOP_LEVEL) {
            throw new IllegalArgumentException("The levels of compiled code are 1 to 4, not " + level);
        }
        if (!Vm.hasLevel(level)) {
            throw new TestAbortedException("Level " + level
                    + " is turned off, by -Xint, -XX:TieredStopAtLevel or -XX:-TieredCompilation");
        }
        List<String> deoptimizations = List.of();
        for (int attempt = 0; attempt < MOST_COMPILES; attempt++) {
            String failure = trial.compile(level);
            if (failure != null) {
                throw new AssertionFailedError(trial.name() + " cannot be compiled at level " + level + ": " + failure);
            }
            deoptimizations = trial.deoptimizations(runs, driver);
            if (deoptimizations.isEmpty()) {
                return new Compiled(trial, level, snapshots);
            }
        }
        throw new AssertionFailedError("After " + MOST_COMPILES + " compiles, the warm-up still deoptimizes "
                + trial.name() + ":\n  " + deoptimizations.get(0));
    }
}
