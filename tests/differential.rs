//! A quick batch of the differential fuzzer, on fixed seeds.

mod support;

use std::ops::Range;

use lanner_fuzz::{Campaign, Mode, Summary};

fn agree(seeds: Range<u64>, modes: &[Mode], flags: &str) -> Summary {
    let campaign = Campaign {
        lanner: support::LANNER.into(),
        seeds,
        batch: 20,
        modes: modes.into(),
        flags: flags.split_whitespace().map(String::from).collect(),
        most_failures: 1,
        shrinks: false,
        out: support::project_path("target/fuzz"),
    };
    let summary = campaign.run().unwrap();
    assert!(summary.failures.is_empty(), "{summary:?}");
    assert!(summary.level_4_compiles + summary.loaded_methods > 4 * summary.programs, "{summary:?}");
    summary
}

#[test]
fn random_programs_agree_with_hotspot_in_every_mode() {
    agree(160..180, &Mode::ALL, "");
}

#[test]
fn random_programs_agree_with_hotspot_from_a_warm_or_stale_cache() {
    let summary = agree(180..188, &Mode::CACHED, "");
    assert!(summary.loaded_methods > 4 * summary.programs, "{summary:?}");
}

/// This program crashes LLVM's pass for implicit null checks, if that may look past the first instruction.
#[test]
fn an_implicit_null_check_asks_nothing_about_aliases() {
    let flags = "-XX:-VerifySSA -XX:+DeoptimizeALot -XX:+ScavengeALot -XX:+StressInlining -XX:StressSeed=979046543";
    agree(410_690_939..410_690_940, &[Mode::Level4], flags);
}

/// This program boxes a loop counter that is narrower than `int`, which javac refuses without a cast.
#[test]
fn a_narrow_counter_serves_as_an_int() {
    agree(10_302..10_303, &[Mode::Level4], "");
}
