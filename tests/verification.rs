//! Damaged class files, against HotSpot's verdict on each.

mod support;

use std::process::Command;

use support::{LANNER, Outcome, Program, jdk_tool};

const SEEDS: usize = 3000;

#[test]
fn damaged_classes_link_exactly_when_hotspot_links_them() {
    let program = Program::from_files(&["tests/verification/Mutations.java"]);
    let verdicts = |vm| Outcome::of(program.command(vm, "").args(["0", &SEEDS.to_string()])).success();
    let (ours, theirs) = (verdicts(Command::new(LANNER)), verdicts(jdk_tool("java")));
    assert_eq!((ours.lines().count(), theirs.lines().count()), (SEEDS, SEEDS));

    let links = |verdict: &str| verdict.split_once(' ').is_some_and(|(_seed, outcome)| outcome == "links");
    let disagreements = ours.lines().zip(theirs.lines()).filter(|(ours, theirs)| links(ours) != links(theirs));
    let (too_lenient, too_strict): (Vec<_>, Vec<_>) = disagreements.partition(|(ours, _)| links(ours));
    assert!(too_lenient.is_empty(), "{too_lenient:#?}");
    assert!(too_strict.is_empty(), "{too_strict:#?}");
    let valid = theirs.lines().filter(|verdict| links(verdict)).count();
    assert!(valid > SEEDS / 10 && SEEDS - valid > SEEDS / 10, "the damage leaves {valid} classes valid");
}
