package lanner.jit;

import java.lang.reflect.Executable;

/** A method that is yet to be warmed up. */
public final class JitMethod {
    private static final int DEFAULT_RUNS = 1000;
    /** The JDK rebuilds a method handle at its 128th call. */
    private static final int UNRECORDED_RUNS = 200;

    private final Jit jit;
    private final Executable method;

    JitMethod(Jit jit, Executable method) {
        this.jit = jit;
        this.method = method;
    }

    /** Warms the method up with 1,000 runs. */
    public WarmMethod warmUp(Driver driver) {
        return warmUp(DEFAULT_RUNS, driver);
    }

    /**
     * Gathers the method's profile from so many runs of the driver. As many again, up to 200, come first and are not
     * recorded: they load classes and fill caches, which a program too has done before its profile starts.
     */
    public WarmMethod warmUp(int runs, Driver driver) {
        if (runs < 1) {
            throw new IllegalArgumentException("A warm-up needs at least one run, not " + runs);
        }
        Trial trial = jit.begin(method);
        Trial.run(Math.min(runs, UNRECORDED_RUNS), driver);
        trial.record(runs, driver);
        if (Vm.recordedCalls(trial.subject()) == 0) {
            throw new IllegalArgumentException("The warm-up never ran the bytecode of " + trial.name());
        }
        return new WarmMethod(trial, runs, driver, jit.snapshots());
    }
}
