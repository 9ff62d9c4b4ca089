//! What `jstack` says about threads that wait.

mod support;

use support::Program;

#[test]
fn a_dump_says_what_each_thread_waits_for() {
    let dump = Program::from_files(&["tests/programs/signals/Stuck.java"]).run("").success();
    for part in [
        "\"locker\" #",
        " daemon prio=3 cpu=",
        "ms waiting for monitor entry\n   java.lang.Thread.State: BLOCKED (on object monitor)\n",
        "\t- waiting to lock a java.lang.Class, held by \"main\"\n",
        "\t- waiting on the Class initialization monitor for Stuck$Slow\n",
    ] {
        assert!(dump.contains(part), "no {part:?} in\n{dump}");
    }
}
