//! One snapshot for each program in `tests/programs/experiments`: the part of a log that shows its point.
//!
//! With `RUNS=20`, each program runs that often, and its whole output must repeat.

mod support;

use std::process::Command;

use support::{LANNER, Outcome, Program};

struct Experiment {
    name: &'static str,
    output: String,
}

/// `NAME` in the flags stands for the program's. Its `test` method is compiled by itself.
fn run(name: &'static str, flags: &str, arguments: &[&str]) -> Experiment {
    let program = Program::from_files(&[&format!("tests/programs/experiments/{name}.java")]);
    let common = "-Xbatch -XX:+StableJitOutput -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,NAME::test";
    let flags = format!("{common} {flags}").replace("NAME", name);
    let once = || Outcome::of(program.command(Command::new(LANNER), &flags).args(arguments)).success();
    let output = once();
    for _ in 1..std::env::var("RUNS").map_or(1, |runs| runs.parse().unwrap()) {
        assert_eq!(once(), output, "{name} is not stable");
    }
    Experiment { name, output }
}

impl Experiment {
    fn keep(self, mut is_kept: impl FnMut(&str) -> bool) -> Self {
        let output = self.output.lines().filter(|line| is_kept(line)).map(|line| format!("{line}\n")).collect();
        Experiment { output, ..self }
    }

    fn lines_with(self, words: &[&str]) -> Self {
        self.keep(|line| words.iter().any(|word| line.contains(word)))
    }

    /// The title of each story of `ExplainJit`, and the sections whose heading has one of these endings.
    fn sections(self, endings: &[&str]) -> Self {
        let mut is_inside = false;
        self.keep(|line| {
            if !line.starts_with(' ') {
                is_inside = endings.iter().any(|ending| line.ends_with(ending));
            }
            is_inside || line.starts_with("== ")
        })
    }

    fn history(self) -> Self {
        self.sections(&["What happened:"])
    }

    fn from(self, first: &str) -> Self {
        let mut has_started = false;
        self.keep(|line| {
            has_started |= line.contains(first);
            has_started
        })
    }

    fn assert_snapshot(self) {
        assert!(!self.output.is_empty());
        insta::with_settings!({ snapshot_path => "../snapshots", omit_expression => true }, {
            insta::assert_snapshot!(self.name, self.output);
        });
    }
}

const EXPLAIN: &str = "-XX:ExplainJit=NAME::test";
/// One compile of each method, and so one set of remarks.
const REMARKS: &str = "-XX:-TieredCompilation -XX:-UseOnStackReplacement -Xlog:jit+remarks=debug::none";

#[test]
fn calls_and_back_edges_make_a_method_hot() {
    run("HotCall", "-XX:ExplainJit=NAME::*t* -XX:CompileCommand=dontinline,NAME::withLoop", &[])
        .history()
        .assert_snapshot();
}

#[test]
fn a_loop_is_replaced_twice_and_traps_at_its_exit() {
    run("HotLoop", EXPLAIN, &[]).history().assert_snapshot();
}

#[test]
fn a_chain_of_library_calls_is_inlined_down_to_an_intrinsic() {
    run("RandomSum", "-XX:-TieredCompilation -XX:+PrintInlining -XX:PrintOnly=NAME::test", &["50000"])
        .lines_with(&["@"])
        .assert_snapshot();
}

#[test]
fn trivial_methods_end_at_level_1() {
    run("TrivialGetter", "-XX:+PrintCompilation", &[])
        .keep(|line| line.contains("::") && !line.contains("main"))
        .assert_snapshot();
}

#[test]
fn a_pruned_branch_comes_back_after_one_trap() {
    run("UnstableBranch", EXPLAIN, &[]).history().assert_snapshot();
}

#[test]
fn each_receiver_is_inlined_once_it_has_been_seen() {
    let flags = "-XX:+PrintCompilation -XX:+PrintInlining -XX:PrintOnly=NAME::test";
    run("SecondReceiver", flags, &[]).lines_with(&["b  4", "inline", "virtual"]).assert_snapshot();
}

#[test]
fn loading_a_subclass_deoptimizes_a_live_frame() {
    run("LateSubclass", EXPLAIN, &[]).sections(&["What happened:", "102"]).assert_snapshot();
}

#[test]
fn the_code_for_a_pair_that_never_escapes() {
    let flags = "-XX:-TieredCompilation -XX:-UseOnStackReplacement -XX:PrintIR=NAME::test";
    let mut has_ended = false;
    let before_llvm = |line: &str| {
        has_ended |= line.contains("LLVM IR");
        !has_ended
    };
    run("PairLoop", flags, &["0"]).from("SSA after the passes").keep(before_llvm).assert_snapshot();
}

/// The methods that were compiled, with what they allocate and lock.
fn allocations(name: &'static str, method: &str, arguments: &[&str]) -> Experiment {
    let flags = format!("{REMARKS} -XX:+PrintCompilation -XX:+TraceDeoptimization -XX:PrintOnly=NAME::{method}");
    run(name, &flags, arguments).lines_with(&[" bytes)", "allocat", " lock", "Deoptimizing", "\t"])
}

#[test]
fn the_allocations_of_two_merged_pairs() {
    allocations("MergedAllocation", "test", &["0"]).assert_snapshot();
}

#[test]
fn the_allocation_of_a_pair_that_rarely_escapes() {
    allocations("RareEscape", "test", &["1"]).assert_snapshot();
}

#[test]
fn the_objects_and_frames_at_a_trap_three_methods_deep() {
    allocations("Rematerialize", "test", &[]).assert_snapshot();
}

#[test]
fn the_locks_on_an_object_that_no_other_thread_sees() {
    allocations("LockElision", "test", &[]).assert_snapshot();
}

#[test]
fn range_checks_leave_their_loops_and_trap_before_them() {
    let flags = format!("{REMARKS} -Xlog:deoptimization::none -XX:CompileCommand=dontinline,NAME::*");
    run("RangeChecks", &flags, &[]).lines_with(&["in bounds", "Deoptimizing", "out of bounds"]).assert_snapshot();
}

#[test]
fn a_null_check_becomes_a_branch_once_null_repeats() {
    run("ImplicitNull", EXPLAIN, &[]).sections(&["What happened:", "there remain:"]).assert_snapshot();
}

#[test]
fn long_loops_keep_polling() {
    let flags = "-XX:PrintOnly=NAME::*Loop -XX:CompileCommand=dontinline,NAME::*Loop -Xlog:jit+remarks=debug::none";
    run("LongCountedLoop", flags, &[]).lines_with(&[" poll"]).assert_snapshot();
}

#[test]
fn a_cold_class_is_initialized_only_after_a_trap() {
    let flags = "-Xlog:class+init,deoptimization::tags -XX:PrintOnly=NAME::test";
    run("ClassInit", flags, &[]).from("hot code that has not").assert_snapshot();
}

#[test]
fn a_full_code_cache_stops_the_compilers_and_not_the_program() {
    let flags = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=3m -XX:-UseCodeCacheFlushing";
    run("CodeCachePressure", flags, &["4000"]).assert_snapshot();
}

#[test]
fn a_second_receiver_fails_a_check_that_has_left_its_loop() {
    run("JfrDeopt", EXPLAIN, &[]).history().assert_snapshot();
}
