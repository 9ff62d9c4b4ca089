//! Flight recordings, read back by the JDK's `jfr`, by JDK Mission Control's parser and by the program itself.

mod support;

use std::path::PathBuf;

use support::jdks::on_jdks;
use support::{Outcome, Program, jdk_tool, maven};

fn experiment(name: &str) -> Program {
    Program::from_files(&[&format!("tests/programs/experiments/{name}.java")])
}

/// Gives the file.
fn record(program: &Program, flags: &str, settings: &str) -> PathBuf {
    let file = program.classes.path().join("out.jfr");
    let output =
        program.run(&format!("{flags} -XX:StartFlightRecording:filename={}{settings}", file.display())).success();
    assert!(output.contains("[info][jfr,startup] Started recording 1."), "{output}");
    file
}

/// Each event of a type, as `jfr print` shows it.
fn events(file: &PathBuf, name: &str) -> Vec<String> {
    let text = Outcome::of(jdk_tool("jfr").args(["print", "--events", name]).arg(file)).success();
    text.split_terminator("}\n\n").map(String::from).collect()
}

#[track_caller]
fn assert_one_has(events: &[String], parts: &[&str]) {
    assert!(events.iter().any(|event| parts.iter().all(|part| event.contains(part))), "{parts:?} {:#?}", events.last());
}

#[test]
fn both_readers_see_the_compiles_and_the_deoptimization() {
    let program = experiment("UnstableBranch");
    let file = record(&program, "-Xbatch", ",jdk.Compilation#threshold=0ms,+jdk.CompilerInlining#enabled=true");
    let method = "method = UnstableBranch.test(int, boolean)";
    let trap = [
        method,
        "reason = \"unstable_if\"",
        "action = \"reinterpret\"",
        "instruction = \"ifeq\"",
        "\"main\" (javaThreadId = ",
    ];
    assert_one_has(&events(&file, "jdk.Deoptimization"), &trap);
    let compiles = events(&file, "jdk.Compilation");
    assert_one_has(&compiles, &[method, "compiler = \"c1\"", "compileLevel = 3", "succeded = true", "isOsr = false"]);
    assert_one_has(&compiles, &[method, "compiler = \"c2\"", "compileLevel = 4", "eventThread = \"LLVM compiler0\""]);
    assert_one_has(&events(&file, "jdk.CompilerInlining"), &["type = \"UnstableBranch\"", "name = \"test\"", "bci = "]);

    let jars = maven::class_path(&["org.openjdk.jmc:flightrecorder:9.0.0"]);
    let mut reader = jdk_tool("java");
    reader.args(["-cp", &jars]).arg(support::project_path("tests/programs/tools/MissionControl.java")).arg(&file);
    let lines: Vec<_> = Outcome::of(&mut reader).success().lines().map(String::from).collect();
    assert_one_has(&lines, &["jdk.Deoptimization ", " method=UnstableBranch.test ", " reason=unstable_if "]);
    assert_eq!(lines.iter().filter(|line| line.starts_with("jdk.Compilation ")).count(), compiles.len());
}

#[test]
fn settings_choose_the_events() {
    let program = experiment("UnstableBranch");
    let file = record(&program, "-Xbatch", ",+jdk.Deoptimization#stackTrace=true,jdk.Compilation#threshold=1h");
    assert_one_has(
        &events(&file, "jdk.Deoptimization"),
        &["stackTrace = [\n    UnstableBranch.test(int, boolean) line: ", "\n    UnstableBranch.main("],
    );
    assert_eq!(events(&file, "jdk.Compilation,jdk.CompilerInlining"), [""; 0]);
    let file = record(
        &program,
        "-Xbatch",
        ",settings=none,+jdk.Deoptimization#enabled=true,+jdk.Deoptimization#stackTrace=false",
    );
    let traps = events(&file, "jdk.Deoptimization");
    assert!(!traps.is_empty() && traps.iter().all(|event| !event.contains("stackTrace = [")), "{traps:?}");
    assert_eq!(events(&file, "jdk.JVMInformation"), [""; 0]);
}

#[test]
fn a_full_code_cache_is_recorded() {
    let program = experiment("CodeCachePressure");
    let file =
        record(&program, "-Xbatch -XX:TieredStopAtLevel=3 -XX:ReservedCodeCacheSize=3m -XX:-UseCodeCacheFlushing", "");
    assert_one_has(
        &events(&file, "jdk.CodeCacheFull"),
        &["codeBlobType = \"CodeCache\"", "fullCount = 1", "codeCacheMaxCapacity = 3.0 MB"],
    );
}

#[test]
fn a_collection_has_the_number_that_the_log_gives_it() {
    let program =
        Program::from_source("Main", "public class Main { public static void main(String[] a) { System.gc(); } }");
    let log = program.classes.path().join("gc.log");
    // So small a heap is collected before the recording starts, too.
    let file = record(&program, &format!("-Xmx16m -Xlog:gc:file={}:none", log.display()), "");
    let log = std::fs::read_to_string(log).unwrap();
    let number = log.lines().find_map(|line| line.strip_prefix("GC(")?.split_once(") Pause Full (System.gc())"));
    let id = format!("gcId = {}\n", number.expect(&log).0);
    assert_one_has(
        &events(&file, "jdk.GarbageCollection"),
        &[&id, "name = \"MarkSweepCompact\"", "cause = \"System.gc()\""],
    );
    assert_one_has(&events(&file, "jdk.GCHeapSummary"), &[&id, "when = \"After GC\"", "reservedSize = 16.0 MB"]);
    assert_one_has(&events(&file, "jdk.GCPhasePauseLevel1"), &[&id, "name = \"Compact\""]);
    assert_one_has(&events(&file, "jdk.OldGarbageCollection"), &[&id]);
}

#[test]
fn a_program_counts_its_own_deoptimizations() {
    let outcome = experiment("JfrDeopt").run("-Xbatch -XX:+PrintCompilation -XX:+TraceDeoptimization");
    let count =
        |text: &str, part: &str| text.lines().filter(|line| line.contains(part) && !line.contains("made ")).count();
    let (compiles, traps) =
        (count(&outcome.stdout, "  JfrDeopt::test "), count(&outcome.stdout, "Deoptimizing JfrDeopt::test "));
    assert!(compiles >= 3 && traps >= 1, "{outcome:?}");
    assert!(
        outcome.stderr.ends_with(&format!("compilations={compiles} deoptimizations={traps}\n")),
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_programs_own_events_are_hotspots() {
    let program = Program::from_files(&["tests/programs/tools/OwnEvents.java"]);
    let expected = program.reference().success();
    for flags in ["", "-XX:+ScavengeALot -XX:ScavengeALotInterval=20000 -XX:+VerifyAfterGC"] {
        assert_eq!(program.run(flags).success(), expected, "[{flags}]");
    }
}

#[test]
fn the_librarys_static_events_are_hotspots() {
    on_jdks(&[25], || {
        let program = Program::from_files(&["tests/programs/tools/LibraryEvents.java"]);
        let output = program.run("").success();
        assert_eq!((output.lines().count(), &output), (5, &program.reference().success()));
    });
}

#[test]
fn a_bad_option_is_an_error_at_the_start() {
    let program = experiment("HotCall");
    for (options, message) in
        [("filename=/no/such/folder/x.jfr", "not able to write to file"), ("duration=soon", "parsing error")]
    {
        let outcome = program.run(&format!("-XX:StartFlightRecording={options}"));
        assert_eq!(outcome.status, Some(1));
        assert!(outcome.stdout.contains("[error][jfr,startup]") && outcome.stdout.contains(message), "{outcome:?}");
    }
}

#[test]
fn the_other_jdks_do_alike() {
    support::jdks::repeat_on_other_jdks(&[
        "a_collection_has_the_number_that_the_log_gives_it",
        "a_programs_own_events_are_hotspots",
    ]);
}
