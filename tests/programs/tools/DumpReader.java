import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.netbeans.lib.profiler.heap.*;

/** Tells what NetBeans' heap library finds in each dump of Hoard. A line of dashes ends each. */
public class DumpReader {
    static String pathFromRoot(Heap heap, Instance instance) {
        List<String> path = new ArrayList<>();
        while (!instance.isGCRoot() && !instance.getJavaClass().getName().equals("java.lang.Class")) {
            path.add(0, instance.getJavaClass().getName());
            instance = instance.getNearestGCRootPointer();
        }
        JavaClass holder = heap.getJavaClassByID(instance.getInstanceId());
        return (holder == null ? "an object" : "class " + holder.getName()) + " > " + String.join(" > ", path);
    }

    static void describeItems(Heap heap) {
        List<Instance> items = heap.getJavaClassByName("Hoard$Item").getInstances();
        System.out.println("items " + items.size());
        Instance item = items.stream().filter(it -> it.getValueOfField("number").equals(1233)).findFirst().get();
        for (String field : List.of("small", "large", "half", "isEven")) {
            System.out.println(field + " " + item.getValueOfField(field));
        }
        System.out.println("letter " + (int) (Character) item.getValueOfField("letter"));
        Instance label = (Instance) item.getValueOfField("label");
        System.out.println("label " + ((PrimitiveArrayInstance) label.getValueOfField("value")).getValues());
        System.out.println("path " + pathFromRoot(heap, item));
    }

    static void describeStatics(JavaClass hoard) {
        System.out.println("magic " + Long.toHexString((Long) hoard.getValueOfStaticField("MAGIC")));
        Instance last = (Instance) ((ObjectArrayInstance) hoard.getValueOfStaticField("longObjectArray")).getValues().get(299_999);
        List<String> numbers = ((PrimitiveArrayInstance) last).getValues();
        System.out.println("long array " + numbers.size() + " " + numbers.get(262_144) + " " + numbers.get(599_999));
    }

    static void describeFrame(Heap heap) {
        Instance local = (Instance) heap.getJavaClassByName("Hoard$OnlyInFrame").getInstances().get(0);
        JavaFrameGCRoot root = (JavaFrameGCRoot) heap.getGCRoot(local);
        StackTraceElement frame = root.getThreadGCRoot().getStackTrace()[root.getFrameNumber()];
        System.out.println("local of " + frame.getClassName() + "." + frame.getMethodName() + " in " + frame.getFileName());
    }

    public static void main(String[] files) throws Exception {
        for (String file : files) {
            Heap heap = HeapFactory.createHeap(new File(file));
            describeItems(heap);
            describeStatics(heap.getJavaClassByName("Hoard"));
            describeFrame(heap);
            System.out.println("dropped " + heap.getJavaClassByName("Hoard$Dropped").getInstancesCount());
            System.out.println("---");
        }
    }
}
