//! Loading, linking and their errors (JVMS chapter 5): each program prints what HotSpot's interpreter prints.

mod support;

use support::Program;

/// For a program that has no hot code.
const DEFAULT: &[&str] = &[""];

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
    BootPackages DEFAULT,
    CircularLoadRace DEFAULT,
    SystemAssertions DEFAULT,
    UnlockedLoader DEFAULT,
}
