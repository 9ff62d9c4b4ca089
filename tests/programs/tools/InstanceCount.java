import java.io.File;
import java.io.IOException;
import org.netbeans.lib.profiler.heap.HeapFactory;

/** Prints how many instances of a class a heap dump has. Arguments: the dump, the class. */
public class InstanceCount {
    public static void main(String[] args) throws IOException {
        System.out.println(HeapFactory.createHeap(new File(args[0])).getJavaClassByName(args[1]).getInstancesCount());
    }
}
