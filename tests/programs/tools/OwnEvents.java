import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import jdk.jfr.AnnotationElement;
import jdk.jfr.Event;
import jdk.jfr.EventFactory;
import jdk.jfr.EventType;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.Registered;
import jdk.jfr.SettingControl;
import jdk.jfr.SettingDefinition;
import jdk.jfr.StackTrace;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;
import jdk.jfr.consumer.RecordingStream;

/** A program's own events, through recordings on disk, in memory and as a stream. The output is HotSpot's. */
public class OwnEvents {
    @Name("own.Kinds")
    static class Kinds extends Event {
        boolean yes = true;
        byte tiny = -3;
        char letter = '\u20ac';
        short small = -300;
        int number = Integer.MIN_VALUE;
        long large = -1L << 60;
        float single = 1.5f;
        double real = -2.25;
        @Name("renamed")
        String text = "\ud800 <&> \ud83d\ude00";
        String nothing;
        Class<?> type = int[].class;
        Thread thread = Thread.currentThread();
        transient int skipped;
    }

    public static class Minimum extends SettingControl {
        int value;

        @Override
        public String combine(Set<String> values) {
            return values.iterator().next();
        }

        @Override
        public void setValue(String text) {
            value = Integer.parseInt(text);
        }

        @Override
        public String getValue() {
            return Integer.toString(value);
        }
    }

    @Name("own.Count")
    @StackTrace(false)
    static class Count extends Event {
        int count;

        @SettingDefinition
        boolean minimum(Minimum minimum) {
            return count >= minimum.value;
        }
    }

    @Name("own.Slow")
    static class Slow extends Event {}

    @Name("own.Unregistered")
    @Registered(false)
    static class Unregistered extends Event {}

    static void count(int value) {
        Count event = new Count();
        event.count = value;
        event.commit();
    }

    static void slow(int millis) throws InterruptedException {
        Slow event = new Slow();
        event.begin();
        Thread.sleep(millis);
        event.commit();
    }

    static List<RecordedEvent> stop(Recording recording) throws Exception {
        Path file = Files.createTempFile("OwnEvents", ".jfr");
        try (recording) {
            recording.dump(file);
            return RecordingFile.readAllEvents(file).stream().filter(it -> name(it).startsWith("own.")).toList();
        } finally {
            Files.delete(file);
        }
    }

    static String name(RecordedEvent event) {
        return event.getEventType().getName();
    }

    static void kinds() throws Exception {
        Recording recording = new Recording();
        recording.enable(Slow.class).withThreshold(Duration.ofHours(1));
        recording.start();
        new Kinds().commit();
        new Unregistered().commit();
        slow(1);
        recording.enable(Slow.class).withThreshold(Duration.ofMillis(5));
        slow(10);
        for (RecordedEvent event : stop(recording)) {
            RecordedFrame top = event.getStackTrace().getFrames().get(0);
            System.out.println(name(event) + " in " + top.getMethod().getName() + ":" + top.getLineNumber() + " on "
                    + event.getThread().getJavaName() + " lasting " + (event.getDuration().toMillis() >= 10));
            if (event.hasField("yes")) {
                for (String field : "yes tiny small number large single real nothing".split(" ")) {
                    System.out.println(field + " " + event.<Object>getValue(field));
                }
                System.out.println((int) event.getChar("letter") + " " + event.getString("renamed").chars().sum());
                System.out.println(event.getClass("type").getName() + " " + event.hasField("skipped"));
                System.out.println(event.getThread("thread").getThreadGroup().getParent().getName());
            }
        }
    }

    /** Enough events for several chunks, from code that was compiled before any recording. */
    static void many(boolean toDisk, int total) throws Exception {
        Recording recording = new Recording();
        recording.setToDisk(toDisk);
        recording.enable("own.Count").with("minimum", "10");
        recording.start();
        for (int i = 0; i < total; i++) {
            count(i);
            if (toDisk && i % 10_000 == 0) {
                try (Recording other = new Recording()) {
                    other.enable("own.Count").with("minimum", "10");
                    other.start();
                }
            }
        }
        System.out.println(stop(recording).stream().mapToLong(event -> event.getInt("count")).sum());
    }

    static void dynamic() throws Exception {
        EventFactory factory = EventFactory.create(
                List.of(new AnnotationElement(Name.class, "own.Dynamic")),
                List.of(new ValueDescriptor(String.class, "word")));
        Recording recording = new Recording();
        recording.start();
        Event event = factory.newEvent();
        event.set(0, "made at run time");
        event.commit();
        stop(recording).forEach(it -> System.out.println(name(it) + " " + it.getString("word")));
    }

    static void stream() throws Exception {
        try (RecordingStream stream = new RecordingStream()) {
            CountDownLatch[] arrived = {new CountDownLatch(1), new CountDownLatch(1)};
            stream.enable("own.Count").with("minimum", "0");
            stream.onEvent("own.Count", event -> arrived[event.getInt("count")].countDown());
            stream.startAsync();
            for (int i = 0; i < arrived.length; i++) {
                count(i);
                arrived[i].await();
                System.out.println("streamed " + i);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 100_000; i++) {
            count(i);
        }
        System.out.println(new Kinds().isEnabled() + " " + EventType.getEventType(Kinds.class).getName());
        kinds();
        many(true, 30_000);
        many(false, 1_000);
        dynamic();
        stream();
    }
}
