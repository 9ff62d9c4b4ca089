//! Every option that HotSpot lists is known to Lanner: it works, has no effect by the manual, or is refused by name.

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use lanner_flags::{Description, Flags, Group};
use support::jdks::{on_jdks, release};
use support::{LANNER, Outcome, Program, jdk_tool, project_path};

const UNLOCK: [&str; 2] = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"];

struct Flag {
    type_name: String,
    name: String,
    value: String,
}

fn hotspots_flags() -> Vec<Flag> {
    let listing = Outcome::of(jdk_tool("java").args(UNLOCK).args(["-XX:+PrintFlagsFinal", "-version"])).success();
    let read = |line: &str| {
        let (head, tail) = line.split_once('=')?;
        let (type_name, name) = head.trim().split_once(' ')?;
        let value = tail.split('{').next()?.trim();
        Some(Flag { type_name: type_name.into(), name: name.into(), value: value.into() })
    };
    let flags: Vec<_> = listing.lines().filter_map(read).collect();
    assert!(flags.len() > 800, "{listing}");
    flags
}

fn hello() -> Program {
    Program::from_files(&["tests/programs/Hello.java"])
}

fn flags_of(groups: &[Group]) -> impl Iterator<Item = Description> {
    groups.iter().flat_map(Group::flags)
}

/// An option that gives the flag another value than its default.
fn changing(flag: Description) -> String {
    let value = match (flag.type_name, &flag.range) {
        ("bool", _) => (flag.value == "false").to_string(),
        (_, Some(range)) if range.start().to_string() == flag.value => (range.start() + 1).to_string(),
        (_, Some(range)) => range.start().to_string(),
        ("double", _) => "7.000000".into(),
        _ => if flag.value == "7" { "8" } else { "7" }.into(),
    };
    format!("-XX:{}", Description { value, ..flag }.as_setting())
}

#[test]
fn each_flag_is_known_with_its_kind_of_value_and_is_in_the_manual() {
    let kind = |type_name: &str| ["bool", "double", "ccstr"].into_iter().find(|&it| type_name.starts_with(it));
    let (ours, manual) = (Flags::default().settings(), fs::read_to_string(project_path("docs/flags.md")).unwrap());
    for Flag { type_name, name, .. } in hotspots_flags() {
        let known = ours.iter().find(|flag| flag.name == name).unwrap_or_else(|| panic!("{name} is not known"));
        // Some that took an integer take any number on later releases.
        let is_wider = known.type_name == "double" && kind(&type_name).is_none();
        assert!(kind(known.type_name) == kind(&type_name) || is_wider, "{name}");
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn a_program_runs_with_all_of_hotspots_values() {
    let as_option = |flag: Flag| match &*flag.value {
        "true" => format!("-XX:+{}", flag.name),
        "false" => format!("-XX:-{}", flag.name),
        value => format!("-XX:{}={value}", flag.name),
    };
    let flags = hotspots_flags().into_iter().filter(|flag| !flag.value.is_empty() && flag.name != "PrintFlagsFinal");
    assert_eq!(hello().run(&flags.map(as_option).collect::<Vec<_>>().join(" ")).success(), "Hello\n");
}

#[test]
fn the_flags_without_effect_take_other_values_too() {
    let options: Vec<_> = flags_of(lanner_flags::without_effect()).map(changing).collect();
    let outcome = hello().run(&options.join(" "));
    assert!(outcome.stderr.contains("Option ArchiveClassesAtExit has no effect. HotSpot's archives"), "{outcome:?}");
    assert_eq!(outcome.success(), "Hello\n");
}

#[test]
fn a_refused_flag_is_named_even_where_unknown_ones_are_skipped() {
    for option in flags_of(lanner_flags::refused()).map(changing) {
        let outcome = Outcome::of(Command::new(LANNER).args(["-XX:+IgnoreUnrecognizedVMOptions", &option, "-version"]));
        let refusal = format!("VM option '{}' is not implemented.", &option[4..]);
        assert!(outcome.status == Some(1) && outcome.stderr.starts_with(&refusal), "{outcome:?}");
    }
}

#[test]
fn old_options_get_hotspots_warnings() {
    let options = "-XX:MaxGCMinorPauseMillis=9 -XX:MaxRAMFraction=4 -XX:MinRAMFraction=2 -XX:InitialRAMFraction=64 \
        -XX:DefaultMaxRAMFraction=4 -XX:-CreateMinidumpOnCrash -XX:+TLABStats -XX:-AllowRedefinitionToAddDeleteMethods \
        -XX:+FlightRecorder -XX:-CriticalJNINatives -XX:-AlwaysLockClassLoader -XX:-UseBiasedLocking \
        -XX:BiasedLockingStartupDelay=0 -XX:BiasedLockingBulkRebiasThreshold=20 -XX:BiasedLockingBulkRevokeThreshold=40 \
        -XX:BiasedLockingDecayTime=25000 -XX:-UseOptoBiasInlining -XX:-PrintBiasedLockingStatistics \
        -XX:-PrintPreciseBiasedLockingStatistics -XX:SuspendRetryCount=1 -XX:SuspendRetryDelay=1 \
        -XX:+AssertOnSuspendWaitFailure -XX:+TraceSuspendWaitFailures -Xprof --illegal-access=permit -noverify \
        -XX:+PrintNMTStatistics";
    on_jdks(&[17], || warns_as_hotspot(options, 27));
}

#[test]
fn the_warnings_are_those_of_the_jdks_release() {
    let (options, count) = match release() {
        21 => ("-XX:+UseSharedSpaces -XX:G1ConcRSHotCardLimit=4 -XX:-ZGenerational -XX:+UseCompressedClassPointers", 2),
        _ => ("-XX:+UseSharedSpaces -XX:LockingMode=2 -XX:-ZGenerational -XX:+UseCompressedClassPointers", 4),
    };
    on_jdks(&[21, 25], || warns_as_hotspot(options, count));
}

fn warns_as_hotspot(options: &str, count: usize) {
    let program = hello();
    for (first, count) in [("", count), ("-XX:-PrintWarnings", 0)] {
        let [ours, theirs] = [Command::new(LANNER), jdk_tool("java")].map(|vm| {
            let outcome = Outcome::of(&mut program.command(vm, &format!("{first} {} {options}", UNLOCK[0])));
            let warning = |line: &str| line.split_once(" VM warning: ").expect(line).1.to_owned();
            (outcome.stderr.lines().map(warning).collect::<Vec<_>>(), outcome.success())
        });
        assert_eq!((ours.0.len(), &ours), (count, &theirs));
    }
}

const LATER_OPTIONS: &str = r#"
public class Later {
    static volatile boolean isFinalized;

    protected void finalize() {
        isFinalized = true;
    }

    public static void main(String[] args) throws Exception {
        new Later();
        System.gc();
        for (int i = 0; i < 50 && !isFinalized; i++) Thread.sleep(10);
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        try {
            System.out.println(isFinalized + " " + ((sun.misc.Unsafe) field.get(null)).arrayIndexScale(int[].class));
        } catch (UnsupportedOperationException e) {
            System.out.println(isFinalized + " denied");
        }
    }
}"#;

#[test]
fn finalizers_and_unsafe_can_be_turned_off_where_hotspot_can() {
    on_jdks(&[21, 25], || {
        let program = Program::from_source("Later", LATER_OPTIONS);
        assert_eq!(program.run("--finalization=disabled").success(), "false 4\n");
        for option in
            ["--finalization=never", "--sun-misc-unsafe-memory-access=deny", "--sun-misc-unsafe-memory-access=no"]
        {
            let [ours, theirs] = [Command::new(LANNER), jdk_tool("java")].map(|vm| {
                let outcome = Outcome::of(&mut program.command(vm, option));
                (outcome.status, outcome.stderr.lines().next().map(String::from), outcome.stdout.contains("denied"))
            });
            assert_eq!(ours, theirs, "{option}");
        }
    });
}

/// The words with which to try an option that the help spells so.
fn example_of(spelling: &str) -> String {
    let name = spelling.split(['<', '[']).next().unwrap();
    let value = match name {
        "-cp" | "-classpath" | "--class-path" | "-p" | "--module-path" | "--upgrade-module-path" => " .",
        "--add-modules" | "--enable-native-access" | "-d" | "--describe-module" | "--limit-modules" => " java.sql",
        "--add-reads" => " java.sql=java.base",
        "--add-exports" | "--add-opens" => " java.base/sun.nio.ch=ALL-UNNAMED",
        "--patch-module" => " java.sql=.",
        "--finalization=" => "enabled",
        "--illegal-native-access=" | "--sun-misc-unsafe-memory-access=" => "warn",
        "--source" => " 17",
        "-Xmn" | "-Xms" | "-Xmx" | "-Xss" => "16m",
        "-verbose:" | "-Xlog:" => "gc",
        "-D" | "-agentlib:" | "-agentpath:" | "-javaagent:" | "-splash:" | "-Xbootclasspath/a:" | "-Xloggc:" => {
            "absent"
        }
        _ => "",
    };
    format!("{name}{value}")
}

#[test]
fn each_option_of_the_help_is_accepted_or_refused_by_name() {
    const REFUSED: [&str; 6] =
        ["-zero", "-dcevm", "-agentlib:absent", "-agentpath:absent", "-javaagent:absent", "-Xcheck:jni"];
    let help = ["--help", "--help-extra"].map(|option| Outcome::of(jdk_tool("java").arg(option)).success()).concat();
    let heads = help.lines().filter(|line| line.starts_with("    -")).map(|line| line.trim_start().split("  ").next());
    let spellings =
        heads.flatten().flat_map(|head| head.split([' ', '\t']).take_while(|it| it.starts_with(['-', '|'])));
    let examples: BTreeSet<_> = spellings.filter(|&word| word != "|").map(example_of).collect();
    assert!(examples.len() > 70, "{examples:?}");
    let (folder, manual) = (tempfile::tempdir().unwrap(), fs::read_to_string(project_path("docs/flags.md")).unwrap());
    for example in examples {
        let mut lanner = Command::new(LANNER);
        let outcome = Outcome::of(lanner.args(example.split(' ')).arg("-version").current_dir(&folder));
        let name = example.split([' ', ':', '=']).next().unwrap();
        if REFUSED.contains(&&*example) {
            let is_named = outcome.stderr.contains(name) || outcome.stderr.contains("absent");
            assert!(outcome.status == Some(1) && is_named && !outcome.stderr.contains("Unrecognized"), "{outcome:?}");
        } else {
            assert_eq!(outcome.status, Some(0), "{example}: {outcome:?}");
        }
        let name = name.trim_end_matches("16m").trim_end_matches("absent");
        assert!(manual.contains(&format!("`{name}")), "{name} is not in the manual");
    }
}

#[test]
fn each_of_hotspots_log_tags_can_be_selected() {
    let help = Outcome::of(jdk_tool("java").arg("-Xlog:help")).success();
    let tags = help.split_once("Available log tags:\n").unwrap().1.lines().next().unwrap();
    let selections: Vec<_> = tags.split(',').map(|tag| format!("{}*=off", tag.trim())).collect();
    assert!(selections.len() > 100);
    assert_eq!(hello().run(&format!("-Xlog:{}", selections.join(","))).success(), "Hello\n");
}

#[test]
fn the_logs_of_common_start_scripts_go_to_their_files_alone() {
    let program = Program::from_files(&["tests/programs/options/Garbage.java"]);
    for (selections, line) in [
        ("gc*:file=gc.log:time,tags", "[gc,start"),
        ("gc*,gc+age=trace,safepoint:file=gc.log:utctime,level,pid,tags", "- age   1: "),
        ("gc=info,heap*=trace,age*=debug,safepoint=info,promotion*=trace:file=gc.log:time,uptime,pid,tid", "Promoted "),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let flags = format!("-Xmn1m -Xlog:async -Xlog:{selections}:filecount=2,filesize=4k");
        assert_eq!(Outcome::of(program.command(Command::new(LANNER), &flags).current_dir(&folder)).success(), "");
        let files =
            ["gc.log", "gc.log.0", "gc.log.1"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
        assert!(files.concat().contains(line) && fs::read_dir(&folder).unwrap().count() == 3, "{files:?}");
    }
}

#[test]
fn the_other_jdks_do_alike() {
    support::jdks::repeat_on_other_jdks(&[
        "each_flag_is_known_with_its_kind_of_value_and_is_in_the_manual",
        "a_program_runs_with_all_of_hotspots_values",
        "each_option_of_the_help_is_accepted_or_refused_by_name",
        "each_of_hotspots_log_tags_can_be_selected",
    ]);
}
