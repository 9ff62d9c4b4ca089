import java.io.FileOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Event;
import jdk.jfr.Recording;
import jdk.jfr.Throttle;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** The events that the library of JDK 25 writes without an event object, its filters of stacks, and its throttle. */
public class LibraryEvents {
    @Throttle("20/s")
    static class Frequent extends Event {}

    static List<RecordedEvent> events;

    static List<RecordedEvent> named(String name) {
        return events.stream().filter(event -> event.getEventType().getName().equals(name)).toList();
    }

    static void show(String name, String field, Object value, String shownField) {
        for (RecordedEvent event : named(name)) {
            if (!value.equals(event.getValue(field))) continue;
            var top = event.getStackTrace().getFrames().get(0).getMethod();
            String place = top.getType().getName() + "." + top.getName();
            System.out.println(name + " " + event.getValue(shownField) + " " + event.getThread().getJavaName() + " " + place);
        }
    }

    public static void main(String[] args) throws Exception {
        Path file = Files.createTempFile("events", ".jfr");
        try (Recording recording = new Recording()) {
            for (String name : List.of("FileWrite", "JavaExceptionThrow", "ThreadSleep", "ActiveRecording", "ActiveSetting")) {
                recording.enable("jdk." + name).withStackTrace().with("threshold", "0 ns").with("throttle", "off");
            }
            recording.setName("mine");
            recording.start();
            try (var out = new FileOutputStream(file.toFile())) {
                out.write(new byte[37]);
            }
            new IllegalStateException("noted");
            Thread.sleep(3);
            for (int i = 0; i < 10_000; i++) {
                Frequent event = new Frequent();
                if (event.shouldCommit()) event.commit();
            }
            recording.stop();
            recording.dump(file);
            events = RecordingFile.readAllEvents(file);
        } finally {
            Files.delete(file);
        }
        show("jdk.FileWrite", "path", file.toString(), "bytesWritten");
        show("jdk.JavaExceptionThrow", "message", "noted", "message");
        show("jdk.ThreadSleep", "time", 3_000_000L, "time");
        System.out.println(named("jdk.ActiveRecording").get(0).getString("name") + " " + (named("jdk.ActiveSetting").size() > 100));
        int frequent = named("LibraryEvents$Frequent").size();
        System.out.println("throttled " + (frequent > 0 && frequent < 5_000));
    }
}
