//! For the tests that run a build tool or a service through its own launcher.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{LANNER, Outcome, maven, project_path};

const GRADLE_VERSION: &str = "9.3.1";

/// A folder for `JAVA_HOME`, whose `bin/java` is Lanner.
pub fn java_home() -> TempDir {
    let home = TempDir::new().unwrap();
    Outcome::of(Command::new(LANNER).arg("--make-java-home").arg(home.path())).success();
    home
}

/// Of a folder of `tests/programs`.
pub fn copy_of(project: &str) -> TempDir {
    let (copy, source) = (TempDir::new().unwrap(), project_path(&format!("tests/programs/{project}/.")));
    Outcome::of(Command::new("cp").arg("-r").arg(source).arg(copy.path())).success();
    copy
}

/// The output of a build that must succeed. Without a `home`, it runs on HotSpot.
pub fn mvn(project: &Path, home: Option<&Path>, arguments: &[&str]) -> String {
    let _one_at_a_time = maven::lock();
    let mut mvn = Command::new("mvn");
    Outcome::of(mvn.arg("-B").args(arguments).envs(home.map(|it| ("JAVA_HOME", it))).current_dir(project)).success()
}

/// The one that `GRADLE` names, or else conda-forge's: Debian's is older than JUnit 5.
pub fn gradle() -> PathBuf {
    if let Some(gradle) = std::env::var_os("GRADLE") {
        return gradle.into();
    }
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("gradle-{GRADLE_VERSION}"));
    if !prefix.join("bin/gradle").exists() {
        assert!(Command::new("micromamba").arg("--version").output().is_ok(), "set GRADLE, or install micromamba");
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "-y", "--no-deps", "-c", "conda-forge", &format!("gradle={GRADLE_VERSION}"), "-p"]);
        Outcome::of(micromamba.arg(&prefix)).success();
    }
    prefix.join("bin/gradle")
}
