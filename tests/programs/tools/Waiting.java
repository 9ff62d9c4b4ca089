import java.io.IOException;

/** Gets a method compiled, says so, and then runs it again for each byte on stdin. */
public class Waiting {
    static int spin(int value) {
        return value * 31 + 7;
    }

    static int work() {
        int value = 0;
        for (int i = 0; i < 200_000; i++) {
            value = spin(value);
        }
        return value;
    }

    public static void main(String[] args) throws IOException {
        do {
            System.out.println("ready " + work());
        } while (System.in.read() >= 0);
    }
}
