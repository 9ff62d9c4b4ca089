package lanner.jit;

/** Calls the method under test with some inputs. What it does outside those calls leaves no trace in the code. */
@FunctionalInterface
public interface Driver {
    void run() throws Exception;
}
