//! Holds the order of the layers in each crate that has them. A layer is a top-level module, and may name only the
//! layers before it. The crate's root comes last. No rule has exceptions, and test code obeys them too.
//!
//! The sources are parsed, not compiled, so these tests need none of the crates that they check.

mod definitions;
mod outline;
mod rules;
mod samples;

use std::path::Path;

use outline::Outline;
use rules::Offence;

struct Layered {
    folder: &'static str,
    order: &'static [&'static str],
    /// The last layers, which put the others together. They may touch anything, so their headers forbid nothing.
    top: &'static [&'static str],
}

const VM: Layered = Layered {
    folder: "vm/src",
    order: &[
        "base", "model", "object", "code", "event", "thread", "heap", "runtime", "tiering", "observe", "natives",
        "execute", "boot", "compiler", "samples", "rooting",
    ],
    top: &["boot", "compiler", "samples", "rooting"],
};

const LLVM_TIER: Layered = Layered {
    folder: "llvm-tier/src",
    order: &["ssa", "views", "stages", "parse", "opt", "ir", "ir_text", "lower", "link", "check", "survey"],
    top: &[],
};

const BENCH: Layered = Layered { folder: "bench/src", order: &["request", "results", "measure", "report"], top: &[] };

const MOST_VM_FILES_WITH_UNSAFE: usize = 68;

fn read(folder: &str) -> Vec<Outline> {
    Outline::of_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
}

#[track_caller]
fn assert_none(folder: &str, offences: Vec<Offence>) {
    let lines: String = offences.iter().map(|offence| format!("{folder}/{offence}\n")).collect();
    assert!(offences.is_empty(), "{} offences:\n{lines}", offences.len());
}

macro_rules! layer_tests {
    ($name:ident, $layered:ident) => {
        mod $name {
            use super::*;

            #[test]
            fn no_path_leads_to_a_later_layer() {
                assert_none($layered.folder, rules::upward_paths(&read($layered.folder), $layered.order));
            }

            #[test]
            fn no_layer_adds_methods_to_a_type_of_another() {
                assert_none($layered.folder, rules::foreign_impls(&read($layered.folder), $layered.order));
            }

            #[test]
            fn every_file_is_in_a_layer() {
                assert_none($layered.folder, rules::stray_files(&read($layered.folder), $layered.order));
            }

            #[test]
            fn every_layer_says_what_it_must_not_do() {
                assert_none($layered.folder, rules::poor_headers(&read($layered.folder), $layered.order, $layered.top));
            }
        }
    };
}

layer_tests!(vm, VM);
layer_tests!(llvm_tier, LLVM_TIER);
layer_tests!(bench, BENCH);

#[test]
fn the_quick_tier_sees_the_vm_only_through_its_facade() {
    assert_none("quick-tier/src", rules::paths_around_facade(&read("quick-tier/src")));
}

#[test]
fn the_llvm_tier_sees_the_vm_only_through_its_facade() {
    assert_none(LLVM_TIER.folder, rules::paths_around_facade(&read(LLVM_TIER.folder)));
}

#[test]
fn few_files_of_the_vm_are_unsafe() {
    assert_none(VM.folder, rules::widespread_unsafe(&read(VM.folder), MOST_VM_FILES_WITH_UNSAFE));
}
