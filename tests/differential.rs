//! A quick batch of the differential fuzzer, on fixed seeds, and the programs with which it once found a fault.

mod support;

use lanner_fuzz::{Campaign, Mode, Program, Summary};

/// A program that found a fault is kept as source, since any edit of a template changes what its seed generates.
fn kept(seed: u64) -> Program {
    Program::read(&support::project_path("tests/programs/fuzzed"), seed).unwrap()
}

fn agree(programs: impl IntoIterator<Item = Program>, modes: &[Mode], flags: &str) -> Summary {
    let campaign = Campaign {
        lanner: support::LANNER.into(),
        batch: 20,
        modes: modes.into(),
        flags: flags.split_whitespace().map(String::from).collect(),
        most_failures: 1,
        shrinks: false,
        out: support::project_path("target/fuzz"),
    };
    let summary = campaign.run(programs).unwrap();
    assert!(summary.failures.is_empty(), "{summary:?}");
    assert!(summary.level_4_compiles + summary.loaded_methods > 4 * summary.programs, "{summary:?}");
    summary
}

#[test]
fn random_programs_agree_with_hotspot_in_every_mode() {
    agree((160..180).map(Program::generate), &Mode::ALL, "");
}

#[test]
fn random_programs_agree_with_hotspot_from_a_warm_or_stale_cache() {
    let summary = agree((180..188).map(Program::generate), &Mode::CACHED, "");
    assert!(summary.loaded_methods > 4 * summary.programs, "{summary:?}");
}

#[test]
fn random_programs_agree_with_hotspot_on_virtual_threads() {
    support::jdks::on_jdks(&[25], || _ = agree((188..200).map(Program::generate), &[Mode::Virtual], ""));
}

/// This program found the crash in LLVM's pass for implicit null checks. A test in `llvm-tier/src/lower/pipeline.rs`
/// has the IR that provokes it.
#[test]
fn an_implicit_null_check_asks_nothing_about_aliases() {
    let flags = "-XX:-VerifySSA -XX:+DeoptimizeALot -XX:+ScavengeALot -XX:+StressInlining -XX:StressSeed=979046543";
    agree([kept(410_690_939)], &[Mode::Level4], flags);
}

/// This program boxes a `byte` loop counter as an `Integer`. The generator's own tests check that it writes the cast
/// without which javac refuses that.
#[test]
fn a_narrow_counter_serves_as_an_int() {
    agree([kept(10_302)], &[Mode::Level4], "");
}
