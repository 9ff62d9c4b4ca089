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

#[test]
fn asking_about_one_thread_does_not_stop_the_others() {
    let output = Program::from_files(&["tests/programs/tools/OneThread.java"]).run("-Xlog:safepoint").success();
    let (one, all) = output.split_once("now all").unwrap();
    let answers: Vec<_> = one.lines().filter_map(|line| line.strip_prefix("answer: ")).collect();
    assert_eq!(answers, ["WAITING true", "RUNNABLE true", "null -1"]);
    assert!(!one.contains("ThreadDump") && all.contains("ThreadDump"), "{output}");
}
