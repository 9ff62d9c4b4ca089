//! One test for each place where LLVM's rules differ from Java's, as `docs/llvm-promises.md` lists them.

mod support;

use std::collections::BTreeSet;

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

/// LLVM's instructions, types and punctuation, which promise nothing.
const PLAIN_WORDS: &str = "add alloca and ashr atomicrmw attributes bitcast br call cmpxchg declare define double eq \
    extractvalue fadd false fcmp fdiv float fmul fneg fpext fptrunc frem fsub getelementptr global i1 i8 i16 i32 i64 \
    i128 icmp inttoptr label load lshr metadata mul ne null oeq oge ogt ole olt one or phi ptr ptrtoint ret select sext \
    sge sgt shl sitofp sle slt store sub switch to true trunc ueq uge ugt ule ult une unreachable void x xchg xor zext \
    immarg";

/// The keywords, attributes and kinds of metadata in a module, but for those that LLVM gives its own intrinsics.
fn promises_in(module: &str) -> Vec<&str> {
    let is_intrinsic = |line: &&str| line.starts_with("declare") && line.contains("@llvm.");
    let theirs: Vec<_> = module.lines().filter(is_intrinsic).filter_map(|line| line.rsplit(' ').next()).collect();
    let is_ours = |line: &&str| {
        let is_aside = [";", "!", "target", "source_filename"].iter().any(|start| line.starts_with(start));
        let is_their_group = theirs.iter().any(|group| line.starts_with(&format!("attributes {group} ")));
        !(is_intrinsic(line) || is_aside || is_their_group)
    };
    let mut words = Vec::new();
    for line in module.lines().filter(is_ours) {
        let mut before = "";
        for (index, piece) in line.split('"').enumerate() {
            match index % 2 {
                0 => words.extend(piece.split(';').take(1).flat_map(|it| it.split(|c| " ,()[]{}<>=!".contains(c)))),
                _ if before.ends_with(['@', '=']) => {}
                _ => words.push(piece),
            }
            before = piece;
        }
    }
    words.retain(|word| word.starts_with(char::is_lowercase) && !word.ends_with(':'));
    words
}

#[test]
fn the_manual_gives_a_reason_for_every_promise() {
    let manual = std::fs::read_to_string(support::project_path("docs/llvm-promises.md")).unwrap();
    let quoted = manual.split('`').skip(1).step_by(2).flat_map(|code| code.split(|c| " ,()=\"".contains(c)));
    let known: Vec<&str> = quoted.chain(PLAIN_WORDS.split_whitespace()).collect();
    let mut seen = BTreeSet::new();
    for name in ["optimized/IntrinsicEdges", "optimized/Escapes", "exact/StaticPlaces"] {
        let program = Program::from_files(&[&format!("tests/programs/{name}.java")]);
        let log = program.run("-Xbatch -XX:-TieredCompilation -XX:PrintIR=*::*").success();
        let modules = log.split("\n== ").filter_map(|section| section.split_once("LLVM IR before optimization ==\n"));
        seen.extend(modules.flat_map(|module| promises_in(module.1)).map(String::from));
    }
    assert!(["unordered", "tbaa", "gc-leaf-function"].iter().all(|&word| seen.contains(word)), "{seen:?}");
    seen.retain(|word| !known.contains(&word.as_str()));
    assert!(seen.is_empty(), "{seen:?}");
}
