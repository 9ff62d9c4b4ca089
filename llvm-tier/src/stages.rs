//! What surrounds each pass: the choice to skip it, its view, and the verifier.

use lanner_flags::Flags;
use lanner_vm::compiler::{Bailout, Query};

use crate::ssa::{self, Graph};
use crate::views;

/// What `SkipPasses` may name. The code is right without any of them.
const OPTIONAL: &[&str] = &["numbering", "escape", "hoisting", "range-checks", "polls", "speculation", "llvm"];

fn skipped(flags: &Flags) -> impl Iterator<Item = &str> {
    flags.stress.skip_passes.iter().flat_map(|list| list.split(','))
}

pub fn check_names(flags: &Flags) -> Result<(), String> {
    match skipped(flags).find(|name| !OPTIONAL.contains(name)) {
        Some(name) => Err(format!("SkipPasses: '{name}' is none of {}", OPTIONAL.join(", "))),
        None => Ok(()),
    }
}

pub fn runs(query: &Query, pass: &str) -> bool {
    assert!(OPTIONAL.contains(&pass), "{pass} is not listed as optional");
    !skipped(query.flags()).any(|name| name == pass)
}

/// A fault is a panic, which ends this compile only.
pub fn after_pass(query: &Query, pass: &str, graph: &Graph) {
    views::show_pass(query, pass, graph);
    if query.flags().stress.verify_ssa {
        verify(query.flags(), pass, graph).unwrap_or_else(|Bailout(fault)| panic!("{fault}"));
    }
}

pub fn verify(flags: &Flags, stage: &str, graph: &Graph) -> Result<(), Bailout> {
    let verdict = if flags.stress.verify_ssa { ssa::verify_with_states(graph) } else { ssa::verify(graph) };
    verdict.map_err(|fault| Bailout(format!("the SSA is invalid after {stage}: {fault}")))
}
