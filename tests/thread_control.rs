//! `Thread.stop`, `suspend` and `resume`, at every level.

mod support;

use support::Program;

/// HotSpot prints this too, but is no reference to run: now and then it loses the stop of the recursion, and hangs.
const EXPECTED: &str = "\
pure loop:caught after 7 died
empty loop:finally, holding the lock: true died
counting loop, stood still true:box 5 died
recursion, stood still true: died
native calls, stood still true: died
sleep: died
latch: died
park: died
wait: died
suspended while blocked: progress 0, shown true
resumed: progress 1
stopped itself: died
suspended itself: returned
";

fn check(modes: &[&str]) {
    let program = Program::from_files(&["tests/programs/platform/ThreadControl.java"]);
    for mode in modes {
        assert_eq!(program.run(mode).success(), EXPECTED, "{mode}");
    }
}

#[test]
fn threads_are_stopped_and_suspended_in_each_tier() {
    check(&["", "-Xint", "-Xbatch", "-Xbatch -XX:TieredStopAtLevel=1", "-Xbatch -XX:TieredStopAtLevel=3"]);
}

#[test]
fn a_handler_that_only_a_stop_reaches_has_sound_roots() {
    check(&["-Xbatch -XX:+ScavengeALot -XX:+VerifyAfterGC -XX:+VerifySSA"]);
}
