//! The folder that stands in for a JDK, and the build tools that run from it.

mod support;

use std::path::Path;
use std::process::Command;

use support::builds::{copy_of, gradle, java_home, mvn};
use support::server::PrivateNetwork;
use support::tools::assert_has;
use support::{LANNER, Outcome, Program, maven};
use tempfile::TempDir;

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

/// Mockito attaches its agent to the VM that Surefire starts, in which JaCoCo's is already running.
#[test]
fn maven_tests_a_module_with_mocks_and_gives_hotspots_coverage() {
    let (home, [project, reference]) = (java_home(), ["shop"; 2].map(copy_of));
    let output = mvn(project.path(), Some(home.path()), &["-V", "test"]);
    let runtime = format!("runtime: {}", home.path().display());
    let tests = "The tests run on Lanner OpenJDK 64-Bit Server VM in module shop";
    assert_has(&output, &[&runtime, tests, "Tests run: 4, Failures: 0, Errors: 0, Skipped: 0"]);
    mvn(reference.path(), None, &["test"]);
    let [coverage, expected] = [project, reference].map(|it| read(it.path(), "target/site/jacoco/jacoco.csv"));
    assert_has(&expected, &["shop,Till,7,46,"]);
    assert_eq!(coverage, expected);
}

fn read(folder: &Path, file: &str) -> String {
    std::fs::read_to_string(folder.join(file)).unwrap()
}

/// Gradle with daemons of its own, which end with it. Its file locks listen on every interface, hence the network.
struct Gradle<'a> {
    project: TempDir,
    daemons: TempDir,
    home: Option<&'a Path>,
    network: &'a PrivateNetwork,
}

impl Gradle<'_> {
    fn run(&self, arguments: &[&str]) -> Outcome {
        let mut gradle = self.network.command(&gradle());
        gradle.arg(format!("-Dorg.gradle.daemon.registry.base={}", self.daemons.path().display()));
        gradle.args(["--console=plain", "--offline"]).args(arguments).envs(self.home.map(|home| ("JAVA_HOME", home)));
        Outcome::of(gradle.current_dir(&self.project))
    }
}

impl Drop for Gradle<'_> {
    fn drop(&mut self) {
        self.run(&["--stop"]);
    }
}

#[test]
#[ignore = "long"]
fn gradles_daemon_builds_and_tests_twice_and_gives_hotspots_coverage() {
    maven::class_path(&[
        "org.junit.jupiter:junit-jupiter:5.11.4",
        "org.junit.platform:junit-platform-launcher:1.11.4",
        "org.mockito:mockito-core:5.20.0",
        "org.jacoco:org.jacoco.ant:0.8.13",
    ]);
    let (home, network) = (java_home(), &PrivateNetwork::create());
    let [lanner, hotspot] = [Some(home.path()), None].map(|home| Gradle {
        project: copy_of("shop"),
        daemons: TempDir::new().unwrap(),
        home,
        network,
    });
    let first = lanner.run(&["--daemon", "build"]).success();
    let second = lanner.run(&["--daemon", "clean", "build"]).success();
    assert!(first.contains("Starting a Gradle Daemon") && !second.contains("Starting a Gradle Daemon"), "{second}");
    for output in [first, second] {
        assert_has(&output, &["The daemon runs on Lanner", "The tests run on Lanner", "BUILD SUCCESSFUL"]);
        assert_eq!(output.matches(" PASSED").count(), 4, "{output}");
    }
    hotspot.run(&["--daemon", "build"]).success();
    let coverage = |gradle: &Gradle| read(gradle.project.path(), "build/reports/jacoco/test/jacocoTestReport.csv");
    assert_has(&coverage(&hotspot), &["shop,Till,7,46,"]);
    assert_eq!(coverage(&lanner), coverage(&hotspot));
}

#[test]
fn the_other_jdks_do_alike() {
    support::jdks::repeat_on_other_jdks(&["the_folder_is_found_from_its_java_and_is_never_overwritten"]);
}
