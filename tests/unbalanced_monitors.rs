//! Bytecode that leaves a monitor held gets `IllegalMonitorStateException` where HotSpot throws it, at every level.

mod support;

use support::Program;

const MAIN: &str = r#"public class Main { public static void main(String[] args) throws Exception {
    for (String name : new String[] {"returns", "throwsInside", "exitsUnowned", "exitsUncovered"}) {
        var method = Class.forName("Odd").getMethod(name, Object.class, int.class);
        Object lock = new Object(), last = null;
        for (int i = 6000; i >= 0; i--) {
            try {
                last = method.invoke(null, lock, i);
            } catch (java.lang.reflect.InvocationTargetException e) {
                last = e.getCause() + " in " + e.getCause().getStackTrace()[0].getMethodName();
            }
        }
        System.out.println(last + " " + Thread.holdsLock(lock));
    }
} }"#;

const ODD: &str = "class Odd
method returns (Ljava/lang/Object;I)I 2, aload_0, monitorenter, iload_1, ireturn
method throwsInside (Ljava/lang/Object;I)I 2, aload_0, monitorenter, iload_1, iload_1, idiv, aload_0, monitorexit, ireturn
method exitsUnowned (Ljava/lang/Object;I)I 2, aload_0, monitorexit, iload_1, ireturn
method exitsUncovered (Ljava/lang/Object;I)I 2, aload_0, monitorenter, iinc 1 5, aload_0, monitorexit, iload_1, ireturn";

#[test]
fn a_monitor_that_is_left_held_replaces_the_result_or_the_exception() {
    let program = Program::from_source("Main", MAIN);
    std::fs::write(program.classes.path().join("Odd.class"), lanner_fuzz::assembler::assemble(ODD).unwrap()).unwrap();
    let thrown = |method| format!("java.lang.IllegalMonitorStateException in {method} false\n");
    let expected = [&thrown("returns"), &thrown("throwsInside"), &thrown("exitsUnowned"), "5 false\n"].concat();
    assert_eq!(program.reference().success(), expected);
    for mode in ["-Xint", "-Xbatch"] {
        assert_eq!(program.run(mode).success(), expected, "{mode}");
    }
    assert!(program.run("-Xbatch -XX:+PrintCompilation").success().contains(" 4       Odd::exitsUncovered"));
}
