package lanner.jit;

import java.lang.reflect.Executable;

/** A test's way to the compilers. One method is under test at a time: each warm-up ends the trial of the one before. */
public final class Jit {
    private final Snapshots snapshots;
    private Trial trial;
    private boolean hasEnded;

    Jit(Snapshots snapshots) {
        this.snapshots = snapshots;
    }

    /** Short for {@code method(holder, name).warmUp(driver).compile()}. */
    public Compiled compile(Class<?> holder, String name, Driver driver) {
        return method(holder, name).warmUp(driver).compile();
    }

    /** The parameter types are needed only if the name is overloaded. A constructor's name is {@code <init>}. */
    public JitMethod method(Class<?> holder, String name, Class<?>... parameterTypes) {
        return new JitMethod(this, Methods.findWithBytecode(holder, name, parameterTypes));
    }

    synchronized Trial begin(Executable subject) {
        if (hasEnded) {
            throw new IllegalStateException("This Jit belongs to a test that has ended");
        }
        closeTrial();
        trial = Trial.open(subject);
        return trial;
    }

    synchronized void end() {
        hasEnded = true;
        closeTrial();
    }

    private void closeTrial() {
        if (trial != null) {
            trial.close();
            trial = null;
        }
    }

    Snapshots snapshots() {
        return snapshots;
    }
}
