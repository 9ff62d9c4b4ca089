//! A quick batch of the differential fuzzer, on fixed seeds.

mod support;

use lanner_fuzz::{Campaign, Mode};

#[test]
fn random_programs_agree_with_hotspot_in_every_mode() {
    let campaign = Campaign {
        lanner: support::LANNER.into(),
        seeds: 160..180,
        batch: 20,
        modes: Mode::ALL.into(),
        flags: Vec::new(),
        most_failures: 1,
        shrinks: false,
        out: support::project_path("target/fuzz"),
    };
    let summary = campaign.run().unwrap();
    assert!(summary.failures.is_empty(), "{summary:?}");
    assert!(summary.level_4_compiles > 4 * summary.programs, "{summary:?}");
}
