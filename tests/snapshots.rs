//! What level 4 makes of small methods, as `-XX:PrintIR` shows it. The CPU is pinned, so they hold on any machine.

mod support;

use support::Program;

const FLAGS: &str = "-Xbatch -XX:-TieredCompilation -XX:-UseOnStackReplacement -XX:TargetCPU=x86-64-v3 \
    -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Main::test -XX:CompileCommand=dontinline,Main::opaque \
    -XX:PrintIR=Main::test";

/// The log of a program that runs `statement` with `i` from 0 to 39,999, and so compiles `Main.test`.
struct Log(String);

impl Log {
    fn of(members: &str, statement: &str) -> Log {
        let main =
            format!("public static void main(String[] args) {{ for (int i = 0; i < 40_000; i++) {{ {statement} }} }}");
        Log(Program::from_source("Main", &format!("public class Main {{ {members} {main} }}")).run(FLAGS).success())
    }

    /// The section with this heading, from each compile in turn.
    fn sections(&self, heading: &str) -> Vec<&str> {
        let sections = self.0.split("== Main::test: ").filter_map(|it| it.strip_prefix(heading)?.strip_prefix(" ==\n"));
        sections.collect()
    }

    fn last(&self, heading: &str) -> &str {
        self.sections(heading).last().unwrap_or_else(|| panic!("no '{heading}' in:\n{}", self.0))
    }

    fn ssa(&self) -> &str {
        self.last("SSA after the passes")
    }

    /// The compiled function alone.
    fn llvm(&self, stage: &str) -> &str {
        let module = self.last(&format!("LLVM IR {stage} optimization"));
        let function = &module[module.find("define graalcc").unwrap()..];
        &function[..function.find("\n}").unwrap() + 2]
    }
}

macro_rules! snapshot {
    ($name:literal, $text:expr) => {
        // The offsets of the thread's fields and LLVM's numbers for attributes and metadata say nothing of the method.
        let filters = vec![(r"(getelementptr i8, ptr %\d+, i64) \d+", "$1 OFFSET"), (r"( [#!])\d+", "${1}_")];
        insta::with_settings!(
            { snapshot_path => "../snapshots", prepend_module_to_snapshot => false, omit_expression => true, filters => filters },
            { insta::assert_snapshot!($name, $text) }
        );
    };
}

const SUM: &str = "static int[] cells = new int[2000];
    static int test(int[] a, int n) { int sum = 0; for (int i = 0; i < n; i++) sum += a[i]; return sum; }";

#[test]
fn a_counted_loop_vectorizes_and_still_polls() {
    let log = Log::of(SUM, "test(cells, 2000);");
    snapshot!("ssa_counted_loop_as_built", log.last("SSA after building"));
    snapshot!("ssa_counted_loop_in_strips", log.ssa());
    let blocks: Vec<&str> = log.llvm("after").split("\n\n").collect();
    let vector_loop = blocks.iter().find(|block| block.starts_with("vector.body")).expect("the loop is vectorized");
    assert!(vector_loop.contains("add <8 x i32>") && !vector_loop.contains("call"), "{vector_loop}");
    assert!(blocks.iter().any(|block| block.contains("gc.statepoint") && block.contains("@Poll")));
    snapshot!("llvm_vector_loop", vector_loop);
}

#[test]
fn a_short_loop_is_guarded_instead_of_polled() {
    snapshot!("ssa_short_loop", Log::of(SUM, "test(cells, 10);").ssa());
}

#[test]
fn a_failed_predicate_is_not_repeated() {
    let log = Log::of(SUM, "try { test(cells, i == 20_000 ? 2001 : 10); } catch (RuntimeException e) {}");
    assert!(log.sections("SSA after the passes")[0].contains("else predicate"));
    assert!(!log.ssa().contains("else predicate") && log.ssa().contains("in_bounds"), "{}", log.ssa());
}

#[test]
fn a_repeated_field_read_is_checked_and_loaded_once() {
    let log = Log::of("int x; static int test(Main p) { return p.x + p.x; }", "test(new Main());");
    snapshot!("ssa_field_read", log.ssa());
    snapshot!("llvm_guard", log.llvm("before"));
}

#[test]
fn a_pruned_branch_comes_back_once_it_is_taken() {
    let log = Log::of("static int test(int x) { return x < 20_000 ? x + 1 : x * 3; }", "test(i);");
    snapshot!("ssa_pruned_branch", log.sections("SSA after the passes").join("--- recompiled ---\n"));
}

#[test]
fn profiled_receivers_are_inlined_behind_class_tests() {
    let members = "interface Shape { int sides(); }
        static class Square implements Shape { public int sides() { return 4; } }
        static class Polygon implements Shape { int count; public int sides() { return count; } }
        static int test(Shape shape) { return shape.sides(); }";
    snapshot!("ssa_two_receivers", Log::of(members, "test(i % 4 == 0 ? new Square() : new Polygon());").ssa());
}

#[test]
fn the_only_implementation_is_inlined_without_a_guard() {
    let members = "static abstract class Shape { abstract int sides(); }
        static class Square extends Shape { int sides() { return 4; } }
        static int test(Shape shape) { return shape.sides(); }";
    snapshot!("ssa_one_implementation", Log::of(members, "test(new Square());").ssa());
}

#[test]
fn a_throw_unlocks_an_inlined_method_on_its_way_to_the_handler() {
    let members = "static final Error ERROR = new Error(); static final Main MAIN = new Main();
        synchronized int check(int x) { if (x == 0) throw ERROR; return x; }
        static int test(Main main, int x) { try { return main.check(x); } catch (Error e) { return -1; } }";
    snapshot!("ssa_throw_across_frames", Log::of(members, "test(MAIN, i & 3);").ssa());
}

#[test]
fn a_reference_is_relocated_across_a_call_before_its_card_is_marked() {
    let members = "Object next; static Object opaque() { return null; }
        static void test(Main main) { main.next = opaque(); }";
    snapshot!("llvm_statepoint", Log::of(members, "test(new Main());").llvm("after"));
}

#[test]
fn an_unknown_cpu_is_refused() {
    let outcome = Program::from_files(&["tests/programs/Hello.java"]).run("-XX:TargetCPU=z80");
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stderr.contains("Unknown TargetCPU 'z80'"), "{}", outcome.stderr);
}
