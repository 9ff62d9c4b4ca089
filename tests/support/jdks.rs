//! Runs a test on other JDKs than the one of `JAVA_HOME`.
//!
//! The test's binary starts again, for that one test, with another `JAVA_HOME`. So `javac`, HotSpot, Lanner and every
//! other process that the test starts use that JDK. Make the call the whole body of the test.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use lanner_vm::{Jdk, RELEASES};

use super::{Outcome, project_path};

/// Set in a binary that was started again.
const RESTARTED: &str = "LANNER_TEST_RESTARTED";

/// That of the JDK in use, such as 17.
pub fn release() -> u16 {
    static NUMBER: LazyLock<u16> = LazyLock::new(|| Jdk::find().unwrap().release.number);
    *NUMBER
}

pub fn home_of(release: u16) -> PathBuf {
    Outcome::of(Command::new(project_path("scripts/jdk")).arg(release.to_string())).success().trim_end().into()
}

pub fn on_each_jdk(test: impl FnOnce()) {
    on_jdks(&all_releases(), test);
}

pub fn on_jdks(releases: &[u16], test: impl FnOnce()) {
    if releases.contains(&release()) {
        test();
    }
    run_elsewhere(releases, &[std::thread::current().name().unwrap()]);
}

/// For tests of this binary that themselves run only on the JDK in use.
pub fn repeat_on_other_jdks(tests: &[&str]) {
    run_elsewhere(&all_releases(), tests);
}

fn all_releases() -> Vec<u16> {
    RELEASES.iter().map(|release| release.number).collect()
}

fn run_elsewhere(releases: &[u16], tests: &[&str]) {
    if std::env::var_os(RESTARTED).is_some() {
        return;
    }
    for &other in releases.iter().filter(|&&other| other != release()) {
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["--exact", "--include-ignored"]).args(tests);
        let outcome = Outcome::of(again.env("JAVA_HOME", home_of(other)).env(RESTARTED, "1"));
        let have_passed = outcome.stdout.contains(&format!("ok. {} passed", tests.len()));
        assert!(have_passed, "on JDK {other}:\n{}\n{}", outcome.stdout, outcome.stderr);
    }
}

/// The cases that fall to the JDK in use when they are dealt out among all. `FULL_SUITES` gives each JDK every case.
pub fn share_of<T>(cases: &[T]) -> impl Iterator<Item = &T> {
    let place = RELEASES.iter().position(|it| it.number == release()).unwrap();
    let (first, step) = if std::env::var_os("FULL_SUITES").is_some() { (0, 1) } else { (place, RELEASES.len()) };
    cases.iter().skip(first).step_by(step)
}
