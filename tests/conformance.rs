//! Each program prints what HotSpot's interpreter prints, and exits alike, at every level.

mod support;

use support::Program;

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
const STRESS: &str = "-Xbatch -XX:+ScavengeALot -XX:ScavengeALotInterval=5000 -XX:+VerifyAfterGC";

fn conforms(path: &str, modes: &[&str]) -> Program {
    let program = Program::from_files(&[&format!("tests/programs/{path}.java")]);
    let expected = program.reference();
    assert!(!expected.stdout.is_empty(), "{expected:?}");
    for mode in modes {
        let actual = program.run(mode);
        assert_eq!((actual.status, &actual.stdout), (expected.status, &expected.stdout), "[{mode}] {}", actual.stderr);
    }
    program
}

/// The language's semantics in hot code, so each must also get to level 4 with no compile given up.
fn core(name: &str) {
    let cache = tempfile::TempDir::new().unwrap();
    let cached = format!("-Xbatch -XX:JitCache={}", cache.path().display());
    let log = conforms(&format!("core/{name}"), &[&MODES[..], &[&cached, &cached]].concat())
        .run("-Xbatch -XX:+PrintCompilation")
        .success();
    assert!(log.contains(&format!(" 4       {name}")), "{log}");
    assert!(!log.contains("COMPILE SKIPPED"), "{log}");
}

fn platform(name: &str) {
    let cache = tempfile::TempDir::new().unwrap();
    let cached = format!("-XX:CompileThresholdScaling=0.1 -XX:JitCache={}", cache.path().display());
    conforms(
        &format!("platform/{name}"),
        &["", "-Xint", "-Xbatch", "-Xbatch -XX:TieredStopAtLevel=3", &cached, &cached],
    );
}

macro_rules! programs {
    ($check:ident: $($name:ident)*) => {
        #[allow(non_snake_case)]
        mod $check {
            $(
                #[test]
                fn $name() {
                    super::$check(stringify!($name));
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
    SharedScopes StackInspection ThreadStates Threads UninitializedInLoop Unloading Vectors
}

#[test]
fn roots_survive_constant_collection_in_every_tier() {
    conforms("core/GcRoots", &[STRESS, &format!("{STRESS} -XX:TieredStopAtLevel=3")]);
    conforms("core/ManyArguments", &[STRESS]);
}

#[test]
fn the_boot_survives_constant_collection() {
    conforms("Hello", &["-XX:+ScavengeALot -XX:ScavengeALotInterval=20 -XX:+VerifyAfterGC"]);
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
fn a_handler_that_has_never_run_catches_an_overflow() {
    conforms("FirstCatch", &MODES);
}

#[test]
fn a_shortcut_does_what_its_call_does() {
    let program = conforms("Shortcuts", &MODES);
    conforms("Shortcuts", &["-Xbatch -XX:TieredStopAtLevel=1 -XX:+ScavengeALot -XX:+VerifyAfterGC"]);
    let log = program.run("-Xbatch -XX:TieredStopAtLevel=1 -XX:+PrintInlining").success();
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
