//! The code cache's segments, and what happens as it fills.

mod support;

use std::process::Command;
use std::sync::LazyLock;

use support::{LANNER, Outcome, Program};

static PRESSURE: LazyLock<Program> =
    LazyLock::new(|| Program::from_files(&["tests/programs/experiments/CodeCachePressure.java"]));

/// HotSpot's, for 3000 copies.
const CHECKSUMS: [&str; 4] =
    ["-2514641976091770262", "-6088612450905259640", "96062814857394212", "182581892282676629"];
const SMALLEST: &str = "-XX:InitialCodeCacheSize=64k -XX:ReservedCodeCacheSize=400k";

fn run(flags: &str, copies: u32) -> Outcome {
    let flags = format!("-XX:+PrintCompilation -XX:+PrintCodeCache {flags}");
    let outcome = Outcome::of(PRESSURE.command(Command::new(LANNER), &flags).arg(copies.to_string()));
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    outcome
}

fn checksums(output: &str) -> Vec<&str> {
    output.lines().filter(|line| line.parse::<i64>().is_ok()).collect()
}

fn count(output: &str, text: &str) -> usize {
    output.matches(text).count()
}

/// The number after `name=`, in the last summary's line that starts with `line`.
fn figure(output: &str, line: &str, name: &str) -> usize {
    let line = output.lines().rfind(|it| it.trim_start().starts_with(line)).unwrap();
    let value = line.split_once(&format!(" {name}=")).unwrap().1;
    value.split(|it: char| !it.is_ascii_digit()).next().unwrap().parse().unwrap()
}

fn payload_compiles(output: &str) -> usize {
    output.lines().filter(|line| line.ends_with("Payload::applyAsInt (104 bytes)")).count()
}

#[test]
fn with_flushing_cold_code_makes_room() {
    let output = run("-Xbatch -XX:ReservedCodeCacheSize=3m", 3000).stdout;
    assert_eq!(checksums(&output), CHECKSUMS);
    assert!(count(&output, "Payload::applyAsInt (104 bytes)   made zombie") > 3000);
    // Far more has been compiled than the cache holds at once.
    assert!(payload_compiles(&output) > 4 * figure(&output, "total_blobs", "nmethods"));
    assert!(output.contains(" compilation: enabled\n"));
}

#[test]
fn without_flushing_there_is_exactly_one_warning() {
    let Outcome { stdout, stderr, .. } = run("-XX:ReservedCodeCacheSize=3m -XX:-UseCodeCacheFlushing", 3000);
    assert_eq!(checksums(&stdout), CHECKSUMS);
    for (text, start) in [(&stdout, "[warning][codecache] "), (&stderr, "VM warning: ")] {
        assert_eq!(count(text, &format!("{start}CodeCache is full. Compiler has been disabled.\n")), 1);
        assert_eq!(
            count(text, &format!("{start}Try increasing the code cache size using -XX:ReservedCodeCacheSize=\n")),
            1
        );
    }
    assert!(stdout.contains("COMPILE SKIPPED: code cache is full"));
    assert!(stdout.contains(" compilation: disabled (not enough contiguous free space left)\n"));
}

#[test]
fn replaced_code_is_freed_unless_that_is_turned_off() {
    let flags = format!("-Xbatch -XX:-UseCodeCacheFlushing {}", SMALLEST.replace("400k", "800k"));
    assert!(count(&run(&flags, 100).stdout, "made zombie") > 0);
    let output = run(&format!("{flags} -XX:-MethodFlushing"), 100).stdout;
    assert!(count(&output, "made not entrant") > 0 && count(&output, "made zombie") == 0);
}

#[test]
fn each_level_has_its_segment_and_a_full_one_spills() {
    let used =
        |output: &str| ["non-profiled", "profiled"].map(|it| figure(output, &format!("CodeHeap '{it} n"), "used"));
    let [other, profiled] = used(&run("-Xbatch -XX:+SegmentedCodeCache -XX:TieredStopAtLevel=1", 100).stdout);
    assert!(other > 100 && profiled == 0);
    let output = run("-Xbatch", 400).stdout;
    let [other, profiled] = used(&output);
    assert!(profiled > 800 && other < 400, "{other} {profiled}");
    assert_eq!(figure(&output, "CodeHeap 'non-nmethods'", "size"), 400);

    let output = run("-Xbatch -XX:ProfiledCodeHeapSize=200k -XX:NonNMethodCodeHeapSize=1m", 400).stdout;
    assert_eq!(figure(&output, "CodeHeap 'profiled", "size"), 200);
    assert_eq!(figure(&output, "CodeHeap 'non-nmethods'", "size"), 1024);
    assert!(used(&output)[0] > 600 && !output.contains("is full"));
}

#[test]
fn a_full_segmented_cache_names_the_segment() {
    let sizes = "-XX:NonNMethodCodeHeapSize=400k -XX:ProfiledCodeHeapSize=200k -XX:NonProfiledCodeHeapSize=200k";
    let outcome = run(&format!("-Xbatch -XX:-UseCodeCacheFlushing -XX:InitialCodeCacheSize=64k {sizes}"), 300);
    assert_eq!(count(&outcome.stderr, "CodeHeap 'profiled nmethods' is full. Compiler has been disabled."), 1);
    assert_eq!(count(&outcome.stderr, "Try increasing the code heap size using -XX:ProfiledCodeHeapSize="), 1);
}

#[test]
fn the_memory_pools_show_the_segments_and_what_is_committed() {
    let source = r#"class Pools { public static void main(String[] a) {
        for (var pool : java.lang.management.ManagementFactory.getMemoryPoolMXBeans())
            if (pool.getMemoryManagerNames()[0].equals("CodeCacheManager"))
                System.out.println(pool.getName() + " " + pool.getUsage().getCommitted() / 1024 + " " + pool.getUsage().getMax() / 1024);
    } }"#;
    let program = Program::from_source("Pools", source);
    assert_eq!(program.run("-Xint").success(), "CodeCache 2496 49152\n");
    assert_eq!(
        program.run("-Xint -XX:InitialCodeCacheSize=8m -XX:ReservedCodeCacheSize=2g").success(),
        "CodeCache 8192 1048576\n"
    );
    let output = program.run("-XX:NonProfiledCodeHeapSize=100m").success();
    for pool in ["'non-profiled nmethods' 2496 102400", "'profiled nmethods' 2496 142960", "'non-nmethods' 400 400"] {
        assert!(output.contains(&format!("CodeHeap {pool}\n")), "{output}");
    }
}

/// Sweeps come while frames deoptimize, unwind and are collected.
#[test]
fn programs_are_exact_in_the_smallest_cache() {
    for name in ["core/Dispatch", "core/ExceptionFlow", "platform/Handles", "platform/Threads"] {
        let program = Program::from_files(&[&format!("tests/programs/{name}.java")]);
        let flags = format!("{SMALLEST} -XX:CompileThresholdScaling=0.1");
        let is_summary =
            |line: &&str| line.starts_with(' ') || line.contains("[codecache]") || line.starts_with("CodeCache: ");
        let own = |output: String| output.lines().filter(|line| !is_summary(line)).collect::<Vec<_>>().join("\n");
        assert_eq!(own(program.run(&flags).success()), own(program.reference().success()), "{name}");
    }
}
