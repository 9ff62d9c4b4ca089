//! Programs that meet the collector, finalizers, reflection or another thread where compiled code expects them least.

mod support;

use support::Program;
use support::ir::{Log, looping};
use support::jdks::on_each_jdk;

const OPTIMIZED: [&str; 2] = ["-Xbatch -XX:+VerifySSA", "-Xbatch -XX:-TieredCompilation"];
const LOWER_LEVELS: [&str; 3] = ["-Xint", "-Xbatch -XX:TieredStopAtLevel=1", "-Xbatch -XX:TieredStopAtLevel=3"];

fn program(name: &str) -> Program {
    Program::from_files(&[&format!("tests/programs/exact/{name}.java")])
}

/// It prints what HotSpot's interpreter does, and `method` gets to level 4 by itself.
fn agrees(name: &str, method: &str, more_modes: &[&str]) {
    let program = program(name);
    let expected = program.reference().success();
    let alone = format!("-XX:CompileCommand=quiet -XX:CompileCommand=dontinline,{name}::{method}");
    for mode in OPTIMIZED.iter().chain(more_modes) {
        assert_eq!(program.run(&format!("{alone} {mode}")).success(), expected, "[{mode}]");
    }
    let log = program.run(&format!("{alone} -XX:+PrintCompilation {}", OPTIMIZED[0])).success();
    assert!(log.contains(&format!(" 4       {name}::{method} ")) && !log.contains("is invalid"), "{log}");
}

#[test]
fn the_base_of_a_pointer_into_an_array_survives_several_collections() {
    agrees("MovedBases", "ints", &["-Xbatch -XX:+FullGCALot -XX:+VerifyAfterGC"]);
}

#[test]
fn a_home_is_written_again_after_a_collection_has_left_it_out() {
    agrees("ParkedReference", "acrossPolls", &[]);
}

#[test]
fn an_array_of_numbers_that_reflection_makes_has_its_whole_size() {
    agrees("ReflectedNumberArrays", "make", &[]);
}

#[test]
fn a_reference_that_does_not_escape_is_cleared() {
    agrees("LocalReferences", "cleared", &[]);
}

#[test]
fn an_object_is_finalizable_from_the_end_of_objects_constructor() {
    agrees("Finalizers", "make", &LOWER_LEVELS);
}

#[test]
fn a_collection_may_come_while_a_finalizer_is_registered() {
    agrees("Registering", "make", &["-Xint -XX:+ScavengeALot", "-XX:TieredStopAtLevel=3 -XX:+ScavengeALot"]);
}

#[test]
fn the_lock_of_a_lent_object_is_held_wherever_that_can_be_seen() {
    let apart = "-XX:CompileCommand=dontinline,LentLocks::opaque*";
    let modes = ["-Xbatch -XX:+VerifySSA", "-Xbatch -XX:+DeoptimizeALot"].map(|mode| format!("{mode} {apart}"));
    agrees("LentLocks", "lend", &modes.each_ref().map(String::as_str));
}

#[test]
fn a_final_field_is_read_again_while_its_constructor_may_still_set_it() {
    agrees("UnfinishedFinals", "read", &[]);
}

#[test]
fn only_the_thread_that_initializes_a_class_may_use_it_meanwhile() {
    agrees("Initializing", "use", &LOWER_LEVELS);
}

#[test]
fn conversions_and_running_extremes_of_floats_are_exact_in_loops() {
    agrees("FloatLoops", "digest", &["-Xbatch -XX:-UseSuperWord", "-Xbatch -XX:TargetCPU=x86-64"]);
}

#[test]
fn a_raw_access_reaches_either_kind_of_memory_and_a_view_swaps_its_bytes() {
    agrees("BufferViews", "store", &[]);
}

#[test]
fn the_rows_of_a_small_matrix_are_apart() {
    agrees("Matrices", "make", &["-Xbatch -XX:+DeoptimizeALot", "-Xbatch -XX:+ScavengeALot -XX:+VerifyAfterGC"]);
}

#[test]
fn an_exception_that_is_mostly_ignored_is_whole_where_it_is_used() {
    agrees("CaughtChecks", "survive", &[]);
}

#[test]
fn an_unrolled_loop_leaves_no_reference_undefined() {
    agrees("Swapped", "swap", &[]);
}

#[test]
fn a_static_field_is_one_place_under_all_its_names() {
    agrees("StaticPlaces", "byVariables", &LOWER_LEVELS);
}

#[test]
fn a_final_field_of_the_library_can_be_replaced() {
    agrees("ReplacedFinals", "ofNewObject", &[]);
}

#[test]
fn racing_threads_see_no_torn_number() {
    agrees("Torn", "setBits", &[]);
}

/// A race shows a tear only by luck. The code shows it always.
#[test]
fn a_store_is_as_wide_as_its_field() {
    let program = looping("int word; static void test(Main it) { it.word |= 0x100; }", "test(new Main());");
    let log = Log::with(&program, "-XX:CompileCommand=print,Main::test").0;
    assert!(log.contains("dword ptr") && !log.contains("or byte ptr"), "{log}");
}

/// Each such copy is a vector of that many elements, which the code generator has to split.
#[test]
fn a_copy_of_a_constant_length_moves_just_its_elements() {
    let copies = |ty: &str, counts: &[usize]| {
        let copy = |count| format!("System.arraycopy({ty}s, at, {ty}s, 5, {count}); {ty}s[at] += ({ty}) ++turn;");
        counts.iter().map(copy).collect::<String>() + &format!("sum = 31 * sum + java.util.Arrays.hashCode({ty}s);")
    };
    let body = copies("byte", &[0, 1, 3, 7, 15, 17, 33, 63, 127, 128, 129])
        + &copies("char", &[1, 3, 9, 31, 64])
        + &copies("float", &[1, 3, 5, 11, 32])
        + &copies("long", &[1, 3, 7, 16]);
    let members = format!(
        "static byte[] bytes = new byte[140]; static char[] chars = new char[80]; static float[] floats = new float[50];
        static long[] longs = new long[30]; static int turn, sum; static void test(int at) {{ {body} }}"
    );
    let program = looping(&members, "test(i % 11); if (i == 39_999) System.out.println(sum);");
    let log = Log::with(&program, "-XX:+VerifySSA");
    assert!(log.llvm("after").contains("load volatile <127 x i8>"), "{}", log.0);
    assert!(log.0.ends_with(&format!("\n{}", program.reference().success())));
}

#[test]
fn rebuilt_objects_are_collected_or_else_throw() {
    let program = program("Rebuilt");
    assert_eq!(program.run("-Xbatch").success(), "11250225003\n");
    assert_eq!(program.run("-Xbatch -Dkeeps=true").success(), "out of memory, and then 67\n");
}

#[test]
fn a_handler_runs_though_its_frame_is_rebuilt_in_a_full_heap() {
    agrees("FullHandler", "fill", &[]);
}

#[test]
fn millions_of_strings_can_be_interned() {
    assert_eq!(program("Interned").run("").success(), "4300 true\n");
}

#[test]
fn a_float_is_rounded_on_a_cpu_without_the_instruction() {
    let members =
        "static float test(float x) { return (float) Math.rint(x) + (float) Math.floor(x) + (float) Math.ceil(x); }";
    let program = looping(members, "if (test(i + 0.25f) != 3 * i + 1) throw new Error();");
    let log = Log::with(&program, "-XX:TargetCPU=x86-64 -XX:+PrintCompilation").0;
    assert!(log.contains("Main::test") && !log.contains("COMPILE SKIPPED"), "{log}");
}

#[test]
fn each_forced_collection_can_be_three() {
    let program =
        Program::from_source("Once", "class Once { public static void main(String[] args) { System.gc(); } }");
    let log = program.run("-XX:+FullGCALot -Xlog:gc").success();
    let kinds: Vec<_> = log.lines().filter(|line| line.contains("System.gc()")).map(|it| it.contains("Full")).collect();
    assert_eq!(kinds, [false, false, true], "{log}");
}

#[test]
fn a_short_copy_or_conversion_touches_only_its_own_elements() {
    on_each_jdk(|| agrees("ShortMoves", "conversions", &["-Xbatch -XX:UseAVX=2"]));
}

#[test]
fn an_unrolled_search_leaves_by_each_of_its_ways_out() {
    agrees("ShortSearches", "search", &["-Xbatch -XX:+StressStudies"]);
}
