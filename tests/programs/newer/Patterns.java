// Switches over types, enums and constants, and record patterns, as their profiles change under compiled code.
public class Patterns {
    sealed interface Shape {}
    record Circle(int radius) implements Shape {}
    record Square(int side) implements Shape {}
    record Pair<T>(T first, T second) implements Shape {}
    enum Empty implements Shape { NONE, VOID {} }

    record Faulty(int value) {
        public int value() { return 10 / value; }
    }

    static int weigh(Shape shape) {
        return switch (shape) {
            case Circle(int radius) when radius % 3 == 0 -> radius;
            case Circle circle -> -circle.radius();
            case Square(var side) -> side * side;
            case Pair<?>(Circle(int a), Square(int b)) -> a - b;
            case Pair<?>(Shape first, Object second) -> weigh(first) + classify(second);
            case Pair<?> other -> 17;
            case Empty.NONE -> 1;
            case Empty.VOID -> 2;
        };
    }

    static int classify(Object object) {
        return switch (object) {
            case null -> 3;
            case Integer number -> switch (number) { case 1, 2 -> 5; case Integer large when large > 100 -> 7; default -> 11; };
            case Character letter -> switch (letter) { case 'a' -> 13; case Character other -> other; };
            case String text -> switch (text) { case "" -> 19; case String other when other.length() > 1 -> 23; default -> 29; };
            case Faulty(int value) -> value;
            case long[] array -> array.length;
            case Shape shape -> weigh(shape);
            default -> 31;
        };
    }

    static Object make(int kind, int i) {
        return switch (kind) {
            case 0 -> new Circle(i % 10);
            case 1 -> new Square(i % 7);
            case 2 -> i % 200;
            case 3 -> "ab".substring(i % 3);
            case 4 -> new Pair<>(make(i % 2, i), make(i % 4, i + 1));
            case 5 -> Empty.values()[i % 2];
            case 6 -> (char) ('a' + i % 3);
            case 7 -> new Faulty(i % 500);
            case 8 -> new Pair<>(null, 1.5);
            default -> i % 2 == 0 ? null : new long[i % 5];
        };
    }

    public static void main(String[] args) {
        for (int kinds = 1; kinds <= 10; kinds++) {
            long sum = 0;
            for (int i = 0; i < 30_000; i++) {
                try {
                    sum = sum * 31 + classify(make(i / 3 % kinds, i));
                } catch (MatchException e) {
                    sum += e.getCause().getClass().getName().length();
                }
            }
            System.out.println(kinds + ": " + sum);
        }
    }
}
