//! A user's native library sees what it sees on HotSpot.

mod support;

use std::process::Command;

use support::native::NativeProgram;
use support::{LANNER, Outcome, jdk_tool};

fn conforms(native: &NativeProgram, modes: &[&str]) -> String {
    let expected = Outcome::of(&mut native.command(jdk_tool("java"), "-Xint")).success();
    for mode in modes {
        assert_eq!(Outcome::of(&mut native.command(Command::new(LANNER), mode)).success(), expected, "[{mode}]");
    }
    expected
}

#[test]
fn a_library_uses_the_whole_interface() {
    conforms(
        &NativeProgram::build("Jni", "library.c"),
        &["", "-Xint", "-Xbatch", "-XX:+ScavengeALot -XX:+VerifyAfterGC"],
    );
}

#[test]
fn a_library_relies_on_the_corners_of_the_interface() {
    let output = conforms(&NativeProgram::build("Corners", "corners.c"), &["-Xint", "-Xbatch"]);
    assert!(output.ends_with("the atexit handler finds no VM\nthe destructor ran\n"), "{output}");
}

#[test]
fn compiled_code_calls_natives_of_every_shape() {
    let modes = [
        "-Xint",
        "-Xbatch",
        "-Xbatch -XX:TieredStopAtLevel=1",
        "-Xbatch -XX:+ScavengeALot -XX:ScavengeALotInterval=500",
    ];
    let output = conforms(&NativeProgram::build("HotCalls", "hot_calls.c"), &modes);
    assert!(output.contains("deleted references are reused: true true") && !output.contains("false"), "{output}");
}

#[test]
fn a_fatal_error_prints_the_stack_and_aborts() {
    let mut limited = Command::new("prlimit");
    limited.args(["--core=0", LANNER]);
    let outcome = Outcome::of(NativeProgram::build("Corners", "corners.c").command(limited, "").arg("fatal"));
    let start = "FATAL ERROR in native method: no way on\n\tat Corners.giveUp(Native Method)\n\tat Corners.main(";
    assert!(outcome.status.is_none() && outcome.stdout.starts_with(start), "{outcome:?}");
}

#[test]
fn loading_a_library_leaves_the_floating_point_modes_alone() {
    let native = NativeProgram::build("FastMath", "fast_math.c");
    assert_eq!(Outcome::of(&mut native.command(Command::new(LANNER), "")).success(), "2\n");
}
