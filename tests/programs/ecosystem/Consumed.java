// A JMH benchmark whose only use of a value is to give it to the Blackhole.
package measured;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

@State(Scope.Thread)
public class Consumed {
    double operand = 7;
    int length = 100;

    @Benchmark
    public void work(Blackhole hole) {
        hole.consume(Math.sqrt(operand));
        hole.consume(new long[length]);
    }
}
