//! The collector keeps what is live, whatever runs beside it, and keeps to its limits.

mod support;

use std::process::Command;

use support::native::NativeProgram;
use support::{LANNER, Outcome, Program, jdk_tool};

const STRESS: &str = "-XX:+StressConcurrentMark -XX:+VerifyAfterGC";

fn program(name: &str) -> Program {
    Program::from_files(&[&format!("tests/programs/heap/{name}.java")])
}

fn on_hotspot(program: &Program, flags: &str) -> String {
    Outcome::of(&mut program.command(jdk_tool("java"), flags)).success()
}

/// What a run prints, and its log of the collector.
fn logged(program: &Program, flags: &str) -> (String, String) {
    let outcome = program.run(&format!("{flags} -Xlog:gc*:stderr"));
    let log = outcome.stderr.clone();
    (outcome.success(), log)
}

#[test]
fn markings_under_stress_lose_nothing_at_either_width() {
    let (program, size) = (program("Shuffle"), "-Dcells=3000 -Dsteps=4000000");
    let expected = on_hotspot(&program, size);
    for mode in ["-XX:ParallelGCThreads=4 -XX:ConcGCThreads=2", "-XX:-UseCompressedOops", "-XX:TieredStopAtLevel=1"] {
        let (output, log) = logged(&program, &format!("{size} {STRESS} {mode}"));
        assert!(output == expected && log.contains("Concurrent Mark Cycle"), "[{mode}] {output}");
    }
}

#[test]
fn the_old_generation_is_reclaimed_without_compaction() {
    let (program, size) = (program("Shuffle"), "-Dsteps=8000000");
    let (output, log) = logged(&program, &format!("{size} -Xmx256m -Xmn4m -XX:ParallelGCThreads=3"));
    assert_eq!(output, on_hotspot(&program, size));
    assert!(log.matches("Concurrent Mark Cycle").count() >= 3 && !log.contains("Pause Full"), "{log}");
    for part in ["workers of 3", "Copy Young Objects: ", "Old Gen: ", "Pause Remark", " heap total "] {
        assert!(log.contains(part), "{part}");
    }
}

#[test]
fn a_heap_that_is_all_holes_is_compacted_for_a_large_array() {
    let program = program("Fragments");
    let (output, log) = logged(&program, "-XX:+VerifyAfterGC");
    assert!(output == on_hotspot(&program, "") && log.contains("Pause Full (Allocation Failure)"), "{log}");
}

#[test]
fn a_critical_section_pins_its_array_and_stops_nobody() {
    let native = NativeProgram::build("Pinning", "pinning.c");
    for mode in ["-XX:+VerifyAfterGC", STRESS, "-Xmn1m -XX:+ScavengeALot -XX:+VerifyAfterGC -XX:-UseCompressedOops"] {
        let output = Outcome::of(&mut native.command(Command::new(LANNER), mode)).success();
        assert_eq!(output, "true true true true true true false\n", "[{mode}]");
    }
}

#[test]
fn a_soft_reference_goes_when_it_has_not_been_used_for_long_enough() {
    let program = program("SoftAges");
    assert_eq!(program.run("-XX:SoftRefLRUPolicyMSPerMB=100000").success(), "true true\n");
    assert_eq!(program.run("-XX:SoftRefLRUPolicyMSPerMB=1").success(), "true false\n");
}

#[test]
fn listeners_hear_of_collections_and_thresholds() {
    let program = program("Watchers");
    let expected = "true true 1\ntrue true 1\ntrue true\nend of major GC true true\n3 3 3\nfalse 0\n";
    assert_eq!(program.run("").success(), expected);
}

#[test]
fn the_layout_follows_the_flags_as_on_hotspot() {
    let program = program("Layout");
    for flags in ["", "-XX:-RestrictContended", "-XX:-EnableContended -XX:-UseCompressedOops", "-Xmx26g", "-Xmx40g"] {
        assert_eq!(program.run(flags).success(), on_hotspot(&program, &format!("-Xshare:off {flags}")), "[{flags}]");
    }
}

#[test]
fn the_process_keeps_to_the_limit_and_shrinks_when_asked_or_idle() {
    let program = program("Footprint");
    for flags in ["-XX:IdleCollectionMillis=0", "-Didles=true -XX:IdleCollectionMillis=200"] {
        // As under `ulimit -d`, where it matters what is writable.
        let output = program.run(&format!("-XX:TieredStopAtLevel=1 -Xshare:off {flags}")).success();
        let [writable, growth, rest] =
            output.split_whitespace().map(|it| it.parse().unwrap()).collect::<Vec<u32>>()[..]
        else {
            panic!("{output}")
        };
        assert!(writable < 300 && (260..440).contains(&growth) && rest <= 100, "[{flags}] {output}");
    }
}

#[test]
fn memory_that_the_system_refuses_is_an_error_that_can_be_caught() {
    let source = "public class Greedy { public static void main(String[] a) {
        java.util.List<byte[]> all = new java.util.ArrayList<>();
        try { while (true) all.add(new byte[100_000]); }
        catch (OutOfMemoryError e) { int count = all.size(); all = null; System.out.println(count > 1000); } } }";
    let mut limited = Command::new("prlimit");
    limited.args(["--data=600000000", LANNER]);
    let outcome = Outcome::of(&mut Program::from_source("Greedy", source).command(limited, "-Xint -Xmx4g"));
    assert_eq!(outcome.success(), "true\n");
}
