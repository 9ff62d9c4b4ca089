//! The hottest level-4 code is studied caller by caller, and compiled again.

mod support;

use serde_json::Value;
use support::Program;
use support::jdks::on_jdks;
use tempfile::TempDir;

const ONLY_CALLERS: &str = "-XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Callers::total";
const AT_ONCE: &str = "-Xbatch -XX:+StressStudies -XX:+VerifySSA";

/// What `Callers` prints, and the events about `Callers.total` at level 4.
fn run(flags: impl Fn(&str) -> String) -> (String, Vec<Value>) {
    let folder = TempDir::new().unwrap();
    let log = folder.path().join("events.jsonl").display().to_string();
    let program = Program::from_files(&["tests/programs/studies/Callers.java"]);
    let output = program.run(&format!("{ONLY_CALLERS} -XX:JitEventLog={log} {}", flags(&log))).success();
    let text = std::fs::read_to_string(log).unwrap();
    let events = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    (output, events.filter(|event| event["method"]["name"] == "total" && event["level"] == 4).collect())
}

fn causes_of_compiles(events: &[Value]) -> Vec<&str> {
    let compiled = events.iter().filter(|event| event["event"] == "compiled");
    compiled.map(|event| event["cause"]["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_shared_loop_is_compiled_for_its_callers_one_lambda() {
    let (output, events) = run(|_| format!("{AT_ONCE} -XX:PrintIR=Callers::total -XX:PrintIRPhase=ssa"));
    assert_eq!(causes_of_compiles(&events), ["threshold", "studied"]);
    let graphs: Vec<&str> = output.split("== Callers::total: SSA").skip(1).collect();
    assert_eq!(graphs.iter().map(|graph| graph.contains(" call ")).collect::<Vec<_>>(), [true, false], "{output}");
    assert!(graphs[1].contains("unstable_context") && output.ends_with("2120000\n265000\n"), "{output}");
}

#[test]
fn a_study_that_has_misled_gives_way_to_the_first_code() {
    let (output, events) = run(|_| format!("{AT_ONCE} -Dchanges=true"));
    assert_eq!(output, "2120000\n-255000\n");
    assert_eq!(causes_of_compiles(&events), ["threshold", "studied"]);
    let ids = |kind: &str| Vec::from_iter(events.iter().filter(|it| it["event"] == kind).map(|it| it["id"].clone()));
    assert_eq!(ids("retired"), ids("compiled")[1..]);
    assert_eq!(ids("deoptimized").len(), 500);
}

#[test]
fn hot_code_is_found_by_itself() {
    assert_eq!(run(|log| format!("-Dlog={log}")).0, "2120000\n265000\n");
}

#[test]
fn so_is_that_of_a_virtual_thread() {
    on_jdks(&[25], || assert_eq!(run(|log| format!("-Dlog={log} -Dvirtual=true")).0, "2120000\n265000\n"));
}

#[test]
fn a_flag_turns_studies_off() {
    let (_, events) = run(|_| format!("{AT_ONCE} -XX:-StudyHotCode"));
    assert_eq!(causes_of_compiles(&events), ["threshold"]);
}

#[test]
fn programs_agree_when_every_method_is_studied() {
    for name in ["Escapes", "InlinedThrows", "HoistedChecks"] {
        let program = Program::from_files(&[&format!("tests/programs/optimized/{name}.java")]);
        let flags = format!("{AT_ONCE} -XX:+ScavengeALot -XX:ScavengeALotInterval=5000");
        assert_eq!(program.run(&flags).success(), program.reference().success(), "{name}");
    }
}

#[test]
fn a_recursion_keeps_the_branches_of_all_its_levels() {
    let program = Program::from_files(&["tests/programs/studies/Levels.java"]);
    let output = program.run(&format!("{AT_ONCE} -XX:PrintIR=Levels::total -XX:PrintIRPhase=ssa")).success();
    assert_eq!(output.matches("== Levels::total: SSA").count(), 2, "{output}");
    assert!(!output.contains("unstable_context") && output.ends_with("\n83600\n"), "{output}");
}
