// A loop may run while an object waits for its constructor. Scala's and Kotlin's compilers write such code often.
public class UninitializedInLoop {
    final int sum;

    UninitializedInLoop(int sum) { this.sum = sum; }

    UninitializedInLoop(long count) {
        this(switch ((int) count) { default -> { int sum = 0; for (int i = 0; i < count; i++) sum += i; yield sum; } });
    }

    static UninitializedInLoop make(int count) {
        return new UninitializedInLoop(switch (count) { default -> { long n = 0; while (n < count) n++; yield n; } });
    }

    public static void main(String[] args) {
        long total = 0;
        for (int i = 0; i < 20_000; i++) total += make(i % 50).sum;
        System.out.println(total);
    }
}
