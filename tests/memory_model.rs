//! OpenJDK's jcstress finds no outcome that the Java memory model forbids.

mod support;

use std::process::Command;

use support::{LANNER, Outcome, jdk_tool, maven, project_path};
use tempfile::TempDir;

/// jcstress names a test that passed only if it had an interesting outcome. That of `Control` is a store overtaken by a
/// later load, which needs both threads to run at once.
const RACE_SEEN: &str = "[OK] memorymodel.Control";
const MOST_ATTEMPTS: u32 = 4;

/// `FULL_SUITES=1` runs each test in the interpreter, in both compilers and at both widths, for longer.
#[test]
fn jcstress_sees_no_forbidden_outcome() {
    let (work, libraries) = (TempDir::new().unwrap(), maven::class_path(&["org.openjdk.jcstress:jcstress-core:0.16"]));
    let sources = std::fs::read_dir(project_path("tests/programs/jcstress")).unwrap().map(|file| file.unwrap().path());
    Outcome::of(jdk_tool("javac").args(["-cp", &libraries, "-d"]).arg(work.path()).args(sources)).success();
    // It forks the `java` of its own `java.home`.
    let home = work.path().join("jdk");
    Outcome::of(Command::new(LANNER).arg("--make-java-home").arg(&home)).success();

    let is_full = std::env::var_os("FULL_SUITES").is_some();
    let settings =
        ["-Xbatch", "-XX:+StressConcurrentMark", "-Xint", "-XX:TieredStopAtLevel=1", "-XX:-UseCompressedOops"];
    for setting in &settings[..if is_full { settings.len() } else { 2 }] {
        let has_raced = check_until_raced(if is_full { 10 } else { 3 }, |iterations| {
            let mut jcstress = Command::new(home.join("bin/java"));
            jcstress.args(["-cp", &format!(".:{libraries}"), "org.openjdk.jcstress.Main", "-jvmArgs", setting]);
            jcstress.args("-c 2 -f 1 -fsm 1 -sc false -af NONE -time 200 -iters".split(' '));
            Outcome::of(jcstress.arg(iterations.to_string()).current_dir(&work)).success()
        });
        assert!(has_raced, "the threads never raced under {setting}, so the runs show nothing");
    }
}

/// A busy machine may never run two threads at once, so a run that saw no race is followed by one twice as long. A
/// forbidden outcome fails the test in any of them.
fn check_until_raced(first_iterations: u32, run_jcstress: impl Fn(u32) -> String) -> bool {
    for attempt in 0..MOST_ATTEMPTS {
        let output = run_jcstress(first_iterations << attempt);
        assert!(output.contains("Failed tests: No matches") && output.contains("Error tests: No matches"), "{output}");
        if output.contains(RACE_SEEN) {
            return true;
        }
    }
    false
}
