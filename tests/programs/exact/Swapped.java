/** References that an unrolled loop passes round, and that a later call keeps alive. */
public class Swapped {
    int count;

    static int swap(Swapped a, Swapped b, int start, int turns) {
        for (int i = start; i < turns; i++) {
            Swapped first = a;
            a = b;
            b = first;
            a.count += turns;
        }
        return new int[turns + 70].length + Thread.currentThread().getPriority() + a.count - b.count;
    }

    public static void main(String[] args) {
        Swapped a = new Swapped(), b = new Swapped();
        long sum = 0;
        for (int i = 0; i < 50_000; i++) sum = 31 * sum + swap(a, b, i % 3, i % 60);
        System.out.println(sum);
    }
}
