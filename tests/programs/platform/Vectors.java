// flags: --add-modules=jdk.incubator.vector
import java.util.Arrays;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** The Vector API. Nothing that it prints depends on how wide the preferred species is. */
public class Vectors {
    static int dot(int[] left, int[] right) {
        VectorSpecies<Integer> species = IntVector.SPECIES_PREFERRED;
        IntVector sums = IntVector.zero(species);
        for (int index = 0; index < left.length; index += species.length()) {
            VectorMask<Integer> within = species.indexInRange(index, left.length);
            IntVector product = IntVector.fromArray(species, left, index, within).mul(IntVector.fromArray(species, right, index, within));
            sums = sums.add(product);
        }
        return sums.reduceLanes(VectorOperators.ADD);
    }

    public static void main(String[] args) {
        int[] numbers = new int[103];
        Arrays.setAll(numbers, index -> index * 7 - 50);
        long total = 0;
        for (int round = 0; round < 1000; round++) {
            total += dot(numbers, numbers);
        }
        System.out.println(total);
        FloatVector floats = FloatVector.fromArray(FloatVector.SPECIES_128, new float[] {1, 4, 9, 16}, 0);
        System.out.println(floats.sqrt().blend(0, floats.lt(5)).convert(VectorOperators.F2I, 0));
        System.out.println(ByteVector.SPECIES_PREFERRED.length() == 4 * IntVector.SPECIES_PREFERRED.length());
    }
}
