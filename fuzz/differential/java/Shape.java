/** Receivers. Each class is loaded only by its own {@code make}, so that it can arrive late. */
interface Shape {
    int apply(int x);

    default Node visit(Node node) {
        return node;
    }

    static Shape of(int kind, int size) {
        return switch (kind) {
            case 0 -> Plain.make(size);
            case 1 -> Counting.make(size);
            case 2 -> Leaking.make(size);
            case 3 -> Dividing.make(size);
            default -> x -> x ^ size;
        };
    }

    class Plain implements Shape {
        int size;

        Plain(int size) {
            this.size = size;
        }

        static Shape make(int size) {
            return new Plain(size);
        }

        @Override
        public int apply(int x) {
            return x + size;
        }
    }

    final class Counting extends Plain {
        Counting(int size) {
            super(size);
        }

        static Shape make(int size) {
            return new Counting(size);
        }

        @Override
        public int apply(int x) {
            Trial.si++;
            return x * ++size;
        }
    }

    final class Leaking extends Plain {
        Leaking(int size) {
            super(size);
        }

        static Shape make(int size) {
            return new Leaking(size);
        }

        @Override
        public Node visit(Node node) {
            node.i += size;
            return Trial.escaped = node;
        }
    }

    record Dividing(int size) implements Shape {
        static Shape make(int size) {
            return new Dividing(size);
        }

        @Override
        public int apply(int x) {
            return size / (x & 3);
        }

        @Override
        public Node visit(Node node) {
            return node.next;
        }
    }
}
