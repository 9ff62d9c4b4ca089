//! Each program prints what HotSpot's interpreter prints, and exits alike, at every level and on every JDK.

mod support;

use support::Program;
use support::jdks::{on_each_jdk, on_jdks, share_of};

const MODES: [&str; 8] = [
    "",
    "-Xint",
    "-Xbatch",
    "-Xbatch -XX:TieredStopAtLevel=1",
    "-Xbatch -XX:TieredStopAtLevel=2",
    "-Xbatch -XX:TieredStopAtLevel=3",
    "-Xbatch -XX:-TieredCompilation",
    "-Xbatch -XX:-UseCompressedOops",
];
const OTHER_SURROUNDINGS: &str = "-Xmx700m -XX:ActiveProcessorCount=3 -Duser.language=tr -Duser.country=TR \
                                  -Dfile.encoding=ISO-8859-9 --add-opens=java.base/java.util=ALL-UNNAMED";
const STRESS: &str = "-Xbatch -XX:+ScavengeALot -XX:ScavengeALotInterval=5000 -XX:+VerifyAfterGC";

fn compile(path: &str) -> Program {
    Program::from_files(&[&format!("tests/programs/{path}.java")])
}

fn conforms(path: &str, modes: &[&str]) -> Program {
    let program = compile(path);
    check(&program, modes);
    program
}

fn check(program: &Program, modes: &[impl AsRef<str>]) {
    let expected = program.reference();
    assert!(!expected.stdout.is_empty(), "{expected:?}");
    for mode in modes.iter().map(AsRef::as_ref) {
        let actual = program.run(mode);
        assert_eq!((actual.status, &actual.stdout), (expected.status, &expected.stdout), "[{mode}] {}", actual.stderr);
    }
}

/// In the share of the modes that falls to the JDK in use. A mode that ends with the flag `JitCache` runs from a cache
/// that a run in other surroundings has filled.
fn conforms_in_share(path: &str, modes: &[&str]) -> Program {
    let (program, cache) = (compile(path), tempfile::TempDir::new().unwrap());
    let complete = |&mode: &&str| match mode.ends_with("JitCache=") {
        true => {
            let mode = format!("{mode}{} -XX:JitCacheExitMillis=100", cache.path().display());
            let status = program.run(&format!("{mode} {OTHER_SURROUNDINGS}")).status;
            assert!(status.is_some() && cache.path().read_dir().unwrap().count() > 0, "[{mode}] {status:?}");
            mode
        }
        false => mode.to_owned(),
    };
    check(&program, &Vec::from_iter(share_of(modes).map(complete)));
    program
}

/// The language's semantics in hot code, so each must also get to level 4 with no compile given up.
fn core(name: &str) {
    let program = conforms_in_share(&format!("core/{name}"), &[&MODES[..], &["-Xbatch -XX:JitCache="]].concat());
    for flags in share_of(&["-Xbatch -XX:+PrintCompilation"]) {
        let log = program.run(flags).success();
        assert!(log.contains(&format!(" 4       {name}")), "{log}");
        assert!(!log.contains("COMPILE SKIPPED"), "{log}");
    }
}

fn platform(name: &str) {
    let cached = "-XX:CompileThresholdScaling=0.1 -XX:JitCache=";
    conforms_in_share(
        &format!("platform/{name}"),
        &["-Xint", "", "-Xbatch", cached, "-Xbatch -XX:TieredStopAtLevel=3"],
    );
}

macro_rules! programs {
    ($check:ident: $($name:ident)*) => {
        #[allow(non_snake_case)]
        mod $check {
            $(
                #[test]
                fn $name() {
                    super::on_each_jdk(|| super::$check(stringify!($name)));
                }
            )*
        }
    };
}

programs! { core:
    ArrayOps ClassInit Dispatch ExceptionFlow FloatEdges GcRoots IntegerEdges LoopLimits ManyArguments NarrowTypes
    StackOverflowRecovery Switches
}

programs! { platform:
    Beans Contention DeadLocals ExitPaths FilesAndText Handles HeldLocks LanguageFeatures LoaderConstraints Loaders LongWalks LoopbackEcho OutOfMemoryRecovery References Reflection
    StackInspection ThreadStates Threads UninitializedInLoop Unloading Vectors
}

#[test]
fn shared_scopes_of_the_incubating_foreign_api_close() {
    on_jdks(&[17], || _ = conforms("platform/SharedScopes", &["", "-Xint", "-Xbatch"]));
}

#[test]
fn roots_survive_constant_collection_in_every_tier() {
    conforms("core/GcRoots", &[STRESS, &format!("{STRESS} -XX:TieredStopAtLevel=3")]);
    conforms("core/ManyArguments", &[STRESS]);
}

#[test]
fn the_boot_survives_constant_collection() {
    on_each_jdk(|| _ = conforms("Hello", &["-XX:+ScavengeALot -XX:ScavengeALotInterval=20 -XX:+VerifyAfterGC"]));
}

/// At this interval, a promotion fills the card that the collector is about to clean.
#[test]
fn promoted_objects_keep_their_card_marks() {
    conforms("QuickTier", &["-Xint -XX:+ScavengeALot -XX:+VerifyAfterGC"]);
}

#[test]
fn the_quick_tier_handles_its_corners() {
    let log = conforms("QuickTier", &MODES).run("-Xbatch -XX:TieredStopAtLevel=3 -XX:+PrintCompilation").success();
    assert!(log.contains(" 3       QuickTier::late") && !log.contains("COMPILE SKIPPED"), "{log}");
    conforms("QuickTier", &["-Xbatch -XX:TieredStopAtLevel=3 -XX:+ScavengeALot -XX:+VerifyAfterGC"]);
}

#[test]
fn a_check_that_first_fails_in_quick_code_throws_as_in_the_interpreter() {
    const LEVEL_1: &str = "-Xbatch -XX:TieredStopAtLevel=1";
    let program = conforms("LateFailures", &[LEVEL_1, "-Xbatch -XX:TieredStopAtLevel=2", "-Xbatch"]);
    let tests_for_null = |switch: &str| {
        let code = program.run(&format!("{LEVEL_1} -XX:CompileCommand=print,LateFailures::fields {switch}")).success();
        code.matches(": test r").count()
    };
    assert_eq!(["", "-XX:-ImplicitNullChecks"].map(tests_for_null), [0, 4]);
}

#[test]
fn a_handler_that_has_never_run_catches_an_overflow() {
    conforms("FirstCatch", &MODES);
}

#[test]
fn a_callee_that_is_inlined_whole_does_what_its_call_does() {
    const LEVEL_1: &str = "-Xbatch -XX:TieredStopAtLevel=1 -XX:C1MaxInlineSize=60";
    let collecting = format!("{LEVEL_1} -XX:+ScavengeALot -XX:ScavengeALotInterval=20 -XX:+VerifyAfterGC");
    let program = conforms("InlinedCallees", &[LEVEL_1, &collecting, "-Xcomp -XX:TieredStopAtLevel=1"]);
    let log = program.run(&format!("{LEVEL_1} -XX:+PrintInlining")).success();
    for name in ["::longer", "::swapped", "::twice", "::outer", "::checked", "::never", "::scale", "$Link::before"] {
        let is_inlined = |line: &str| line.contains(&format!("InlinedCallees{name} (")) && line.ends_with("inline");
        assert!(log.lines().any(is_inlined), "{name}\n{log}");
    }
}

#[test]
fn a_shortcut_does_what_its_call_does() {
    let program = conforms("Shortcuts", &MODES);
    conforms("Shortcuts", &["-Xbatch -XX:TieredStopAtLevel=1 -XX:+ScavengeALot -XX:+VerifyAfterGC"]);
    let log = program.run("-Xbatch -XX:TieredStopAtLevel=2 -XX:+PrintInlining").success();
    let is_inlined =
        |name: &str| log.lines().any(|it| it.contains(&format!("Shortcuts::{name} (")) && it.ends_with("inline"));
    for name in
        ["push", "pop", "name", "narrowed", "storeThenDivide", "peek", "depth", "weight", "orNew", "mix", "many"]
    {
        assert!(is_inlined(name), "{name}\n{log}");
    }
    // What they load may be what they have yet to store.
    assert!(!is_inlined("storeThenRead") && !is_inlined("storeThenLoad"), "{log}");
}
