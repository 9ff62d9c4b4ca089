import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class MachineTest {
    @Test
    void theChildIsLanner() {
        assertTrue(System.getProperty("sun.java.command").contains("surefirebooter"));
        assertEquals("Lanner", Machine.vendor());
    }
}
