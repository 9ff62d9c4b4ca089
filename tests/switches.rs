//! Each of HotSpot's switches for an optimization takes that optimization out of level 4's code.

mod support;

use support::Program;
use support::ir::{Log, looping};

const SUM: &str = "static int[] cells = new int[2000];
    static int test(int[] a, int n) { int sum = 0; for (int i = 0; i < n; i++) sum += a[i]; return sum; }";

fn ssa(log: &Log) -> &str {
    log.ssa()
}

fn llvm(log: &Log) -> &str {
    log.llvm("after")
}

/// How often `text` is in the view, with the default flags and then with `switch`.
fn counts(program: &Program, view: fn(&Log) -> &str, text: &str, switch: &str) -> [usize; 2] {
    ["", switch].map(|flags| view(&Log::with(program, flags)).matches(text).count())
}

/// Whether `ExplainJit` says `text`, with the default flags and then with `switch`.
fn explains(program: &Program, text: &str, switch: &str) -> [bool; 2] {
    ["", switch].map(|flags| Log::with(program, &format!("-XX:ExplainJit=Main::test {flags}")).0.contains(text))
}

#[test]
fn escape_analysis() {
    let members = "int x; static int test(int i) { Main m = new Main(); m.x = i; return m.x + new int[] {i, 2}[0]; }";
    let program = looping(members, "test(i);");
    for (switch, left) in
        [("-XX:-DoEscapeAnalysis", 2), ("-XX:-EliminateAllocations", 2), ("-XX:EliminateAllocationArraySizeLimit=1", 1)]
    {
        assert_eq!(counts(&program, ssa, "= allocate", switch), [0, left], "{switch}");
    }
}

#[test]
fn escape_analysis_tells_of_each_allocation() {
    let members = "static Object kept; static int test(int i) { kept = new Main(); return new int[] {i}[0]; }";
    let program = looping(members, "test(i);");
    let log = |flag| program.run(&format!("-Xbatch -XX:PrintOnly=Main::test {flag}")).success();
    let (all, removed) = (log("-XX:+PrintEscapeAnalysis"), log("-XX:+PrintEliminateAllocations"));
    assert!(all.contains("the Main ") && all.contains("the int[] "), "{all}");
    assert!(!removed.contains("the Main ") && removed.contains("the int[] "), "{removed}");
}

#[test]
fn boxes() {
    let program = looping("static int test(int i) { Integer box = i; return box + 1; }", "test(i + 1000);");
    assert_eq!(counts(&program, ssa, "Integer$IntegerCache", "-XX:-EliminateAutoBox")[0], 0);
    assert_eq!(counts(&program, ssa, "guard", "-XX:-EliminateAutoBox").map(|count| count > 0), [false, true]);
}

#[test]
fn locks() {
    let own = looping("int x; static void test() { Main m = new Main(); synchronized (m) { m.x++; } }", "test();");
    assert_eq!(counts(&own, ssa, " lock ", "-XX:-EliminateLocks"), [0, 1]);
    let members = "int x; static void test(Main m) { synchronized (m) { synchronized (m) { m.x++; } } }";
    assert_eq!(counts(&looping(members, "test(new Main());"), ssa, " lock ", "-XX:-EliminateNestedLocks"), [1, 2]);
}

#[test]
fn range_checks() {
    let program = looping(SUM, "test(cells, 20);");
    for switch in ["-XX:-RangeCheckElimination", "-XX:-UseLoopPredicate"] {
        assert_eq!(counts(&program, ssa, "else range_check", switch), [0, 1], "{switch}");
    }
}

#[test]
fn unswitching() {
    let members = "static int[] cells = new int[100];
        static void test(int[] a, boolean b) { for (int i = 0; i < a.length; i++) if (b) a[i] += 7; else a[i] /= a[0] | 1; }";
    let program = looping(members, "test(cells, i % 2 == 0);");
    assert_eq!(counts(&program, llvm, ".us", "-XX:-LoopUnswitching").map(|count| count > 0), [true, false]);
    assert_eq!(explains(&program, "(unswitching)", "-XX:-LoopUnswitching"), [true, false]);
}

#[test]
fn unrolling_and_peeling() {
    let members = "static long test(long x, int n) { for (int i = 0; i < n; i++) x = x * x + i; return x; }";
    let [unrolled, rolled] = counts(&looping(members, "test(i, 100);"), llvm, " mul i64", "-XX:LoopUnrollLimit=0");
    assert!(unrolled >= 4 && rolled == 1, "{unrolled} {rolled}");
    let members = "static long test(long x) { for (int i = 0; i < 3; i++) x = x * x + i; return x; }";
    assert_eq!(counts(&looping(members, "test(i);"), ssa, "= mul", "-XX:-LoopPeeling"), [3, 1]);
}

#[test]
fn a_search_is_peeled_only_if_its_limit_is_near() {
    let search = |limit: &str| {
        let members = format!(
            "static final int[] KEYS = {{4, 5, 6}};
            static int test(int x) {{ for (int i = 0; i < {limit}; i++) {{ x = x * x + i; if ((x & 12) == 4) return i; }} return x; }}"
        );
        counts(&looping(&members, "test(i);"), ssa, "= mul", "-XX:-LoopPeeling")
    };
    assert_eq!([search("KEYS.length"), search("30")], [[3, 1], [1, 1]]);
}

#[test]
fn vectors() {
    let program = looping(SUM, "test(cells, 2000);");
    let has = |text, switch| counts(&program, llvm, text, switch).map(|count| count > 0);
    assert_eq!(has("x i32>", "-XX:-UseSuperWord"), [true, false]);
    assert_eq!(has("<8 x i32>", "-XX:UseAVX=0"), [true, false]);
    assert!(has("<4 x i32>", "-XX:UseAVX=0")[1]);
    assert_eq!(explains(&program, "the loop is vectorized", "-XX:-UseSuperWord"), [true, false]);
}

#[test]
fn early_loads() {
    let members = "int x, y; static int test(Main m, int i) { return (i & 1) == m.x ? m.y : i; }";
    let program = looping(members, "test(new Main(), i);");
    assert_eq!(explains(&program, "Main.y is loaded early", "-XX:SkipPasses=speculation"), [true, false]);
}

#[test]
fn polls_in_counted_loops() {
    let program = looping(SUM, "test(cells, 2000);");
    assert_eq!(counts(&program, ssa, "poll", "-XX:-UseCountedLoopSafepoints"), [1, 0]);
    assert_eq!(counts(&program, ssa, "poll", "-XX:LoopStripMiningIter=0"), [1, 0]);
    assert_eq!(counts(&program, ssa, "777", "-XX:LoopStripMiningIter=777"), [0, 1]);
}

#[test]
fn null_checks_are_implicit_until_one_fails() {
    let members = "int x; static int test(Main m) { return m.x; }";
    let program = looping(members, "test(new Main());");
    assert_eq!(counts(&program, llvm, "!make.implicit", "-XX:-ImplicitNullChecks"), [1, 0]);
    let failing = "try { test(i > 20_000 && i % 9 == 0 ? null : new Main()); } catch (NullPointerException e) {}";
    assert!(!llvm(&Log::of(members, failing)).contains("!make.implicit"));
}

#[test]
fn frequent_exceptions_lose_their_traces() {
    let members = "static int test(int[] a, int i) {
        try { return a[i % 2]; } catch (RuntimeException e) { return e.getStackTrace().length; } }";
    let program = looping(members, "int depth = test(new int[1], i); if (i == 39_999) System.out.print(depth);");
    let depth = |flags| program.run(&format!("-Xbatch -XX:-UseOnStackReplacement {flags}")).success();
    assert_eq!([depth(""), depth("-XX:-OmitStackTraceInFastThrow")], ["0", "2"]);
}
