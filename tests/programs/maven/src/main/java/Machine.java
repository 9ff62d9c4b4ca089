public class Machine {
    static String vendor() {
        return System.getProperty("java.vm.vendor");
    }
}
