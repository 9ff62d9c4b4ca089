// flags: --add-opens=java.base/java.lang=ALL-UNNAMED
import java.lang.reflect.Field;
import java.util.Random;

/** A library that fills or copies every field may put any object in `Throwable.backtrace`. */
public class BacktraceField {
    public static void main(String[] args) throws Exception {
        Field backtrace = Throwable.class.getDeclaredField("backtrace"), depth = Throwable.class.getDeclaredField("depth");
        backtrace.setAccessible(true);
        depth.setAccessible(true);
        long[] nearMethods = new Random(1).longs(10_000, 0x2000_0000L << 32, 0x2040_0000L << 32).toArray();
        for (Object any : new Object[] {"any object", new int[3], new long[] {-1, 1L << 32}, nearMethods}) {
            Throwable thrown = new NullPointerException();
            backtrace.set(thrown, any);
            System.gc();
            System.out.println(backtrace.get(thrown) == any);
            // HotSpot crashes on this, so only a run that asks for it reads the trace.
            if (Boolean.getBoolean("read")) read(thrown);
        }
        Throwable original = new Throwable(), copy = makeElsewhere();
        backtrace.set(copy, backtrace.get(original));
        depth.set(copy, depth.get(original));
        System.out.println(copy.getStackTrace()[0].getMethodName());
    }

    static Throwable makeElsewhere() { return new Throwable(); }

    static void read(Throwable thrown) {
        try {
            thrown.getMessage();
            thrown.getStackTrace();
        } catch (NullPointerException noFrames) { }
    }
}
