// flags: -Xmn1m -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,ParkedReference::call
/** A reference has a home, dies, and is found again in a field after a collection. Its home is stale by then. */
public class ParkedReference {
    static final class Box {
        Object item;
    }

    static Object sink;

    static void call() {}

    static Object acrossPolls(Object parked, Box box, int count) {
        call();
        call();
        call();
        box.item = parked;
        for (int i = 0; i < count; i++) {
            Box fresh = new Box();
            fresh.item = box;
            sink = fresh;
        }
        Object found = box.item;
        call();
        call();
        call();
        return found;
    }

    public static void main(String[] args) {
        int wrong = 0;
        for (int round = 0; round < 30_000; round++) {
            Object parked = new Object();
            if (acrossPolls(parked, new Box(), 300) != parked) wrong++;
        }
        System.out.println("wrong objects: " + wrong);
    }
}
