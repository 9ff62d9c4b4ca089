// Native code and the VM both have uses for SIGSEGV. The argument says which of native code's to try.
import java.util.Arrays;

public class Faults {
    static final class Box {
        int value = 1;
    }

    static native void callBackWithSignalsBlocked();

    static native void installHandler();

    static native boolean survivesOwnFault();

    static native void crashWhileLinkerIsLocked();

    static int sum(Box[] boxes) {
        int sum = 0;
        for (Box box : boxes) sum += box.value;
        return sum;
    }

    static void meetNullInHotCode() {
        Box[] boxes = new Box[100];
        Arrays.fill(boxes, new Box());
        for (int i = 0; i < 20_000; i++) sum(boxes);
        boxes[50] = null;
        try {
            sum(boxes);
        } catch (NullPointerException e) {
            System.out.println("caught");
        }
    }

    public static void main(String[] args) {
        System.load(System.getProperty("library"));
        switch (args[0]) {
            case "blocked" -> callBackWithSignalsBlocked();
            case "crash" -> crashWhileLinkerIsLocked();
            default -> {
                if (args[0].equals("later handler")) installHandler();
                meetNullInHotCode();
                System.out.println("survived: " + survivesOwnFault());
            }
        }
    }
}
