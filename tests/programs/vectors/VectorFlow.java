// flags: --add-modules=jdk.incubator.vector
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import jdk.incubator.vector.*;

/** Vectors that escape, change their class, or are live while a frame is replaced. */
public class VectorFlow {
    static final VectorSpecies<Integer> NARROW = IntVector.SPECIES_128, WIDE = IntVector.SPECIES_512;
    static final int[] NUMBERS = new int[64];
    static final List<Object> KEPT = new ArrayList<>();
    static final int CALLS = 3000;

    static IntVector field = IntVector.broadcast(NARROW, 3);

    static int sum(IntVector vector) {
        return vector.reduceLanes(VectorOperators.ADD);
    }

    static int escapesRarely(int round) {
        IntVector total = IntVector.zero(WIDE);
        for (int i = 0; i < NUMBERS.length; i += WIDE.length()) {
            total = total.add(IntVector.fromArray(WIDE, NUMBERS, i)).add(round);
            if ((round + i) % 501 == 0) {
                KEPT.add(total);
                KEPT.add(total.lt(round * 2 + 100));
            }
        }
        return sum(total);
    }

    static int comesFromField(int round) {
        IntVector total = field;
        for (int i = 0; i < (round & 3); i++) {
            total = total.mul(3).add(round);
        }
        field = total;
        return sum(total);
    }

    static int keepsIdentityWhileLocked(int round) {
        IntVector vector = (round & 1) == 0 ? IntVector.broadcast(NARROW, round) : IntVector.fromArray(NARROW, NUMBERS, round & 7);
        synchronized (vector) {
            if (round == CALLS - 1) {
                KEPT.add(Thread.holdsLock(vector));
            }
            return sum(vector.add(1));
        }
    }

    static int startsAsNull(int round) {
        IntVector largest = null;
        for (int i = 0; i < (round & 3); i++) {
            IntVector next = IntVector.fromArray(NARROW, NUMBERS, i * 5).mul(round);
            largest = largest == null ? next : largest.max(next);
        }
        return largest == null ? -1 : sum(largest);
    }

    static int changesSpecies(int round) {
        Vector<Integer> vector = IntVector.broadcast(NARROW, round);
        for (int i = 0; i < 3; i++) {
            vector = round > CALLS - 500 && i == 1 ? vector.reinterpretShape(WIDE, 0) : vector.add(vector);
        }
        return vector.length() + sum((IntVector) vector);
    }

    static int withAnySpecies(VectorSpecies<Integer> species, IntVector total) {
        for (int i = 0; i < species.loopBound(NUMBERS.length); i += species.length()) {
            total = total.add(IntVector.fromArray(species, NUMBERS, i));
        }
        return total.lane(1);
    }

    static int speciesIsArgument(int round) {
        VectorSpecies<Integer> species = round > CALLS - 500 && (round & 1) == 0 ? WIDE : NARROW;
        return withAnySpecies(species, IntVector.broadcast(species, round));
    }

    record Pair(IntVector even, IntVector odd) {
        Pair step(IntVector by) {
            return new Pair(odd.add(by), even.sub(by));
        }
    }

    static int liesInRemovedObject(int round) {
        Pair pair = new Pair(IntVector.zero(NARROW), IntVector.broadcast(NARROW, round));
        for (int i = 0; i < 12; i++) {
            pair = pair.step(IntVector.fromArray(NARROW, NUMBERS, i));
            if (round == CALLS - 1 && i == 7) {
                KEPT.add(pair);
            }
        }
        return sum(pair.even) * 31 + sum(pair.odd);
    }

    static class Step {
        int by() {
            return 1;
        }
    }

    static class LongStep extends Step {
        @Override
        int by() {
            return 2;
        }
    }

    static Step step = new Step();

    /** It is too long to be inlined, and its last call invalidates its caller. */
    static void collectAndLoad(int round) throws Exception {
        for (int i = 0; i < 600; i++) {
            if (round == CALLS - 1 && i == 0) {
                step = (Step) Class.forName("VectorFlow$LongStep").getDeclaredConstructor().newInstance();
                System.gc();
            }
        }
    }

    static int livesAcrossCall(int round) {
        DoubleVector halves = DoubleVector.broadcast(DoubleVector.SPECIES_512, round).addIndex(1).div(2);
        VectorMask<Long> pair = LongVector.broadcast(LongVector.SPECIES_128, round).addIndex(1).and(1).eq(0);
        VectorShuffle<Integer> turn = NARROW.iotaShuffle(round, 1, true);
        int before = step.by();
        try {
            collectAndLoad(round);
        } catch (Exception e) {
            throw new AssertionError(e);
        }
        int moved = IntVector.fromArray(NARROW, NUMBERS, 0).rearrange(turn).lane(0);
        return (int) halves.reduceLanes(VectorOperators.MAX) + pair.firstTrue() + moved + before + step.by();
    }

    static int runsOffTheEnd(int round) {
        IntVector total = IntVector.zero(NARROW);
        try {
            for (int i = 0; i < (round < CALLS - 500 ? 40 : 80); i += NARROW.length()) {
                total = total.add(IntVector.fromArray(NARROW, NUMBERS, i + (round & 3)));
            }
        } catch (IndexOutOfBoundsException e) {
            return -sum(total);
        }
        return sum(total);
    }

    static void repeat(String name, IntUnaryOperator body) {
        int hash = 0;
        for (int round = 0; round < CALLS; round++) {
            hash = hash * 31 + body.applyAsInt(round);
        }
        System.out.println(name + " " + hash + " " + KEPT);
        KEPT.clear();
    }

    public static void main(String[] args) {
        Arrays.setAll(NUMBERS, index -> index * index - 700);
        repeat("escapesRarely", VectorFlow::escapesRarely);
        repeat("comesFromField", VectorFlow::comesFromField);
        repeat("keepsIdentityWhileLocked", VectorFlow::keepsIdentityWhileLocked);
        repeat("startsAsNull", VectorFlow::startsAsNull);
        repeat("changesSpecies", VectorFlow::changesSpecies);
        repeat("speciesIsArgument", VectorFlow::speciesIsArgument);
        repeat("liesInRemovedObject", VectorFlow::liesInRemovedObject);
        repeat("livesAcrossCall", VectorFlow::livesAcrossCall);
        repeat("runsOffTheEnd", VectorFlow::runsOffTheEnd);

        // This loop is entered in its middle, with vectors that the interpreter has made.
        IntVector state = IntVector.fromArray(WIDE, NUMBERS, 0);
        for (int i = 0; i < 30_000; i++) {
            state = state.lanewise(VectorOperators.XOR, state.lanewise(VectorOperators.LSHR, 7)).add(i);
        }
        System.out.println(state);
        System.out.println(FloatVector.broadcast(FloatVector.SPECIES_128, 0).lanewise(VectorOperators.EXP).lanewise(VectorOperators.POW, 2));
    }
}
