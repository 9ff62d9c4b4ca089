//! What level 4 makes of small methods, as `-XX:PrintIR` shows it. The CPU is pinned, so they hold on any machine.

mod support;

use support::Program;
use support::ir::Log;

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
    let statement = "try { test(cells, i == 10_000 || i == 20_000 ? 2001 : 10); } catch (RuntimeException e) {}";
    let log = Log::of(SUM, statement);
    // A short loop gets a rough test first, and then the exact one.
    let graphs = log.sections("SSA after the passes");
    assert!(graphs.len() == 3 && graphs[..2].iter().all(|graph| graph.contains("else predicate")), "{graphs:#?}");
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

/// A pass's snapshot: a method to which it applies, then one to which it must not.
fn pair(members: &str, [applies, must_not]: [&str; 2], call: &str) -> String {
    let ssa = |test: &str| format!("{test}\n{}", Log::of(&format!("{members} {test}"), call).ssa());
    format!("{}--- but not ---\n{}", ssa(applies), ssa(must_not))
}

const FIELDS: &str =
    "int x, y; static Main kept = new Main(); static int[] cells = new int[64]; static void opaque() {}";

#[test]
fn a_stored_value_is_reused_unless_it_may_have_been_overwritten() {
    let tests = [
        "static int test(Main a, Main b) { a.x = 1; b.y = 2; return a.x; }",
        "static int test(Main a, Main b) { a.x = 1; b.x = 2; return a.x; }",
    ];
    snapshot!("pass_known_contents", pair(FIELDS, tests, "test(kept, kept);"));
}

#[test]
fn an_object_is_allocated_only_on_the_path_where_it_escapes() {
    let tests = [
        "static int test(int i) { Main m = new Main(); m.x = i; if (i % 8 == 0) kept = m; return i; }",
        "static int test(int i) { Main m = new Main(); kept = m; m.x = i; opaque(); return m.x; }",
    ];
    snapshot!("pass_escape", pair(FIELDS, tests, "test(i);"));
}

#[test]
fn a_lock_is_kept_unless_a_call_comes_between() {
    let tests = [
        "static void test(Main m) { synchronized (m) { m.x++; } synchronized (m) { m.y++; } }",
        "static void test(Main m) { synchronized (m) { m.x++; } opaque(); synchronized (m) { m.y++; } }",
    ];
    snapshot!("pass_coarsen", pair(FIELDS, tests, "test(kept);"));
}

#[test]
fn a_load_leaves_its_loop_unless_the_loop_stores_there() {
    let tests = [
        "static void test(Main a, Main b, int n) { for (int i = 0; i < n; i++) b.y ^= a.x + i; }",
        "static void test(Main a, Main b, int n) { for (int i = 0; i < n; i++) b.x ^= a.x + i; }",
    ];
    snapshot!("pass_hoist", pair(FIELDS, tests, "test(kept, kept, 20);"));
}

#[test]
fn only_an_index_that_is_linear_in_the_counter_loses_its_check() {
    let tests = [
        "static void test(int[] a, long n) { for (long i = 0; i < n; i++) a[(int) (3 * i + 1)] = 1; }",
        "static void test(int[] a, long n) { for (long i = 0; i < n; i++) a[(int) (i * i >> 3)] = 1; }",
    ];
    snapshot!("pass_predicate", pair(FIELDS, tests, "test(cells, 20);"));
}

#[test]
fn a_loop_is_peeled_away_only_if_its_test_is_decided() {
    let members = "static int sum(int... all) { int sum = 0; for (int each : all) sum += each; return sum; }";
    let tests =
        ["static int test(int i, int[] a) { return sum(i, 2); }", "static int test(int i, int[] a) { return sum(a); }"];
    snapshot!("pass_peeling", pair(members, tests, "test(i, new int[2]);"));
}

#[test]
fn a_load_rises_above_a_branch_unless_it_is_volatile() {
    let members = format!("{FIELDS} volatile int z;");
    let tests = [
        "static int test(Main m, int i) { return (m.x + i & 1) == 0 ? m.y : 3; }",
        "static int test(Main m, int i) { return (m.x + i & 1) == 0 ? m.z : 3; }",
    ];
    snapshot!("pass_speculate", pair(&members, tests, "test(kept, i);"));
}

#[test]
fn code_from_a_static_initializer_loses_its_test_of_the_class_afterwards() {
    let members = "static int count; static int test() { return count++; }
        static { for (int i = 0; i < 10_000; i++) test(); }";
    let log = Log::of(members, "test();");
    let has_test: Vec<_> =
        log.sections("SSA after the passes").iter().map(|it| it.contains("is_initialized")).collect();
    assert_eq!(has_test, [true, false]);
}

#[test]
fn an_unknown_cpu_is_refused() {
    let outcome = Program::from_files(&["tests/programs/Hello.java"]).run("-XX:TargetCPU=z80");
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stderr.contains("Unknown TargetCPU 'z80'"), "{}", outcome.stderr);
}

#[test]
fn a_recurrence_keeps_its_last_element_in_a_register() {
    let members = "static double[] cells = new double[2000];
        static void test(double[] a) { for (int i = 1; i < a.length; i++) a[i] = a[i - 1] * 0.5 + i; }";
    let log = Log::of(members, "if (i % 4 == 0) test(cells);");
    let loops: Vec<&str> = log.llvm("after").split("\n\n").filter(|it| it.contains("store atomic double")).collect();
    assert!(loops.iter().any(|it| it.contains("phi double") && !it.contains("load atomic double")), "{loops:#?}");
}

#[test]
fn floating_arithmetic_draws_no_integer_fields_into_vectors() {
    let members = "int up, down; double x; static Main it = new Main();
        static void test(Main m) {
            m.up = m.up == 0 ? 16 : m.up - 1;
            m.down = m.down == 0 ? 16 : m.down - 1;
            m.x = ((m.x * 0.5 + 1) * m.x + 2) * 0.25 - m.x;
        }";
    let log = Log::of(members, "test(it);");
    assert!(!log.llvm("after").contains(" x i32>"), "{}", log.llvm("after"));
}

#[test]
fn the_maximum_in_a_table_of_scores_is_marked_as_unpredictable() {
    let members = "static int[] row = new int[2000], last = new java.util.Random(1).ints(2000).toArray();
        static void test(int[] a, int[] b) { for (int i = 1; i < a.length; i++) a[i] = Math.max(a[i - 1] - 1, b[i]); }";
    let log = Log::of(members, "if (i % 4 == 0) test(row, last);");
    let loops: Vec<&str> = log.llvm("after").split("\n\n").filter(|it| it.contains("store atomic i32")).collect();
    assert!(!loops.is_empty() && loops.iter().all(|it| it.contains("!unpredictable")), "{loops:#?}");
}
