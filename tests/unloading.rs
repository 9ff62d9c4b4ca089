//! Dead classes give their memory back.

mod support;

use support::Program;

#[test]
fn dropping_classes_holds_memory_level() {
    let output = Program::from_files(&["tests/programs/ClassChurn.java"]).run("-Xbatch").success();
    let peaks: Vec<u32> = output.lines().map(|line| line.parse().unwrap()).collect();
    assert!(peaks.len() == 5 && peaks[4] < peaks[1] + peaks[1] / 10, "{peaks:?}");
}

#[test]
fn keeping_too_many_is_a_recoverable_error() {
    let program = Program::from_files(&["tests/programs/ClassChurn.java"]);
    assert_eq!(program.run("-XX:MaxMetaspaceSize=20m -Dkeep=true").success(), "Metaspace\n");
}

#[test]
fn metadata_is_reused_in_other_sizes_and_its_end_is_an_error() {
    let output = Program::from_files(&["tests/programs/MetadataPhases.java"]).run("-Xmx1g").success();
    let expected = [
        "small classes: done",
        "large classes: done",
        "loaders: Metaspace",
        "first calls: Metaspace",
        "first calls with room: done",
        "failed definitions: done",
    ];
    assert_eq!(output.lines().collect::<Vec<_>>(), expected);
}
