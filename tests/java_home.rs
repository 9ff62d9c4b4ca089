//! The folder that stands in for a JDK.

mod support;

use std::path::Path;
use std::process::Command;

use support::{LANNER, Outcome, Program, maven};
use tempfile::TempDir;

fn java_home() -> TempDir {
    let home = TempDir::new().unwrap();
    Outcome::of(Command::new(LANNER).arg("--make-java-home").arg(home.path())).success();
    home
}

#[test]
fn the_folder_is_found_from_its_java_and_is_never_overwritten() {
    let home = java_home();
    let source = "public class Home { public static void main(String[] a) { System.out.print(System.getProperty(\"java.home\")); } }";
    let (program, elsewhere) = (Program::from_source("Home", source), TempDir::new().unwrap());
    std::os::unix::fs::symlink(home.path().join("bin/java"), elsewhere.path().join("java")).unwrap();
    let mut through_link = program.command(Command::new(elsewhere.path().join("java")), "");
    let mut on_path = program.command(Command::new(LANNER), "");
    for command in
        [through_link.env("JAVA_HOME", "/nowhere"), on_path.env_remove("JAVA_HOME").env("PATH", elsewhere.path())]
    {
        assert_eq!(Path::new(&Outcome::of(command).success()), home.path().canonicalize().unwrap());
    }
    let again = Outcome::of(Command::new(LANNER).arg("--make-java-home").arg(home.path()));
    assert!(again.status == Some(1) && again.stderr.contains("is not empty"), "{again:?}");
}

/// The project's one test passes only on Lanner, in the JVM that Surefire starts.
#[test]
fn maven_and_its_child_run_on_lanner() {
    let (home, project) = (java_home(), TempDir::new().unwrap());
    Outcome::of(Command::new("cp").arg("-r").arg(support::project_path("tests/programs/maven/.")).arg(project.path()))
        .success();
    let _one_at_a_time = maven::lock();
    let output =
        Outcome::of(Command::new("mvn").args(["-B", "-V", "test"]).env("JAVA_HOME", home.path()).current_dir(&project))
            .success();
    assert!(output.contains(&format!("runtime: {}", home.path().display())), "{output}");
    assert!(output.contains("Tests run: 1, Failures: 0, Errors: 0, Skipped: 0"), "{output}");
}
