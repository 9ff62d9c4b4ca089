//! Flags about flags: errors, ergonomics and `PrintFlagsFinal`.

mod support;

use std::process::Command;

use support::{LANNER, Outcome, Program, jdk_tool};

fn version(mut vm: Command, flags: &str) -> Outcome {
    Outcome::of(vm.args(flags.split_whitespace()).arg("--version"))
}

fn final_flags(flags: &str) -> String {
    version(Command::new(LANNER), &format!("-XX:+PrintFlagsFinal {flags}")).success()
}

fn value_of<'a>(listing: &'a str, name: &str) -> &'a str {
    listing.lines().find(|line| line.contains(&format!(" {name} "))).unwrap().split_whitespace().nth(3).unwrap()
}

#[test]
fn a_bad_flag_is_refused_in_hotspots_words() {
    for flags in [
        "-XX:+Foo",
        "-XX:+TieredCompilatio",
        "-XX:TieredStopAtLeve=1",
        "-XX:+printcompilation",
        "-XX:TieredCompilation",
        "-XX:+TieredCompilation=1",
        "-XX:+MaxInlineSize",
        "-XX:MaxInlineSize",
        "-XX:MaxInlineSize=x",
        "-XX:TieredStopAtLevel=5",
        "-XX:Tier0InvokeNotifyFreqLog=-1",
        "-XX:CICompilerCount=1",
        "-XX:ReservedCodeCacheSize=1m",
        "-XX:ReservedCodeCacheSize=3g",
        "-XX:NonNMethodCodeHeapSize=4k",
        "-XX:TieredStopAtLevel=5 -XX:+IgnoreUnrecognizedVMOptions",
        "-XX:G1ReservePercent=51",
        "-XX:+UseStringDeduplicaton",
        "-Xfoo",
    ] {
        let [ours, theirs] = [Command::new(LANNER), jdk_tool("java")].map(|vm| version(vm, flags));
        let words = |outcome: &Outcome| outcome.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!((ours.status, words(&ours)), (Some(1), words(&theirs)), "{flags}");
    }
}

#[test]
fn sizes_that_do_not_add_up_and_missing_files_are_refused() {
    for (flags, cause) in [
        ("-XX:ProfiledCodeHeapSize=300m", "= 307604K is greater than ReservedCodeCacheSize (245760K)."),
        (
            "-XX:InitialCodeCacheSize=0 -XX:ReservedCodeCacheSize=0",
            "Invalid ReservedCodeCacheSize=0K. Must be at least 400K.",
        ),
        ("-XX:CompilerDirectivesFile=/no/such/file", "/no/such/file"),
    ] {
        let outcome = version(Command::new(LANNER), flags);
        assert!(outcome.status == Some(1) && outcome.stderr.contains(cause), "{outcome:?}");
    }
}

#[test]
fn a_missing_command_file_is_only_a_warning() {
    let outcome = version(Command::new(LANNER), "-XX:CompileCommandFile=/no/such/file");
    let warning = "warning: Could not read the CompileCommandFile /no/such/file";
    assert!(outcome.status == Some(0) && outcome.stderr.contains(warning), "{outcome:?}");
}

#[test]
fn unknown_options_are_skipped_on_request_and_diagnostic_ones_need_no_unlocking() {
    for flags in [
        "-XX:+Foo -XX:+IgnoreUnrecognizedVMOptions -Xfoo --foo",
        "-XX:Tier0Delay=3",
        "-XX:+UnlockDiagnosticVMOptions -XX:Tier0Delay=3",
    ] {
        version(Command::new(LANNER), flags).success();
    }
}

#[test]
fn the_final_flags_are_sorted_and_say_where_each_value_came_from() {
    let mut lanner = Command::new(LANNER);
    lanner.env("JAVA_TOOL_OPTIONS", "-XX:Tier3DelayOn=0x10");
    let listing = version(lanner, "-XX:+PrintFlagsFinal -XX:TieredStopAtLevel=1").success();
    assert!(listing.starts_with("[Global flags]\n"));
    assert!(listing.lines().filter(|line| line.ends_with('}')).map(|line| line.split_whitespace().nth(1)).is_sorted());
    for line in [
        "     intx TieredStopAtLevel                        = 1                                         {product} {command line}",
        "     intx Tier3DelayOn                             = 16                                        {product} {environment}",
        "    uintx ReservedCodeCacheSize                    = 50331648                                  {product} {ergonomic}",
        "   double CompileThresholdScaling                  = 1.000000                                  {product} {default}",
    ] {
        assert!(listing.lines().any(|it| it == line), "{line}\n{listing}");
    }
}

#[test]
fn the_policys_defaults_and_their_scaling_are_hotspots() {
    for flags in ["", "-XX:CompileThresholdScaling=0.3", "-XX:TieredStopAtLevel=2 -XX:-BackgroundCompilation"] {
        let all = format!("-XX:+UnlockDiagnosticVMOptions -XX:+PrintFlagsFinal {flags}");
        let (ours, theirs) = (final_flags(flags), version(jdk_tool("java"), &all).success());
        let names = ours.lines().filter_map(|line| line.split_whitespace().nth(1));
        let is_the_policys = |name: &&str| {
            name.starts_with("Tier")
                || name.starts_with("Per") && name.contains("TrapLimit") && !name.contains("Spec")
                || name.ends_with("Cutoff")
        };
        // The delay factors are HotSpot 25's, and have no effect.
        let is_compared = |name: &&str| *name != "Tier23InlineeNotifyFreqLog" && !name.ends_with("ProfileDelayFactor");
        let names: Vec<&str> = names.filter(is_the_policys).filter(is_compared).collect();
        assert!(names.len() > 30);
        for name in names {
            assert_eq!(value_of(&ours, name), value_of(&theirs, name), "{name} {flags}");
        }
    }
}

#[test]
fn the_version_names_the_mode() {
    for (flags, mode) in [
        ("", "mixed mode)"),
        ("-Xint", "interpreted mode)"),
        ("-Xcomp", "compiled mode)"),
        ("-XX:TieredStopAtLevel=1", "mixed mode, emulated-client)"),
    ] {
        assert!(version(Command::new(LANNER), flags).success().trim_end().ends_with(mode), "{flags}");
    }
}

#[test]
fn the_initial_heap_and_the_stack_have_the_size_that_is_asked_for() {
    let source = "public class Sizes { static int depth; static void down() { depth++; down(); }
        public static void main(String[] args) {
            try { down(); } catch (StackOverflowError e) {}
            System.out.print(depth + \" \" + (Runtime.getRuntime().totalMemory() >> 20)); } }";
    let program = Program::from_source("Sizes", source);
    let sizes = |flags: &str| -> Vec<u32> {
        program.run(&format!("-Xint {flags}")).success().split(' ').map(|word| word.parse().unwrap()).collect()
    };
    let (usual, large) = (sizes(""), sizes("-Xss4m -Xms200m"));
    assert!(large[0] > 3 * usual[0] && usual[1] < 100 && large[1] >= 200, "{usual:?} {large:?}");
}

#[test]
fn xmn_sizes_eden() {
    let source = "public class Churn { static Object kept; public static void main(String[] args) {
        for (int i = 0; i < 100_000; i++) kept = new byte[1000];
    } }";
    let program = Program::from_source("Churn", source);
    let collections = |size| program.run(&format!("-Xmn{size} -Xlog:gc")).success().matches("Pause Young").count();
    assert!((45..=52).contains(&collections("2m")));
    assert_eq!(collections("200m"), 0);
}
