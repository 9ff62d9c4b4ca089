//! What the VM does when it runs out of address space, when a compiler fails, and when it crashes.

mod support;

use std::fs;
use std::process::Command;

use support::tools::assert_has;
use support::{LANNER, Outcome, Program};

fn limited(option: &str) -> Command {
    let mut command = Command::new("prlimit");
    command.args([option, LANNER]);
    command
}

#[test]
fn a_lack_of_address_space_is_an_error_that_a_program_survives() {
    let program = Program::from_files(&["tests/programs/limits/Exhaustion.java"]);
    let output = Outcome::of(&mut program.command(limited("--as=4000000000"), "")).success();
    let no_thread = "unable to create native thread: possibly out of memory or process/resource limits reached";
    assert_eq!(output, format!("Java heap space\n{no_thread} 1088890\na new thread runs\n"));
}

#[test]
fn too_little_address_space_is_said_at_the_start() {
    for (limit, flag, cause) in [
        ("--as=400000000", "-Xmx64m", "Could not reserve space for class metadata"),
        ("--as=3000000000", "-Xmx8g", "Could not reserve enough space"),
        ("--as=3000000000", "-XX:ReservedCodeCacheSize=1g", "Could not reserve the code cache"),
        ("--as=3000000000", "-Xss1g", "Could not start the main thread"),
    ] {
        let outcome = Outcome::of(limited(limit).args([flag, "-version"]));
        assert!(outcome.status == Some(1) && outcome.stderr.contains(cause), "{limit} {flag}: {outcome:?}");
    }
}

#[test]
fn a_panic_in_a_compiler_ends_only_its_compile() {
    let program = Program::from_files(&["tests/programs/core/Dispatch.java"]);
    let flags = "-Xbatch -XX:+StressBailout -XX:StressSeed=1";
    assert_eq!(program.run(flags).success(), program.reference().success());
    let log = program.run(&format!("{flags} -XX:+PrintCompilation")).success();
    let (_, afterwards) = log.split_once("COMPILE SKIPPED: the compiler panicked: StressBailout").unwrap();
    assert!(afterwards.contains(" 4       Dispatch"), "{log}");
}

/// Stderr and the report.
fn crash(flags: &str) -> (String, String) {
    let program = Program::from_files(&["tests/programs/limits/Crash.java"]);
    let outcome = Outcome::of(program.command(limited("--core=0"), flags).current_dir(&program.classes));
    assert_eq!(outcome.status, None, "{outcome:?}");
    let (_, path) = outcome.stderr.split_once("# The full report is in ").unwrap();
    let report = fs::read_to_string(program.classes.path().join(path.trim_end())).unwrap();
    (outcome.stderr, report)
}

#[test]
fn a_crash_in_compiled_code_names_the_method_and_its_level() {
    let (stderr, report) = crash("-Xbatch -Dcalls=10000 -XX:+DeoptimizeALot -XX:StressSeed=7");
    let summary = ["SIGSEGV", "address 0x10", "# In Crash::poke(J)V (level 4, compile #", "-XX:StressSeed=7"];
    assert_has(&stderr, &summary);
    assert_has(&stderr, &["./hs_err_pid"]);
    assert_has(&report, &summary);
    let details = ["Crash::main at bci", "line 26 (level 0)", "level 4 Crash::poke compiled", "DeoptimizeALot = true"];
    assert_has(&report, &details);
}

#[test]
fn a_crash_in_the_runtime_shows_native_and_java_frames() {
    let (stderr, report) = crash("-Xint -Dcalls=1 -XX:ErrorFile=report.txt");
    assert_has(&stderr, &["# In native code: ", "is in report.txt"]);
    assert_has(
        &report,
        &["natives/builtin/memory.rs", "Unsafe::putLong (native)", "Crash::poke at bci 5, line 18", "-Xint"],
    );
}
