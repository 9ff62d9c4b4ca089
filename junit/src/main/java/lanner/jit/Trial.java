package lanner.jit;

import java.lang.reflect.Executable;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.List;
import java.util.concurrent.Semaphore;

/** The time from a method's warm-up to the end of its test, during which the VM compiles only what it is told to. */
final class Trial {
    /** The VM has one trial at a time, so parallel tests take turns. */
    private static final Semaphore TURN = new Semaphore(1, true);

    private final Executable subject;
    private volatile boolean isOpen = true;
    private int compiles;

    private Trial(Executable subject) {
        this.subject = subject;
    }

    static Trial open(Executable subject) {
        TURN.acquireUninterruptibly();
        try {
            Vm.open(subject);
        } catch (RuntimeException | Error refusal) {
            TURN.release();
            throw refusal;
        }
        return new Trial(subject);
    }

    void close() {
        isOpen = false;
        Vm.close(subject);
        TURN.release();
    }

    Executable subject() {
        if (!isOpen) {
            throw new IllegalStateException(
                    name() + " is no longer under test: a later warm-up has started, or its test has ended");
        }
        return subject;
    }

    String name() {
        return Methods.name(subject);
    }

    static void run(int runs, Driver driver) {
        try {
            for (int run = 0; run < runs; run++) {
                driver.run();
            }
        } catch (RuntimeException unchecked) {
            throw unchecked;
        } catch (Exception checked) {
            throw new UndeclaredThrowableException(checked, "The driver threw " + checked);
        }
    }

    void record(int runs, Driver driver) {
        Vm.setRecording(subject(), true);
        try {
            run(runs, driver);
        } finally {
            Vm.setRecording(subject(), false);
        }
    }

    /** Those that happen while the driver runs. */
    List<String> deoptimizations(int runs, Driver driver) {
        int earlier = Vm.deoptimizations(subject()).length;
        record(runs, driver);
        List<String> all = List.of(Vm.deoptimizations(subject()));
        return all.subList(earlier, all.size());
    }

    /** Null, or why the method has no code. */
    String compile(int level) {
        compiles++;
        return Vm.compile(subject(), level);
    }

    int compiles() {
        return compiles;
    }
}
