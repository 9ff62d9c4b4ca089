//! The foreign function and memory API, on the JDKs that have it.

mod support;

use std::process::Command;

use support::jdks::{on_jdks, release};
use support::native::NativeProgram;
use support::{LANNER, Outcome, Program, jdk_tool};

const JDKS: &[u16] = &[21, 25];
/// Takes the class library's adapter of each downcall to level 4, and the methods under whose frames upcalls run.
const DIRECT_CALLS: &str = "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=200 -XX:+VerifySSA \
    -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,*DowncallStub*::invoke \
    -XX:CompileCommand=compileonly,Foreign::survive -XX:CompileCommand=compileonly,Foreign::descend";

fn lanner() -> Command {
    Command::new(LANNER)
}

#[test]
fn each_tier_calls_c_and_is_called_back() {
    on_jdks(JDKS, || {
        let native = NativeProgram::build("Foreign", "foreign.c");
        let run = |vm, flags: &str| Outcome::of(&mut native.command(vm, flags)).success();
        let expected = run(jdk_tool("java"), "-Xint");
        let stressed = format!("{DIRECT_CALLS} -XX:+ScavengeALot -XX:ScavengeALotInterval=3000 -XX:+DeoptimizeALot");
        let logged = format!("{DIRECT_CALLS} -XX:+PrintInlining -XX:PrintToFile=inlining");
        for mode in ["-Xint", "-Xbatch -XX:TieredStopAtLevel=1", &logged, &stressed] {
            assert_eq!(run(lanner(), mode), expected, "[{mode}]");
        }

        let log = std::fs::read_to_string(native.program.classes.path().join("inlining")).unwrap();
        let is_direct = |line: &&str| line.contains("linkToNative") && line.ends_with("(intrinsic)");
        assert!(log.lines().filter(is_direct).count() > 50 && !log.contains("COMPILE SKIPPED"), "{log}");

        for (way, words) in [("throwing", "IllegalStateException: in an upcall"), ("critical", "a critical function")] {
            let outcome = Outcome::of(native.command(lanner(), "").arg(way));
            assert!(outcome.status == Some(1) && outcome.stderr.contains(words), "{outcome:?}");
        }
    });
}

const LOOPS: &str = "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=200 -XX:-UseOnStackReplacement \
    -XX:TargetCPU=x86-64-v3 -XX:+VerifySSA -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,*$Loops::*";

#[test]
fn loops_over_segments_lose_their_checks_and_are_vectorized() {
    on_jdks(JDKS, || {
        let program = Program::from_files(&["tests/programs/foreign/SegmentLoops.java"]);
        for setting in ["-Dkind=confined", "-Dkind=both -Dpollutes=true"] {
            let flags = format!("{LOOPS} {setting} -XX:ExplainJit=*$Loops::*");
            let log = Outcome::of(program.command(lanner(), &flags).arg("none")).success();
            let expected = Outcome::of(program.command(jdk_tool("java"), setting).arg("none")).success();
            assert!(log.starts_with(&expected), "{expected}\n{log}");
            for name in ["byIntIndex", "byLongOffset", "ofBytes", "byHandle", "falling"] {
                let is_verdict = |line: &&str| line.contains(&format!("({name} @")) && line.contains("vectorized");
                let verdicts: Vec<&str> = log.lines().filter(is_verdict).collect();
                assert!(
                    !verdicts.is_empty() && verdicts.iter().all(|it| it.contains("is vectorized")),
                    "{name}\n{log}"
                );
            }
            assert!(!log.contains("COMPILE SKIPPED") && !log.contains(" deoptimized "), "{log}");
        }
    });
}

#[test]
fn a_check_that_has_left_a_loop_fails_in_the_same_iteration() {
    let faults = [
        ("beyond", "-Dkind=both"),
        ("before", "-Dkind=heap"),
        ("misaligned", "-Dkind=global"),
        ("stride", "-Dkind=shared"),
        ("wrapping", "-Dkind=global"),
        ("wrappingInt", "-Dkind=heap"),
        ("readOnly", "-Dkind=shared"),
        ("closed", "-Dkind=confined"),
        ("foreign", "-Dkind=confined -Dpollutes=true"),
    ];
    on_jdks(&[25], || {
        let program = Program::from_files(&["tests/programs/foreign/SegmentLoops.java"]);
        for (fault, setting) in faults {
            let run = |vm, flags| Outcome::of(program.command(vm, &format!("{flags} {setting}")).arg(fault)).success();
            let expected = run(jdk_tool("java"), "");
            assert!(expected.contains("Exception"), "[{fault}] {expected}");
            assert_eq!(run(lanner(), LOOPS), expected, "[{fault}]");
        }
    });
}

#[test]
fn a_shared_arena_closes_under_other_threads() {
    on_jdks(JDKS, || {
        let program = Program::from_files(&["tests/programs/foreign/ClosedArenas.java"]);
        for mode in ["-Xint", "-Xbatch -XX:TieredStopAtLevel=1", "-Xbatch"] {
            let output = program.run(mode).success();
            assert_eq!(output.matches("was refused 8 times").count(), 4, "[{mode}] {output}");
        }
    });
}

#[test]
fn native_access_is_granted_as_on_hotspot() {
    on_jdks(JDKS, || {
        let source = "// flags: --enable-preview\npublic class Main { public static void main(String[] args) { \
            System.out.println(java.lang.foreign.MemorySegment.NULL.reinterpret(1).byteSize()); } }";
        let program = Program::from_source("Main", source);
        let (jar, manifest) = (program.classes.path().join("main.jar"), program.classes.path().join("manifest"));
        std::fs::write(&manifest, "Main-Class: Main\nEnable-Native-Access: ALL-UNNAMED\n").unwrap();
        let mut packing = jdk_tool("jar");
        Outcome::of(packing.arg("cfm").args([&jar, &manifest]).arg("Main.class").current_dir(&program.classes))
            .success();

        let mut ways = vec!["Main", "--enable-native-access=ALL-UNNAMED Main", "--enable-native-access=java.sql Main"];
        if release() >= 25 {
            ways.extend(["--illegal-native-access=allow Main", "--illegal-native-access=deny Main"]);
            ways.extend(["--illegal-native-access=deny -jar main.jar", "--illegal-native-access=never Main"]);
        }
        for way in ways {
            let [ours, theirs] = [lanner(), jdk_tool("java")].map(|mut vm| {
                let outcome =
                    Outcome::of(vm.arg("--enable-preview").args(way.split(' ')).current_dir(&program.classes));
                // The message of a refusal has the module's identity hash.
                (outcome.status, outcome.stdout, outcome.stderr.split('@').next().map(String::from))
            });
            assert_eq!(ours, theirs, "[{way}]");
        }
    });
}
