//! `-XX:CompileCommand=blackhole`: compiled code makes no call, and still computes the arguments.

mod support;

use support::Program;
use support::ir::{Log, looping};

const BLACKHOLE: &str = "-XX:CompileCommand=blackhole,Main::sink";
/// `consume` stands in front of the blackhole, as JMH's does.
const SINKS: &str = "static final boolean IS_ON = Boolean.parseBoolean(\"true\"); static Main hole = new Main();
    static void sink(double value) {} static void sink(long first, Object second) {}
    final void consume(double value) { if (IS_ON) sink(value); }";

/// The machine code of `Main.test`, without the comments.
fn assembly(program: &Program, flags: &str) -> String {
    let common = "-Xbatch -XX:-UseOnStackReplacement -XX:CompileCommand=quiet -XX:CompileCommand=print,Main::test \
        -XX:CompileCommand=dontinline,Main::test";
    let text = program.run(&format!("{common} {flags}")).success();
    text.lines().map(|line| line.split(';').next().unwrap().to_owned() + "\n").collect()
}

/// They go through a method's entry word. Those of the VM's routines are direct.
fn java_calls(code: &str) -> usize {
    code.matches(": call qword ptr").count() + code.matches(": call r").count()
}

#[test]
fn each_level_computes_the_arguments_and_calls_nothing() {
    let test = "static void test(Main hole, int i) { sink(Math.sqrt(i)); hole.consume(i / 3.0); }";
    let program = looping(&format!("{SINKS} {test}"), "test(hole, i);");
    for level in ["TieredStopAtLevel=1", "TieredStopAtLevel=2", "TieredStopAtLevel=3", "-TieredCompilation"] {
        let code = assembly(&program, &format!("-XX:{level} {BLACKHOLE}"));
        assert!(code.contains("sqrtsd") && code.contains("divsd") && java_calls(&code) == 0, "{level}: {code}");
        let code = assembly(&program, &format!("-XX:{level} -XX:CompileCommand=dontinline,Main::sink"));
        assert!(java_calls(&code) >= 2, "{level}: {code}");
    }
    assert!(!assembly(&program, "-XX:-TieredCompilation").contains("sqrtsd"));
}

#[test]
fn a_consumed_object_exists_and_a_loop_consumes_each_value() {
    let test = "static void test(int count) { for (int i = 0; i < count; i++) sink(i, new int[] {i}); }";
    let program = looping(&format!("{SINKS} {test}"), "test(i & 15);");
    let log = Log::with(&program, &format!("-XX:+VerifySSA {BLACKHOLE}"));
    assert!(log.ssa().contains("allocate") && log.llvm("after").contains("@llvm.fake.use(i64"), "{}", log.0);
    assert!(!Log::with(&program, "").ssa().contains("allocate"));
}

#[test]
fn a_null_in_front_of_a_blackhole_still_throws() {
    let test = "static void test(Main hole, int i) { hole.consume(i); }";
    let call =
        "try { test(i % 10_000 == 9_999 ? null : hole, i); } catch (NullPointerException e) { System.out.print('x'); }";
    let program = looping(&format!("{SINKS} {test}"), call);
    for level in 1..=4 {
        let flags = format!("-Xbatch -XX:CompileCommand=quiet -XX:TieredStopAtLevel={level} {BLACKHOLE}");
        assert_eq!(program.run(&flags).success(), "xxxx");
    }
}
