import java.lang.reflect.Array;
import java.util.Arrays;

/** Arrays whose element class is no constant get the size of their own type. */
public class ReflectedNumberArrays {
    static final Class<?>[] TYPES = {long.class, String.class, double.class, byte.class};

    static Object make(Class<?> type, int length) {
        return Array.newInstance(type, length);
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            Object array = make(TYPES[i % TYPES.length], 10);
            int[] neighbour = (int[]) make(int.class, 10);
            if (array instanceof long[] numbers) {
                Arrays.fill(numbers, -1);
            }
            sum += Array.getLength(array) + neighbour.length + neighbour[i % 10];
        }
        System.out.println(sum);
    }
}
