// guava-testlib's generated suites over the JDK's lists, sets, maps and queues.
// With -Dshort=true, one collection of each kind.
import com.google.common.collect.testing.TestsForListsInJavaUtil;
import com.google.common.collect.testing.TestsForMapsInJavaUtil;
import com.google.common.collect.testing.TestsForQueuesInJavaUtil;
import com.google.common.collect.testing.TestsForSetsInJavaUtil;
import junit.framework.Test;
import junit.framework.TestSuite;

public class CollectionSuites {
    public static Test suite() {
        var lists = new TestsForListsInJavaUtil();
        var sets = new TestsForSetsInJavaUtil();
        var maps = new TestsForMapsInJavaUtil();
        var queues = new TestsForQueuesInJavaUtil();
        boolean isShort = Boolean.getBoolean("short");
        TestSuite suite = new TestSuite("collections");
        suite.addTest(isShort ? lists.testsForArrayList() : lists.allTests());
        suite.addTest(isShort ? sets.testsForHashSet() : sets.allTests());
        suite.addTest(isShort ? maps.testsForConcurrentHashMap() : maps.allTests());
        suite.addTest(isShort ? queues.testsForPriorityQueue() : queues.allTests());
        return suite;
    }
}
