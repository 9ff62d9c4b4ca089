//! The JUnit library in `junit/`, as its users run it: under Maven, Gradle and JUnit's console.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use support::builds::gradle;
use support::{LANNER, Outcome, Program, jdk_tool, maven, project_path};
use tempfile::TempDir;

const ACCEPT: &str = "-Dlanner.snapshots.accept=true";

/// Replaces what an earlier run has left there.
fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("jit-tests").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Without what a build in the checkout has made.
fn copy_of(project: &str, name: &str) -> PathBuf {
    let (folder, entries) = (scratch(name), fs::read_dir(project_path(project)).unwrap());
    let is_source = |path: &PathBuf| !["target", "build", ".gradle"].iter().any(|made| path.ends_with(made));
    let sources = entries.map(|entry| entry.unwrap().path()).filter(is_source);
    Outcome::of(Command::new("cp").arg("-r").args(sources).arg(&folder)).success();
    folder
}

fn mvn(project: &Path, arguments: &[&str]) -> Outcome {
    let _one_at_a_time = maven::lock();
    Outcome::of(Command::new("mvn").arg("-B").args(arguments).current_dir(project))
}

static JAVA: LazyLock<String> = LazyLock::new(|| {
    let home = scratch("home");
    Outcome::of(Command::new(LANNER).arg("--make-java-home").arg(&home)).success();
    format!("{}/bin/java", home.display())
});

/// Built as `scripts/deb` builds it, and installed as the manual says.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let project = copy_of("junit", "library");
    mvn(&project, &["package", "-Dmaven.test.skip"]).success();
    mvn(&project, &["install:install-file", "-Dfile=target/lanner-junit.jar", "-DpomFile=pom.xml"]).success();
    project.join("target/lanner-junit.jar")
});

fn example(name: &str) -> PathBuf {
    LazyLock::force(&LIBRARY);
    copy_of("examples/jit-tests", name)
}

fn edit(file: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "no '{old}' in {}", file.display());
    fs::write(file, text.replace(old, new)).unwrap();
}

#[track_caller]
fn assert_has(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no '{phrase}' in:\n{text}"));
}

#[test]
fn the_library_has_lanners_version() {
    let pom = fs::read_to_string(project_path("junit/pom.xml")).unwrap();
    assert_has(&pom, &[&format!("lanner-junit</artifactId>\n  <version>{}<", env!("CARGO_PKG_VERSION"))]);
}

#[test]
fn the_librarys_own_tests_and_those_of_the_optimizer_pass() {
    let output = mvn(&copy_of("junit", "own"), &["test", &format!("-Djvm={}", *JAVA)]).success();
    let total = output.lines().rfind(|line| line.contains("Tests run:")).unwrap();
    assert!(total.ends_with("Failures: 0, Errors: 0, Skipped: 0") && !total.contains("run: 0,"), "{output}");
}

#[test]
fn the_example_runs_under_surefire_and_logs_leave_its_channel_whole() {
    let (project, jvm) = (example("surefire"), format!("-Djvm={}", *JAVA));
    let logs = "-DargLine=-XX:+PrintCompilation -XX:PrintOnly=shop.Prices::*";
    let outcome = mvn(&project, &["test", &jvm, logs]);
    let output = outcome.stdout.clone() + &outcome.stderr;
    assert_has(&output, &["Tests run: 3, Failures: 0, Errors: 0, Skipped: 0", "shop.Prices::units ("]);
    assert!(!output.contains("Corrupted channel"), "{output}");

    let on_stdout = mvn(&project, &["test", &jvm, &format!("{logs} -XX:-DisplayVMOutputToStderr")]);
    assert_has(&on_stdout.stdout, &["Corrupted channel"]);
}

#[test]
fn the_manual_shows_a_real_failure() {
    let project = example("failing");
    edit(&project.join("src/main/java/shop/Prices.java"), "sum += quantity", "sum = 31 * sum + quantity");
    let output = mvn(&project, &["test", &format!("-Djvm={}", *JAVA)]).stdout;
    let manual = fs::read_to_string(project_path("docs/jit-tests.md")).unwrap();
    let shown = manual.split_once("```text\n").unwrap().1.split_once("...\n```").unwrap().0;
    assert_has(&output, &[shown, "Tests run: 3, Failures: 1, Errors: 0"]);
}

#[test]
fn on_hotspot_the_example_is_skipped_with_the_reason() {
    let project = example("hotspot");
    assert_has(&mvn(&project, &["test"]).success(), &["Tests run: 3, Failures: 0, Errors: 0, Skipped: 3"]);
    let report = fs::read_to_string(project.join("target/surefire-reports/TEST-shop.PricesTest.xml")).unwrap();
    assert_has(&report, &["A JIT test needs Lanner, and this JVM is OpenJDK"]);
}

#[test]
fn the_example_runs_under_gradle_and_accepts_a_snapshot() {
    let project = example("gradle");
    let snapshot = "src/test/jit-snapshots/shop.PricesTest/commasAreCountedInPlace.ssa";
    edit(&project.join(snapshot), "return", "stale");
    let mut gradle = Command::new(gradle());
    gradle.args(["--no-daemon", "--console=plain", "test", ACCEPT, &format!("-Pjvm={}", *JAVA)]);
    let output = Outcome::of(gradle.current_dir(&project)).success();
    assert_eq!(output.matches(" PASSED").count(), 3, "{output}");
    let [accepted, expected] = [project, project_path("examples/jit-tests")].map(|it| fs::read(it.join(snapshot)));
    assert!(accepted.unwrap() == expected.unwrap());
}

/// With a later JUnit than the library is built with.
static CONSOLE: LazyLock<String> = LazyLock::new(|| {
    let artifacts = [
        "org.junit.platform:junit-platform-console-standalone:1.14.5",
        "io.github.java-diff-utils:java-diff-utils:4.15",
    ];
    format!("{}:{}", LIBRARY.display(), maven::class_path(&artifacts))
});

/// Compiles `Report.java` with these edits, and runs its test. The snapshots are in `folder`.
fn report(folder: &TempDir, edits: &[(&str, &str)], flags: &str) -> Outcome {
    let classes = TempDir::new().unwrap();
    let source = classes.path().join("Report.java");
    fs::copy(project_path("tests/programs/jit_tests/Report.java"), &source).unwrap();
    edits.iter().for_each(|(old, new)| edit(&source, old, new));
    Outcome::of(jdk_tool("javac").args(["-cp", &CONSOLE]).arg(source)).success();
    let mut lanner = Command::new(LANNER);
    lanner.arg(format!("-Dlanner.snapshots.dir={}", folder.path().display())).args(flags.split_whitespace());
    lanner.args(["-cp", &format!("{}:{}", classes.path().display(), *CONSOLE)]);
    Outcome::of(lanner.args(["org.junit.platform.console.ConsoleLauncher", "execute", "-c", "Report"]))
}

#[test]
fn a_snapshot_changes_only_when_the_methods_code_does() {
    let folder = TempDir::new().unwrap();
    assert_has(&report(&folder, &[], "").stdout, &["has no snapshot", "1 tests failed"]);
    report(&folder, &[], ACCEPT).success();
    assert_eq!(fs::read_dir(folder.path().join("Report")).unwrap().count(), 4);

    let format = r#"String.format("%s \u20ac %5d", List.of("a", 1L), 3);"#;
    let often = format!("for (int i = 0; i < 20_000; i++) {format}");
    let lambdas = "Runnable other = () -> new Object() {}.hashCode(); other.run();";
    for (edits, flags) in [
        (&[("/*BEFORE*/", &*often), ("/*WITHIN*/", format)][..], ""),
        (&[("/*BEFORE*/", lambdas), ("/*MEMBER*/", "static Runnable first = () -> {};")], ""),
        (&[("/*MEMBER*/", "// One line,\n// and another.")], ""),
        (&[], "-Xbatch -XX:-TieredCompilation -Xmn1m"),
    ] {
        assert_has(&report(&folder, edits, flags).success(), &["1 tests successful"]);
    }

    let changed = report(&folder, &[("^ 7", "^ 9")], "").stdout;
    assert_has(&changed, &["The SSA of Report::line differs from its snapshot", "\n@@ -", "1 tests failed"]);
    let is_changed = |line: &&str| line.starts_with("-  ") || line.starts_with("+  ");
    assert!(changed.lines().filter(is_changed).all(|line| line.contains(" = xor ")), "{changed}");
}

#[test]
fn what_the_flags_rule_out_is_said() {
    let folder = TempDir::new().unwrap();
    for (flags, phrases) in [
        ("-XX:TieredStopAtLevel=1", ["Level 4 is turned off", "1 tests aborted"]),
        ("-XX:CompileCommand=exclude,Report::line", ["cannot be compiled at level 4: excluded by", "1 tests failed"]),
        ("-Dlanner.snapshots.accept=yes", ["lanner.snapshots.accept is true or false, not 'yes'", "1 tests failed"]),
    ] {
        assert_has(&report(&folder, &[], flags).stdout, &phrases);
    }
}

#[test]
fn a_class_that_only_has_the_librarys_name_gets_no_natives() {
    let source = "package lanner.jit;
        public class Vm { static native void open(long notAnObject); public static void main(String[] a) { open(8); } }";
    let mut program = Program::from_source("Vm", source);
    program.name = "lanner.jit.Vm".into();
    assert_has(&program.run("").stderr, &["UnsatisfiedLinkError"]);
}
