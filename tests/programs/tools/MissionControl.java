import java.io.File;
import org.openjdk.jmc.common.IMCMethod;
import org.openjdk.jmc.common.item.IAccessorKey;
import org.openjdk.jmc.common.item.IItem;
import org.openjdk.jmc.common.item.IItemIterable;
import org.openjdk.jmc.flightrecorder.JfrLoaderToolkit;

/** Prints each event of a recording on a line, as JDK Mission Control's parser reads it. */
public class MissionControl {
    public static void main(String[] args) throws Exception {
        for (IItemIterable events : JfrLoaderToolkit.loadEvents(new File(args[0]))) {
            for (IItem event : events) {
                StringBuilder line = new StringBuilder(events.getType().getIdentifier());
                for (IAccessorKey<?> key : events.getType().getAccessorKeys().keySet()) {
                    Object value = events.getType().getAccessor(key).getMember(event);
                    if (value instanceof IMCMethod method) {
                        value = method.getType().getFullName() + "." + method.getMethodName();
                    }
                    line.append(' ').append(key.getIdentifier()).append('=').append(value);
                }
                System.out.println(line);
            }
        }
    }
}
