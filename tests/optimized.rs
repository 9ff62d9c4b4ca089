//! Programs aimed at what level 4 does to code. Each must get there, and print what HotSpot's interpreter prints.

mod support;

use support::Program;
use support::ir::{Log, looping};

const STRESS: &str = "-Xbatch -XX:+ScavengeALot -XX:ScavengeALotInterval=5000 -XX:+VerifyAfterGC";
/// The methods for which `Kernels.java` must get a kernel.
const KERNELS: &str = "Arrays::fill Arrays::hashCode StringUTF16::hashCode \
    vectorizedMismatch StringLatin1::compareTo StringLatin1::indexOfChar \
    StringLatin1::indexOf inflate compress hasNegatives implEncodeAsciiArray Class::getModifiers StrictMath::atan2 \
    updateBytes0 CRC32C::updateBytes Adler32::updateBytes MD5::implCompress0 SHA::implCompress0 SHA2::implCompress0 \
    SHA5::implCompress0 implMultiplyToLen implSquareToLen implMontgomeryMultiply implMontgomerySquare";

fn check(name: &str, more_modes: &[&str]) {
    let program = Program::from_files(&[&format!("tests/programs/optimized/{name}.java")]);
    let expected = program.reference().success();
    for mode in ["", "-Xbatch", "-Xbatch -XX:-TieredCompilation"].iter().chain(more_modes) {
        assert_eq!(program.run(mode).success(), expected, "[{mode}]");
    }
    // Without tiers, every compile is at level 4.
    let log = program.run("-Xbatch -XX:-TieredCompilation -XX:+PrintCompilation").success();
    assert!(log.contains(&format!(" {name}::")) && !log.contains("COMPILE SKIPPED"), "{log}");
}

#[test]
fn hoisted_checks_fail_where_the_bytecode_says() {
    check("HoistedChecks", &[STRESS]);
}

#[test]
fn reshaped_loops_run_the_same_iterations() {
    check("LoopShapes", &["-Xbatch -XX:+VerifySSA -XX:+DeoptimizeALot -XX:StressSeed=1 -XX:LoopStripMiningIter=7"]);
}

#[test]
fn a_vectorized_counter_may_cross_most_of_its_type() {
    check("LongStrides", &["-Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,LongStrides::*"]);
}

#[test]
fn each_shape_of_loop_loses_its_checks_and_is_vectorized() {
    for shape in [
        "int i = 0; do { a[i] += b[i]; } while (++i < n);",
        "int i = n; do { a[--i] *= 3; } while (i != 0);",
        "for (int i = 0; ; i++) { a[i] ^= b[i]; if (i == n - 1) break; }",
        "for (int i = 0, step = b[0]; ; i += step) { a[i] += 3; if (i == n - 1) break; }",
        "for (int i = 0, j = 7; i + 7 < n; i++, j++) a[i] += b[j];",
        "for (int i = 0; i < (long) n; i++) if (a[i] % 2 == 0) b[i + 1] = 0;",
        "for (int i = 0; i < n; i++) if (b[i] == 5) { a[0] = i; break; }",
    ] {
        let members = format!(
            "static int[] first = new int[201], second = new int[201]; static {{ first[9] = second[0] = 1; second[150] = 5; }}
            static void test(int[] a, int[] b, int n) {{ {shape} }}"
        );
        let log = Log::of(&members, "test(first, second, 200);");
        let has_range_check = log.ssa().lines().any(|line| line.contains("else range_check"));
        let checks_once = shape.contains("b[0]") || shape.contains("a[0]");
        assert_eq!(has_range_check, checks_once, "{shape}\n{}", log.ssa());
        assert!(log.llvm("after").contains(" x i32>"), "{shape}");
    }
}

#[test]
fn a_failed_check_makes_its_exception_only_for_a_handler_that_reads_it() {
    let makes_exception = |handler: &str| {
        let members = format!(
            "static int done; static int divide(int x) {{
                try {{ synchronized (Main.class) {{ return 10 / x; }} }} finally {{ done++; }} }}
            static int test(int x) {{ try {{ return divide(x); }} catch (ArithmeticException e) {{ {handler} }} }}"
        );
        Log::of(&members, "test(i & 1);").ssa().contains("make_fault")
    };
    assert_eq!(["return -1;", "return e.getMessage().length();"].map(makes_exception), [false, true]);
    let members = "static int test(int x) {
        try { return 10 / x; } catch (ArithmeticException e) { if (x > 5) throw e; return -1; } }";
    assert!(!Log::of(members, "test(i & 1);").ssa().contains("make_fault"));
}

#[test]
fn an_object_that_is_only_lent_is_not_locked() {
    let locks = |callee: &str| {
        let members = format!(
            "int x; static Main kept; static void opaque(Main m) {{ {callee} }}
            static int test() {{ Main m = new Main(); opaque(m); synchronized (m) {{ return m.x; }} }}"
        );
        Log::of(&members, "test();").ssa().contains(" lock ")
    };
    assert_eq!(["m.x = 1;", "if (++m.x < 2) opaque(m);", "kept = m;"].map(locks), [false, false, true]);
}

#[test]
fn atomics_copies_and_comparisons_of_boxes_need_no_object() {
    for body in [
        "var count = new java.util.concurrent.atomic.AtomicInteger(i); count.compareAndSet(5, 6); return count.addAndGet(2);",
        "return kept == (Object) i ? 1 : 0;",
        "int[] pair = new int[2]; System.arraycopy(numbers, i & 1, pair, 0, 2); return pair[0] + pair[1];",
        "Main size = new Main(); size.x = 2; opaque(); int[] pair = new int[size.x]; pair[1] = i; return pair[1];",
        "Main m = new Main(); m.x = i; Main flag = new Main(); opaque(); if (isSet(flag)) kept = m; return m.x;",
    ] {
        let members = format!(
            "int x; static Object kept = 7; static int[] numbers = new int[3]; static void opaque() {{}}
            static boolean isSet(Main m) {{ return m.x != 0; }} static int test(int i) {{ {body} }}"
        );
        let log = Log::of(&members, "test(i);");
        assert!(!log.ssa().contains("allocate") && !log.ssa().contains("new_array"), "{body}\n{}", log.ssa());
    }
}

#[test]
fn a_volatile_store_leaves_its_fence_to_a_locked_instruction_that_follows() {
    let fenced_stores = |body: &str| {
        let members = format!("static volatile int x, y; static void opaque() {{}} static int test() {{ {body} }}");
        Log::of(&members, "test();")
            .llvm("after")
            .lines()
            .filter(|it| it.contains("store") && it.contains("seq_cst"))
            .count()
    };
    assert_eq!(fenced_stores("x = 1; y = 1; return 0;"), 1);
    assert_eq!(fenced_stores("synchronized (Main.class) { x = 1; } return y;"), 0);
    assert_eq!(fenced_stores("x = 1; int seen = y; y = 1; return seen;"), 2);
    assert_eq!(fenced_stores("x = 1; opaque(); y = 1; return 0;"), 2);
}

#[test]
fn a_boolean_that_is_boxed_and_unboxed_is_not_read() {
    let members = "static Object isOdd(int i) { return Boolean.valueOf((i & 1) != 0); }
        static int test(int i) { Object odd = isOdd(i); return (Boolean) odd ? 3 : odd == Boolean.FALSE ? 4 : 5; }";
    let log = Log::of(members, "if (test(i) != 4 - (i & 1)) throw new Error();");
    assert!(!log.ssa().contains("Boolean.value\n") && !log.ssa().contains("load_field"), "{}", log.ssa());
}

#[test]
fn a_strings_fields_are_read_before_a_loop_that_makes_calls() {
    let members = "static void opaque(char c) {}
        static void test(String text) { for (int k = 0; k < text.length(); k++) opaque(text.charAt(k)); }";
    let log = Log::of(members, "test(\"lantern\");");
    assert_eq!(log.ssa().matches("String.value").count(), 1, "{}", log.ssa());
    assert!(!log.ssa().contains("else range_check"), "{}", log.ssa());
}

#[test]
fn a_zero_in_a_final_field_of_a_finished_constant_is_folded() {
    let members = "record Pair(int zero, int one) {} static final Pair PAIR = new Pair(0, 1);
        static int test() { return PAIR.zero() + PAIR.one(); }";
    let log = Log::of(members, "test();");
    assert!(log.ssa().contains("return 1") && !log.ssa().contains("Pair.zero"), "{}", log.ssa());
}

#[test]
fn a_callee_with_long_loops_is_inlined_if_it_may_have_no_code_of_its_own() {
    let members = "static int total; static void busy() { for (int k = 0; k < 300; k++) total ^= total + k; }
        static void test() { busy(); }";
    let calls = |flags| Log::with(&looping(members, "test();"), flags).ssa().contains("call ");
    assert_eq!(["", "-XX:CompileCommand=compileonly,Main::test"].map(calls), [true, false]);
}

#[test]
fn exceptions_cross_inlined_frames() {
    check("InlinedThrows", &[STRESS]);
}

#[test]
fn intrinsics_agree_with_the_library_on_any_cpu() {
    check("IntrinsicEdges", &[STRESS, "-Xbatch -XX:TargetCPU=x86-64"]);
}

#[test]
fn classes_clones_and_recursive_locks_need_no_call() {
    check("ClassQuestions", &[STRESS, "-Xbatch -XX:TieredStopAtLevel=1"]);
}

#[test]
fn a_loop_nest_is_entered_in_the_middle() {
    check("NestedEntry", &[]);
}

#[test]
fn deoptimization_finds_values_in_registers() {
    check("LiveRegisters", &[]);
}

#[test]
fn removed_objects_come_back_with_their_identity_and_locks() {
    check("Escapes", &[STRESS, "-Xbatch -XX:+DeoptimizeALot -XX:StressSeed=1"]);
}

#[test]
fn kernels_agree_with_the_library() {
    let program = Program::from_files(&["tests/programs/optimized/Kernels.java"]);
    let (expected, log) = (program.reference().success(), program.run("-Xbatch -XX:+PrintInlining").success());
    assert_eq!(program.run("-Xbatch").success(), expected);
    let is_intrinsic = |name: &str| log.lines().any(|line| line.contains(name) && line.ends_with("(intrinsic)"));
    for name in KERNELS.split_whitespace() {
        assert!(is_intrinsic(&format!("{name} ")), "{name}");
    }
}

#[test]
fn the_exit_of_an_implicit_null_check_keeps_its_registers() {
    check("NullExits", &[]);
}
