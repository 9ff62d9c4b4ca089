import com.sun.tools.attach.VirtualMachine;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Connects to a process by its id, in the steps that jconsole takes. */
public class JmxClient {
    public static void main(String[] args) throws Exception {
        System.out.println("listed " + VirtualMachine.list().stream().anyMatch(vm -> vm.id().equals(args[0])));
        VirtualMachine vm = VirtualMachine.attach(args[0]);
        System.out.println("colour " + vm.getSystemProperties().getProperty("colour"));
        System.out.println("command " + vm.getAgentProperties().getProperty("sun.java.command"));
        String address = vm.startLocalManagementAgent();
        vm.detach();
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(address))) {
            MBeanServerConnection server = connector.getMBeanServerConnection();
            for (MemoryPoolMXBean pool : ManagementFactory.getPlatformMXBeans(server, MemoryPoolMXBean.class)) {
                System.out.println("pool " + pool.getName() + " " + pool.getUsage().getUsed());
            }
            for (ObjectName bean : server.queryNames(null, null)) {
                for (MBeanAttributeInfo attribute : server.getMBeanInfo(bean).getAttributes()) {
                    try {
                        server.getAttribute(bean, attribute.getName());
                    } catch (Exception e) {
                        System.out.println("refused " + bean + " " + attribute.getName() + " " + e.getMessage());
                    }
                }
            }
        }
    }
}
