//! Signals that a program survives, and those that it shares with native code.

mod support;

use std::process::Command;

use support::native::{NativeProgram, java_home};
use support::{LANNER, Outcome, Program};

fn program(name: &str) -> Program {
    Program::from_files(&[&format!("tests/programs/signals/{name}.java")])
}

/// Lanner, started by another command.
fn under(launcher: &str, option: &str) -> Command {
    let mut command = Command::new(launcher);
    command.args([option, LANNER]);
    command
}

/// Level 4 lets the access to a null fault.
fn faults(vm: Command) -> (NativeProgram, Command) {
    let native = NativeProgram::build("Faults", "faults.c");
    let command = native.command(vm, "-Xbatch");
    (native, command)
}

#[test]
fn an_access_to_a_truncated_mapping_is_an_error_at_every_level() {
    let program = program("LostPages");
    for mode in ["-Xint", "-Xbatch -XX:TieredStopAtLevel=1", "-Xbatch"] {
        let output = program.run(mode).success();
        assert_eq!(output.lines().filter(|line| line.ends_with(": InternalError")).count(), 13, "[{mode}]\n{output}");
    }
}

#[test]
fn a_write_past_the_limit_on_file_size_throws() {
    assert_eq!(program("FileSizeLimit").run("").success(), "caught File too large\n");
}

#[test]
fn sigterm_ends_a_process_that_has_inherited_a_full_mask() {
    let outcome = Outcome::of(&mut program("Terminated").command(under("env", "--block-signal"), ""));
    assert_eq!((outcome.status, &*outcome.stdout), (Some(143), "the hook ran\n"));
}

#[test]
fn a_thread_that_has_blocked_all_signals_can_meet_a_null() {
    let (_native, mut command) = faults(Command::new(LANNER));
    assert_eq!(Outcome::of(command.arg("blocked")).success(), "caught\n");
}

#[test]
fn an_earlier_handler_gets_the_faults_that_are_not_the_vms() {
    let (native, mut command) = faults(Command::new(LANNER));
    command.env("LD_PRELOAD", &native.library).env("EARLIER_HANDLER", "1");
    assert_eq!(Outcome::of(command.arg("earlier handler")).success(), "caught\nsurvived: true\n");
}

#[test]
fn with_libjsig_so_does_a_later_one() {
    let (_native, mut command) = faults(Command::new(LANNER));
    command.env("LD_PRELOAD", java_home().join("lib/libjsig.so"));
    assert_eq!(Outcome::of(command.arg("later handler")).success(), "caught\nsurvived: true\n");
}

#[test]
fn a_crash_report_goes_on_after_a_section_that_waits_for_a_lock() {
    let (native, mut command) = faults(under("prlimit", "--core=0"));
    let outcome = Outcome::of(command.arg("crash"));
    let (_, path) = outcome.stderr.split_once("# The full report is in ").expect(&outcome.stderr);
    let report = std::fs::read_to_string(native.program.classes.path().join(path.trim_end())).unwrap();
    assert!(outcome.status.is_none() && report.contains("Faults::crashWhileLinkerIsLocked (native)"), "{report}");
}
