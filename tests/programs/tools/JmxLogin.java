import java.util.Map;
import javax.management.Attribute;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Logs in at its own JMX port as several users. */
public class JmxLogin {
    static String attempt(Map<String, ?> environment) throws Exception {
        String port = System.getProperty("com.sun.management.jmxremote.port");
        JMXServiceURL url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + port + "/jmxrmi");
        String done = "";
        try (JMXConnector connector = JMXConnectorFactory.connect(url, environment)) {
            MBeanServerConnection server = connector.getMBeanServerConnection();
            ObjectName memory = new ObjectName("java.lang:type=Memory");
            Object isVerbose = server.getAttribute(memory, "Verbose");
            done = "reads, ";
            server.setAttribute(memory, new Attribute("Verbose", isVerbose));
            return done + "writes";
        } catch (SecurityException e) {
            return done + e.getMessage();
        }
    }

    public static void main(String[] args) throws Exception {
        System.out.println("nobody: " + attempt(Map.of()));
        for (String login : new String[] {"admin/second", "watcher/first", "admin/first"}) {
            System.out.println(login + ": " + attempt(Map.of(JMXConnector.CREDENTIALS, login.split("/"))));
        }
    }
}
