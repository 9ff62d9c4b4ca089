//! The flags that choose what the VM prints, and where.

mod support;

use std::process::Command;

use support::ir::{Log, looping};
use support::{LANNER, Outcome, Program};
use tempfile::TempDir;

const SUM: &str = "static int[] cells = new int[2000];
    static int test(int[] a) { int sum = 0; for (int each : a) sum += each; return sum; }";

fn headings(log: &Log) -> Vec<&str> {
    log.0.lines().filter_map(|line| line.strip_prefix("== Main::test: ")?.strip_suffix(" ==")).collect()
}

fn hello(flags: &str) -> Outcome {
    Program::from_files(&["tests/programs/Hello.java"]).run(flags)
}

#[test]
fn only_the_chosen_phases_are_printed_and_each_in_full() {
    let program = looping(SUM, "test(cells);");
    let (all, two) = (Log::with(&program, ""), Log::with(&program, "-XX:PrintIRPhase=llvm,ssa"));
    assert_eq!(headings(&two), ["SSA after the passes", "LLVM IR after optimization"]);
    assert_eq!(two.ssa(), all.ssa());

    assert_eq!(all.last("SSA after load speculation"), "(no change)\n");
    let unchanged = Log::with(&program, "-XX:PrintIRPhase=speculation");
    assert!(unchanged.last("SSA after load speculation").contains("load_element<int>"), "{}", unchanged.0);
}

/// The names are the VM's, and the passes the compiler's.
#[test]
fn each_pass_has_a_phase() {
    let phases = std::fs::read_to_string(support::project_path("vm/src/observe/logs/views/phases.rs")).unwrap();
    let mut grep = Command::new("grep");
    grep.args(["-rhoP", r#"(after_pass|show_ssa)\(\w+, "\K[^"]+"#]).arg(support::project_path("llvm-tier/src"));
    let passes = Outcome::of(&mut grep).success();
    assert!(passes.lines().count() > 10);
    passes.lines().for_each(|pass| assert!(phases.contains(&format!("\"SSA after {pass}\"")), "{pass}"));
}

#[test]
fn a_phase_that_is_unknown_or_has_no_method_is_refused() {
    for (flags, cause) in [
        ("-XX:PrintIR=A::f -XX:PrintIRPhase=ssa,lvm", "PrintIRPhase: 'lvm' is none of built, "),
        ("-XX:PrintIRPhase=ssa", "PrintIRPhase needs -XX:PrintIR=PATTERN"),
        ("-XX:PrintIR=A::f,B", "Improperly specified VM option 'PrintIR=A::f,B'"),
        ("-XX:PrintToFile=/no/such/folder/log", "Error opening log file '/no/such/folder/log'"),
    ] {
        let outcome = hello(flags);
        assert!(outcome.status == Some(1) && outcome.stderr.contains(cause), "{outcome:?}");
    }
}

#[test]
fn patterns_add_up_and_each_that_matches_nothing_is_named_at_exit() {
    let members = "static int f(int x) { return x + 1; } static int g(int x) { return x + 2; } static void cold() {}";
    let outcome = looping(members, "f(i); g(i);").run(
        "-Xbatch -XX:PrintIRPhase=ssa -XX:PrintIR=Main::f,Mian::f -XX:PrintIR=Main::g,Main::cold \
         -XX:PrintOnly=Main::f,Main::cold -XX:ExplainJit=Main::f,Main::h,java.lang.Object::toString",
    );
    assert_eq!(
        outcome.stderr,
        "Lanner warning: PrintIR=Mian.f matches no loaded method with bytecode\n\
         Lanner warning: PrintIR=Main.cold matches no method that was compiled at level 4\n\
         Lanner warning: PrintOnly=Main.cold matches no method that was compiled\n\
         Lanner warning: ExplainJit=Main.h matches no loaded method with bytecode\n"
    );
    let output = outcome.success();
    assert!(output.contains("== Main::f: SSA") && output.contains("== Main::g: SSA"), "{output}");
}

#[test]
fn the_vms_output_can_leave_stdout_to_the_program() {
    let (program, folder) = (Program::from_files(&["tests/programs/Hello.java"]), TempDir::new().unwrap());
    let (logs, own) = ("-XX:ExplainJit=Hello::main -Xlog:class+load::none", program.run("").success());
    let has_logs = |text: &str| text.contains("== Hello::main") && text.contains("java.lang.Object source:");

    let to_stderr = program.run(&format!("{logs} -XX:+DisplayVMOutputToStderr"));
    assert!(to_stderr.stdout == own && has_logs(&to_stderr.stderr), "{to_stderr:?}");

    let mut command = program.command(Command::new(LANNER), &format!("{logs} -XX:PrintToFile=vm.log"));
    let to_file = Outcome::of(command.current_dir(&folder));
    assert!(to_file.stdout == own && to_file.stderr.is_empty(), "{to_file:?}");
    assert!(has_logs(&std::fs::read_to_string(folder.path().join("vm.log")).unwrap()));
}
