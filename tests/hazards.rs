//! One test for each place where LLVM's rules differ from Java's, as `docs/llvm-tier.md` lists them.

mod support;

use support::{Outcome, Program, jdk_tool};

const COLLECTING: &str = "-XX:+ScavengeALot -XX:+VerifyAfterGC";

/// `method` is where the hazard lies. It must get to level 4 by itself.
fn holds(hazard: &str, method: &str, flags: &str) {
    let (program, choice) =
        (Program::from_files(&["tests/programs/optimized/Hazards.java"]), format!("-Dhazard={hazard}"));
    let expected = Outcome::of(&mut program.command(jdk_tool("java"), &format!("-Xint -Xmn4m {choice}"))).success();
    let alone = format!("-XX:CompileCommand=dontinline,Hazards::{method}");
    let log = program.run(&format!("-Xbatch -XX:+PrintCompilation {alone} {flags} {choice}")).success();
    assert!(log.contains(&format!("\n{expected}")), "expected {expected}{log}");
    assert!(log.contains(&format!(" 4       Hazards::{method} ")) && !log.contains("COMPILE SKIPPED"), "{log}");
}

#[test]
fn no_operation_is_poison_and_no_loop_must_progress() {
    holds("poison", "undefinedElsewhere", "");
}

#[test]
fn library_functions_give_the_same_at_every_level() {
    holds("foldedCalls", "functionsOf", "");
}

#[test]
fn a_racy_load_has_one_value_and_an_opaque_one_is_repeated() {
    holds("racyLoads", "readOnce", "");
}

#[test]
fn a_racing_thread_sees_headers_and_final_fields() {
    holds("publication", "publish", "");
}

#[test]
fn no_reference_is_loaded_above_its_class_check() {
    holds("hoistedReference", "countTargets", COLLECTING);
}

#[test]
fn memory_is_right_across_polls_and_allocations() {
    holds("memoryAcrossSafepoints", "acrossAllocations", COLLECTING);
}

#[test]
fn a_store_marks_its_card_once_the_object_may_have_aged() {
    holds("cardMarks", "storeAfterAging", COLLECTING);
}

#[test]
fn unsafe_accesses_alias_everything_and_copied_references_mark_cards() {
    holds("aliases", "throughUnsafe", COLLECTING);
}

#[test]
fn fenced_and_locked_objects_stay_alive_and_referents_do_not() {
    holds("liveness", "keptByFence", "");
}
