// Code that runs once keeps the objects in its locals, even those that it will not use again.
import java.lang.ref.WeakReference;
import java.util.logging.*;

public class DeadLocals {
    public static void main(String[] args) {
        Object object = new Object();
        WeakReference<Object> weak = new WeakReference<>(object);
        Logger logger = Logger.getLogger("held.only.weakly");
        logger.setLevel(Level.FINE);
        System.gc();
        System.out.println((weak.get() != null) + " " + Logger.getLogger("held.only.weakly").getLevel());
        object = null;
        System.gc();
        System.out.println(weak.get() != null);
    }
}
