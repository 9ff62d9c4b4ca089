//! Loading, linking and their errors (JVMS chapter 5): each program prints what HotSpot's interpreter prints.

mod support;

use support::Program;

/// For a program that has no hot code.
const DEFAULT: &[&str] = &[""];
const EACH_EXECUTOR: &[&str] = &["-Xint", "-Xbatch -XX:TieredStopAtLevel=1", "-Xbatch"];

fn conforms(name: &str, modes: &[&str]) {
    let program = Program::from_files(&[&format!("tests/programs/linking/{name}.java")]);
    let expected = program.reference().success();
    assert!(!expected.is_empty());
    for mode in modes {
        assert_eq!(program.run(mode).success(), expected, "[{mode}]");
    }
}

macro_rules! programs {
    ($($name:ident $modes:expr,)*) => {$(
        #[test]
        #[allow(non_snake_case)]
        fn $name() {
            conforms(stringify!($name), $modes);
        }
    )*};
}

programs! {
    BacktraceField &["-Dread=true"],
    BootPackages DEFAULT,
    CircularLoadRace DEFAULT,
    ConstantPoolViews DEFAULT,
    FailedInitCause DEFAULT,
    HandlerLoopSafepoint EACH_EXECUTOR,
    IndyRetry DEFAULT,
    InterfaceSuperReceiver EACH_EXECUTOR,
    LinkageMessages DEFAULT,
    LinkingRules &["", "-esa", "-Xcomp -XX:TieredStopAtLevel=1"],
    LockAtStackEnd EACH_EXECUTOR,
    MethodTypeAccess DEFAULT,
    ModuleConflicts DEFAULT,
    OomTrace DEFAULT,
    ReflectionErrors DEFAULT,
    RefusedFiles DEFAULT,
    SerialLoaders DEFAULT,
    SuperCallPastStatic DEFAULT,
    SystemAssertions DEFAULT,
    UnlockedLoader DEFAULT,
}
