/** Subnormal numbers outlast the loading of a library that turns them off. */
public class FastMath {
    static double smallest = Double.MIN_VALUE;

    public static void main(String[] args) {
        System.load(System.getProperty("library"));
        System.out.println(Double.doubleToRawLongBits(smallest + smallest));
    }
}
