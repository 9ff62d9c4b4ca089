//! The policy's flags and commands, in the real VM. `policy/tests` has each threshold and limit on a fake clock.

mod support;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Instant;

use support::{LANNER, Program};

static HABITS: LazyLock<Program> = LazyLock::new(|| Program::from_files(&["tests/programs/policy/Habits.java"]));
static CROWD: LazyLock<Program> = LazyLock::new(|| Program::from_files(&["tests/programs/policy/Crowd.java"]));

/// Nothing but the crowd and `test` is compiled.
const ONLY_CROWD: &str = "-XX:CompileCommand=quiet -XX:CompileOnly=Crowd$Member::applyAsInt,Crowd::test";

fn log(flags: &str) -> String {
    HABITS.run(&format!("-Xbatch -XX:+PrintCompilation {flags}")).success()
}

/// What stands before the name at each compile of a method's normal entry, in a `PrintCompilation` log.
fn compile_heads<'a>(log: &'a str, method: &str) -> Vec<Vec<&'a str>> {
    let compiles = log.lines().filter(|line| line.ends_with(" bytes)"));
    let heads = compiles.filter_map(|line| line.split_once(&format!(" {method} (")));
    heads.map(|(head, _)| head.split_whitespace().collect()).collect()
}

/// The level of each of those compiles.
fn levels(log: &str, method: &str) -> Vec<u8> {
    let level = |head: &Vec<&str>| match head[..] {
        [_time, _id, .., level @ ("1" | "2" | "3" | "4")] => level.parse().unwrap(),
        _ => panic!("no level in {head:?}, of {method} in\n{log}"),
    };
    compile_heads(log, method).iter().map(level).collect()
}

/// The call count at each request for `Habits.plain`.
fn requests(flags: &str) -> Vec<u64> {
    let output = HABITS.run(&format!("-Xbatch -XX:+PrintTieredEvents {flags}")).success();
    let events: Vec<&str> = output.lines().filter(|line| line.contains("[Habits.plain")).collect();
    let calls = |line: &str| line.split_once("total=").unwrap().1.split_once(',').unwrap().0.parse().unwrap();
    events.windows(2).filter(|pair| pair[1].contains("[compile ")).map(|pair| calls(pair[0])).collect()
}

/// The crowd's output up to the first line that `is_last`. It runs for a minute or so unless that line comes.
fn crowd_until(flags: &str, is_last: impl Fn(&str) -> bool) -> String {
    let mut command = CROWD.command(Command::new(LANNER), &format!("{ONLY_CROWD} -Drounds=60000 {flags}"));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = String::new();
    let mut has_come = false;
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    while !has_come && let Some(line) = lines.next() {
        output += &format!("{line}\n");
        has_come = is_last(&line);
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(has_come, "{output}");
    output
}

#[test]
fn a_long_queue_sends_a_method_through_0_2_3_4() {
    let flags = "-XX:+PrintCompilation -Dcopies=30 -XX:CompilerCPUPercent=5 -XX:Level3MaturityPercentage=0";
    let log = crowd_until(flags, |line| line.contains(" 4       Crowd::test "));
    assert_eq!(levels(&log, "Crowd::test"), [2, 3, 4]);
}

#[test]
fn the_task_of_a_method_that_has_fallen_silent_is_dropped() {
    let flags = "-XX:+PrintTieredEvents -Dcopies=10 -XX:CompilerCPUPercent=1 -XX:TieredOldPercentage=1000000";
    crowd_until(flags, |line| line.contains("[remove-from-queue level=4 [Crowd$Member.applyAsInt(I)I]"));
}

#[test]
fn threads_are_added_up_to_the_compiler_count() {
    for (count, expected) in [(2, "1 threads\n"), (4, "3 threads\n")] {
        let flags =
            format!("{ONLY_CROWD} -XX:CICompilerCount={count} -XX:Tier4LoadFeedback=0 -Dcopies=200 -Drounds=500");
        assert_eq!(CROWD.run(&flags).success(), expected);
    }
}

/// A slow machine only makes the bound looser.
#[test]
fn level_4_stays_under_its_cpu_cap() {
    let flags = "-XX:CompilerCPUPercent=3 -XX:+CITime -XX:Tier4LoadFeedback=0 -Dcopies=300 -Drounds=1000";
    let (program, start) = (&*CROWD, Instant::now());
    let output = program.run(&format!("{ONLY_CROWD} {flags}")).success();
    let seconds = output.lines().find_map(|line| line.strip_prefix("  C2 CPU time")).unwrap();
    let seconds: f64 = seconds.trim_matches([' ', ':', 's']).parse().unwrap();
    let last_compile = 0.2;
    assert!(0.0 < seconds && seconds < 0.03 * start.elapsed().as_secs_f64() + last_compile, "{output}");
}

#[test]
fn thresholds_and_periods_reach_the_interpreter_and_the_quick_tier() {
    assert_eq!(requests(""), [256, 5376]);
    assert_eq!(requests("-XX:Tier0InvokeNotifyFreqLog=2 -XX:Tier3InvokeNotifyFreqLog=3"), [200, 5200]);
    assert_eq!(requests("-XX:Tier3InvocationThreshold=300 -XX:Tier4InvocationThreshold=1000"), [384, 1408]);
    assert_eq!(requests("-XX:-TieredCompilation -XX:CompileThreshold=10000"), [13_440]);
    assert_eq!(requests("-XX:CompileThresholdScaling=0.5"), [128, 2688]);
    assert_eq!(requests("-XX:CompileThresholdScaling=0"), [0; 0]);
}

#[test]
fn a_method_can_have_a_scaling_of_its_own() {
    let scale = |method, factor| format!("-XX:CompileCommand=CompileThresholdScaling,Habits::{method},{factor}");
    assert_eq!(requests(&scale("plain", 0.25)), [64, 1344]);
    assert_eq!(requests(&scale("plain", 4.0)), [1024, 21_504]);
    assert_eq!(requests(&scale("plain", 0.0)), [0; 0]);
    assert_eq!(requests(&scale("other", 0.01)), [256, 5376]);
}

#[test]
fn the_modes_choose_the_levels() {
    for (flags, expected) in [
        ("-Xint", &[][..]),
        ("-Xint -Xmixed", &[3, 4]),
        ("-XX:-UseCompiler", &[]),
        ("-XX:TieredStopAtLevel=0", &[]),
        ("-XX:TieredStopAtLevel=1", &[1]),
        ("-XX:TieredStopAtLevel=2", &[2]),
        ("-XX:TieredStopAtLevel=3", &[3]),
    ] {
        assert_eq!(levels(&log(flags), "Habits::plain"), expected, "{flags}");
    }
}

/// As on HotSpot, this mode's log has no column for the level, so `CITime` has to tell it.
#[test]
fn without_tiering_a_method_goes_straight_to_level_4() {
    let log = log("-XX:-TieredCompilation -XX:+CITime -XX:CompileOnly=Habits::plain");
    let heads = compile_heads(&log, "Habits::plain");
    assert!(matches!(&heads[..], [head] if matches!(head[..], [_time, _id, "b"])), "{log}");
    let level_4 = log.lines().find(|line| line.starts_with("  C2 {speed: "));
    assert!(level_4.is_some_and(|line| line.contains(" bytes, 1 methods; osr: ")), "{log}");
}

#[test]
fn xcomp_compiles_at_the_first_call_and_spares_llvm_the_boot_classes() {
    let log = Program::from_files(&["tests/programs/Hello.java"]).run("-Xcomp -XX:+PrintCompilation").success();
    assert_eq!(levels(&log, "Hello::main"), [3, 4]);
    assert_eq!(levels(&log, "java.lang.System::initPhase1"), [3]);
    assert!(log.find("b  4       Hello::main").unwrap() < log.find("\nHello\n").unwrap());
}

#[test]
fn only_a_blocking_compile_is_marked() {
    let is_blocking = |flags: &str| {
        let flags = format!("-XX:+PrintCompilation -Dcopies=0 {flags}");
        crowd_until(&flags, |line| line.contains(" Crowd::test ")).lines().last().unwrap().contains(" b ")
    };
    assert!(!is_blocking(""));
    assert!(is_blocking("-XX:-BackgroundCompilation"));
    assert!(is_blocking("-XX:CompileCommand=BackgroundCompilation,Crowd::test,false"));
}

#[test]
fn a_huge_method_stays_in_the_interpreter_only_on_request() {
    let source = format!(
        "class Huge {{ static int test(int x) {{ {} return x; }}
        public static void main(String[] a) {{ for (int i = 0; i < 300; i++) test(i); }} }}",
        "x = x * 31 + 1;".repeat(1200)
    );
    let program = Program::from_source("Huge", &source);
    let log = program.run("-Xbatch -XX:+PrintCompilation -XX:+DontCompileHugeMethods").success();
    assert!(levels(&log, "Huge::test").is_empty() && log.contains("(DontCompileHugeMethods)"), "{log}");
    let log = program.run("-Xbatch -XX:+PrintCompilation").success();
    assert_eq!(levels(&log, "Huge::test"), [3]);
}

#[test]
fn counters_decay_only_on_request() {
    assert_eq!(levels(&log("-Dhabit=rare -XX:CounterHalfLifeTime=1"), "Habits::plain"), [3]);
    assert_eq!(levels(&log("-Dhabit=rare -XX:CounterHalfLifeTime=1 -XX:+UseCounterDecay"), "Habits::plain"), [0; 0]);
}

#[test]
fn a_method_that_keeps_leaving_level_4_ends_at_level_1() {
    let log = log("-Dhabit=stormy -XX:CompileOnly=Habits::stormy");
    assert_eq!(levels(&log, "Habits::stormy").last(), Some(&1), "{log}");
    assert!(log.contains("it keeps leaving compiled code") && log.contains("\n310000\n"), "{log}");
}

#[test]
fn the_trap_limits_bound_traps_and_recompiles() {
    let traps = |flags: &str, reason: &str| {
        let log = log(&format!("-XX:+TraceDeoptimization -XX:CompileOnly=Habits::length,Habits::fickle {flags}"));
        log.lines().filter(|line| line.starts_with("Deoptimizing") && line.contains(reason)).count()
    };
    assert_eq!(traps("-Dhabit=nulls", "null_check"), 4);
    assert_eq!(traps("-Dhabit=nulls -XX:PerBytecodeTrapLimit=7", "null_check"), 7);
    assert_eq!(traps("-Dhabit=fickle", "unstable_if"), 3);
    assert_eq!(traps("-Dhabit=fickle -XX:PerMethodTrapLimit=1", "unstable_if"), 1);
    let fickle = |flags: &str| levels(&log(&format!("-Dhabit=fickle {flags}")), "Habits::fickle");
    assert_eq!(fickle("-XX:PerMethodRecompilationCutoff=1"), [3, 4, 3, 4, 1]);
    assert_eq!(fickle("-XX:PerBytecodeRecompilationCutoff=0"), [3, 4, 1]);
}

#[test]
fn commands_choose_what_is_compiled() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "# Windows line ends\r\n\r\nquiet\r\nexclude Habits other\r\n").unwrap();
    for flags in [
        "-XX:CompileCommand=exclude,Habits::other",
        "-XX:CompileCommand=compileonly,Hab*.plain",
        "-XX:CompileOnly=Habits::plain,Habits::main",
        &format!("-XX:CompileCommandFile={}", file.path().display()),
    ] {
        let log = log(flags);
        assert_eq!((levels(&log, "Habits::plain"), levels(&log, "Habits::other")), (vec![3, 4], vec![]), "{flags}");
        assert_eq!(log.starts_with("CompileCommand: "), !flags.contains("File"), "{flags}");
    }
    let log = log("-XX:CompileCommand=exclude,Habits::other");
    assert!(log.starts_with("CompileCommand: exclude Habits.other bool exclude = true\n"));
    assert!(log.contains(
        "### Excluding compile: static Habits::other\n\
         made not compilable on level 3  Habits::other (17 bytes)   excluded by CompileCommand\n"
    ));
}

#[test]
fn a_directive_bars_one_compiler_and_leaves_the_other() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let flag = format!("-XX:CompilerDirectivesFile={}", file.path().display());
    let rules = r#"[{ match: "Habits.plain", c2: { Exclude: true } }, { match: "Habits.o*", c1: { Exclude: true } }]"#;
    std::fs::write(&file, rules).unwrap();
    let log = log(&flag);
    assert_eq!((levels(&log, "Habits::plain"), levels(&log, "Habits::other")), (vec![3, 1], vec![4]), "{log}");

    std::fs::write(&file, "[{ match: ").unwrap();
    let refused = HABITS.run(&flag);
    assert!(refused.status == Some(1) && refused.stderr.contains("Could not load the CompilerDirectivesFile"));
}

#[test]
fn a_malformed_command_complains_and_the_program_runs() {
    let output = HABITS.run("-XX:CompileCommand=exclud,Habits::other").success();
    assert!(
        output.starts_with("CompileCommand: An error occurred during parsing\nError: Unrecognized option 'exclud'")
    );
    assert!(output.ends_with(&HABITS.run("").success()));
}

#[test]
fn citime_adds_up_each_level() {
    let output = HABITS.run("-Xbatch -XX:+CITime -XX:CompileOnly=Habits::plain,Habits::other").success();
    for (name, work) in
        [("C1", "34 bytes, 2"), ("Tier1", "0 bytes, 0"), ("Tier3", "34 bytes, 2"), ("Tier4", "34 bytes, 2")]
    {
        let line = output.lines().find(|line| line.starts_with(&format!("  {name} {{speed: "))).unwrap();
        assert!(
            line.contains(&format!(" s, {work} methods; osr:  0.000 s, 0 bytes, 0 methods; nmethods_size: ")),
            "{line}"
        );
    }
    assert!(output.contains("\n  Total compiled methods    :        4 methods\n"), "{output}");
}
