//! The management beans read and switch `-verbose:gc` and `-verbose:class`.

mod support;

use support::Program;

const SOURCE: &str = r#"
import java.lang.management.*;
public class Verbose {
    static class Loud {}
    static class Quiet {}
    public static void main(String[] args) {
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        System.out.println("at first: " + memory.isVerbose() + " " + classes.isVerbose());
        memory.setVerbose(false);
        System.gc();
        classes.setVerbose(true);
        new Loud();
        classes.setVerbose(false);
        new Quiet();
    }
}"#;

#[test]
fn the_beans_switch_the_logs() {
    let output = Program::from_source("Verbose", SOURCE).run("-verbose:gc").success();
    assert!(output.contains("at first: true false\n") && output.contains("Verbose$Loud"), "{output}");
    assert!(!output.contains("System.gc()") && !output.contains("Verbose$Quiet"), "{output}");
}
