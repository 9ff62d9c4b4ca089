//! OpenJDK's jcstress finds no outcome that the Java memory model forbids.

mod support;

use std::process::Command;

use support::{LANNER, Outcome, jdk_tool, maven, project_path};
use tempfile::TempDir;

/// `FULL_SUITES=1` runs each test in the interpreter and both compilers, for longer.
#[test]
fn jcstress_sees_no_forbidden_outcome() {
    let (work, libraries) = (TempDir::new().unwrap(), maven::class_path(&["org.openjdk.jcstress:jcstress-core:0.16"]));
    let sources = std::fs::read_dir(project_path("tests/programs/jcstress")).unwrap().map(|file| file.unwrap().path());
    Outcome::of(jdk_tool("javac").args(["-cp", &libraries, "-d"]).arg(work.path()).args(sources)).success();
    // It forks the `java` of its own `java.home`.
    let home = work.path().join("jdk");
    Outcome::of(Command::new(LANNER).arg("--make-java-home").arg(&home)).success();

    let is_full = std::env::var_os("FULL_SUITES").is_some();
    let settings: &[&str] = if is_full { &["-Xint", "-XX:TieredStopAtLevel=1", "-Xbatch"] } else { &["-Xbatch"] };
    for setting in settings {
        let mut jcstress = Command::new(home.join("bin/java"));
        jcstress.args(["-cp", &format!(".:{libraries}"), "org.openjdk.jcstress.Main", "-jvmArgs", setting]);
        jcstress.args("-c 2 -f 1 -fsm 1 -sc false -af NONE -time 200 -iters".split(' '));
        let output = Outcome::of(jcstress.arg(if is_full { "10" } else { "3" }).current_dir(&work)).success();
        assert!(output.contains("Failed tests: No matches") && output.contains("Error tests: No matches"), "{output}");
        assert!(!is_full || output.contains("[OK] memorymodel.Control"), "the threads never raced:\n{output}");
    }
}
