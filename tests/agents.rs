//! The agents of `java.lang.instrument`, and the redefinition of classes at every level.

mod support;

use std::path::PathBuf;
use std::process::Command;

use support::agent::{ALL_ABILITIES, jar};
use support::{LANNER, Outcome, Program, jdk_tool, project_path};
use tempfile::TempDir;

const EVERY_LEVEL: [&str; 7] = [
    "-Xint",
    "-Xbatch -XX:TieredStopAtLevel=1",
    "-Xbatch -XX:TieredStopAtLevel=2",
    "-Xbatch -XX:TieredStopAtLevel=3",
    "-Xbatch -XX:+VerifySSA",
    "-XX:-TieredCompilation",
    "",
];

/// A program that `Agent` lends its `Instrumentation` to.
struct Instrumented {
    program: Program,
    option: String,
}

impl Instrumented {
    fn new(name: &str) -> Instrumented {
        let program =
            Program::from_files(&[&format!("tests/programs/agents/{name}.java"), "tests/programs/agents/Agent.java"]);
        let jar = jar(program.classes.path(), "agent.jar", &format!("Premain-Class: Agent\n{ALL_ABILITIES}"));
        Instrumented { option: format!("-javaagent:{}=a=b", jar.display()), program }
    }

    fn run(&self, flags: &str) -> String {
        self.program.run(&format!("{} {flags}", self.option)).success()
    }

    fn reference(&self) -> String {
        // HotSpot's interpreter would keep that intrinsic, whatever the method has become.
        let flags = format!("{} -Xint -XX:+UnlockDiagnosticVMOptions -XX:-UseCRC32CIntrinsics", self.option);
        Outcome::of(&mut self.program.command(jdk_tool("java"), &flags)).success()
    }

    fn agrees(&self, modes: &[&str]) {
        let expected = self.reference();
        modes.iter().for_each(|mode| assert_eq!(self.run(mode), expected, "[{mode}]"));
    }
}

#[test]
fn a_running_frame_calls_the_new_body_at_every_level() {
    let program = Instrumented::new("RedefinedCallees");
    program.agrees(&EVERY_LEVEL);
    program.agrees(&["-Xbatch -XX:TieredStopAtLevel=1 -XX:+ScavengeALot"]);
}

#[test]
fn no_thread_runs_an_old_body_once_the_redefinition_has_returned() {
    let program = Instrumented::new("RedefinedUnderThreads");
    for mode in ["-XX:TieredStopAtLevel=1", "-XX:TieredStopAtLevel=3", ""] {
        assert_eq!(program.run(mode), "0 stale, now 1000040\n", "[{mode}]");
    }
}

#[test]
fn a_changed_method_of_the_library_is_no_longer_an_intrinsic() {
    Instrumented::new("RedefinedLibrary").agrees(&EVERY_LEVEL);
}

#[test]
fn a_redefinition_may_change_no_member_and_no_supertype() {
    Instrumented::new("RefusedRedefinitions").agrees(&[""]);
}

#[test]
fn an_option_lets_a_redefinition_add_and_delete_private_methods() {
    let program = Instrumented::new("AddedMethods");
    let flag = "-XX:+AllowRedefinitionToAddDeleteMethods";
    let expected = "[first]\n6000060000\n[second]\nNoSuchMethodError\n200003\n[first]\n100001\nNoSuchMethodError\n\
                    class redefinition failed: attempted to add a method\n";
    for mode in ["-Xint", "-Xbatch -XX:TieredStopAtLevel=1", "-Xbatch"] {
        assert_eq!(program.run(&format!("{flag} {mode}")), expected, "[{mode}]");
    }
}

#[test]
fn a_native_method_that_is_wrapped_keeps_its_function() {
    let program = Instrumented::new("WrappedNatives");
    let expected = "true 0\n60002 calls\n";
    for mode in ["-Xint", "-Xbatch"] {
        assert_eq!(program.run(&format!("-XX:+AllowRedefinitionToAddDeleteMethods {mode}")), expected, "[{mode}]");
    }
}

#[test]
fn a_revision_is_unloaded_once_no_frame_and_no_trace_needs_it() {
    let program = Instrumented::new("EndlessRevisions");
    let folder = TempDir::new().unwrap();
    let observed = format!("-XX:Profile={}/profile.json -XX:+StressConcurrentMark", folder.path().display());
    for mode in ["-Xint", "-XX:CompileThresholdScaling=0.01 -XX:+VerifyAfterGC", &observed] {
        let output = program.run(&format!("-XX:MaxMetaspaceSize=24m {mode}"));
        assert_eq!(output, "400 revisions, and the trace of revision 7 has line 7\n", "[{mode}]");
    }
}

#[test]
fn annotations_keep_their_meaning_through_redefinitions() {
    Instrumented::new("RedefinedReflection").agrees(&[""]);
}

#[test]
fn transformers_run_in_hotspots_order_and_a_retransformation_starts_afresh() {
    let program = Instrumented::new("Transformers");
    // HotSpot 17 goes back to the file from before the redefinition, against the specification. Later releases do not.
    let expected = program.reference().replace("\nmade once\n", "\nredefined once\n");
    assert_eq!(program.run(""), expected);
}

#[test]
fn the_logs_name_the_redefinition_that_has_invalidated_code() {
    let (program, folder) = (Instrumented::new("RedefinedCallees"), TempDir::new().unwrap());
    let (events, xml) = (folder.path().join("events"), folder.path().join("log.xml"));
    let logs = format!("-XX:JitEventLog={} -XX:+LogCompilation -XX:LogFile={}", events.display(), xml.display());
    let story = program.run(&format!("-Xbatch -XX:ExplainJit=RedefinedCallees::statics {logs}"));
    let cause =
        "was invalidated by the redefinition of RedefinedCallees$Subject: it had assumed that no agent redefines";
    assert!(story.contains(cause), "{story}");
    let [events, xml] = [events, xml].map(|file| std::fs::read_to_string(file).unwrap());
    assert!(events.contains("no agent redefines RedefinedCallees$Subject::constant"));
    assert!(events.contains(r#""cause":"redefined""#));
    assert!(xml.contains("<dependency_failed type='evol_method'"));
}

#[test]
fn the_jit_cache_tells_the_revisions_of_a_class_apart() {
    for name in ["RedefinedCallees", "RedefinedLibrary"] {
        let (program, cache) = (Instrumented::new(name), TempDir::new().unwrap());
        let flags = format!("-Xbatch -XX:JitCache={}", cache.path().display());
        program.agrees(&[&flags, &flags, &flags]);
        assert!(cache.path().read_dir().unwrap().next().is_some());
    }
}

#[test]
fn javac_compiles_alike_while_every_class_is_replaced_again_and_again() {
    let agent = Program::from_files(&["tests/programs/agents/Churn.java"]);
    let folder = agent.classes.path();
    jar(folder, "churn.jar", &format!("Premain-Class: Churn\nClass-Path: .\n{ALL_ABILITIES}"));
    let compile = |vm: &mut Command, out: &str| {
        vm.args(["-m", "jdk.compiler/com.sun.tools.javac.Main", "-d", out, "-nowarn"]);
        Outcome::of(vm.args(["Inputs", "Node", "Trial", "Racer", "Shape", "Mortal"].map(source)).current_dir(folder))
            .success();
    };
    compile(&mut jdk_tool("java"), "expected");
    let observers = "-XX:Profile=profile.html -XX:StartFlightRecording:filename=run.jfr,settings=profile \
                     -XX:+LogCompilation -XX:JitEventLog=events -XX:ExplainJit=java.util.HashMap::*";
    let mut lanner = Command::new(LANNER);
    lanner.arg("-javaagent:churn.jar");
    compile(lanner.args(observers.split_whitespace()).arg("-XX:CompileThresholdScaling=0.1"), "actual");
    Outcome::of(Command::new("diff").args(["-r", "expected", "actual"]).current_dir(folder)).success();
    let events = std::fs::read_to_string(folder.join("events")).unwrap();
    assert!(events.contains("no agent redefines java.lang.String::"));
}

fn source(name: &str) -> PathBuf {
    project_path(&format!("fuzz/differential/java/{name}.java"))
}

const GREETER: &str = r#"
import java.lang.instrument.Instrumentation;

public class Greeter {
    public static void premain(String options) {
        if ("fail".equals(options)) throw new IllegalStateException("no start");
        System.out.println("premain " + options + " " + (Greeter.class.getClassLoader() == null));
    }

    public static void agentmain(String options, Instrumentation instrumentation) {
        if ("fail".equals(options)) throw new IllegalStateException("no start");
        System.out.println("agentmain '" + options + "' " + instrumentation.isRetransformClassesSupported());
    }

    public static void main(String[] args) throws Exception {
        System.out.println("main");
        for (int i = 0; i < args.length; i += 2) {
            var vm = com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid());
            try {
                vm.loadAgent(args[i], args[i + 1]);
            } catch (Exception e) {
                System.out.println(e);
            }
        }
    }
}"#;

#[test]
fn agents_start_from_options_from_a_tool_and_from_an_executable_jar() {
    let program = Program::from_source("Greeter", GREETER);
    let folder = program.classes.path();
    jar(folder, "plain.jar", "Premain-Class: Greeter\nAgent-Class: Greeter\nCan-Retransform-Classes: TRUE\n");
    jar(folder, "empty.jar", "");
    jar(folder, "app.jar", "Main-Class: Greeter\nLauncher-Agent-Class: Greeter\nClass-Path: .\n");
    jar(folder, "boot.jar", "Premain-Class: Booted\nBoot-Class-Path: boot%20classes\n");
    let booted = "public class Booted { public static void premain(String options) { \
                  System.out.println(Booted.class.getClassLoader()); } }";
    let booted = Program::from_source("Booted", booted);
    std::fs::create_dir(folder.join("boot classes")).unwrap();
    std::fs::copy(booted.classes.path().join("Booted.class"), folder.join("boot classes/Booted.class")).unwrap();
    for arguments in [
        "-javaagent:plain.jar -javaagent:plain.jar=second Greeter",
        "-javaagent:boot.jar Greeter",
        "-jar app.jar",
        "-Djdk.attach.allowAttachSelf=true Greeter plain.jar one plain.jar fail empty.jar two none.jar three",
    ] {
        let run = |mut vm: Command| Outcome::of(vm.args(arguments.split(' ')).current_dir(folder)).success();
        assert_eq!(run(Command::new(LANNER)), run(jdk_tool("java")), "{arguments}");
    }
    for (option, reason) in [
        ("-javaagent:none.jar", "Error opening zip file or JAR manifest missing : none.jar"),
        ("-javaagent:empty.jar", "Failed to find Premain-Class manifest attribute in empty.jar"),
        ("-javaagent:plain.jar=fail", "IllegalStateException: no start"),
    ] {
        let refused = Outcome::of(Command::new(LANNER).args([option, "Greeter"]).current_dir(folder));
        assert!(
            refused.status == Some(1) && refused.stdout.is_empty() && refused.stderr.contains(reason),
            "{refused:?}"
        );
    }
}

#[test]
fn the_boot_loader_reads_patches_and_the_appended_path() {
    let source = r#"public class Finder { public static void main(String[] args) throws Exception {
        System.out.println(Class.forName("java.util.Extra").getModule());
        System.out.println(Finder.class.getClassLoader() + " " + (Finder.class.getResource("/Finder.class") != null));
        int sum = 0;
        for (int i = 0; i < 100_000; i++) sum += new java.util.zip.CRC32C().getValue();
        System.out.println(sum);
    } }"#;
    let (program, patch) = (Program::from_source("Finder", source), TempDir::new().unwrap());
    let sources = [
        ("Extra.java", "package java.util; public class Extra {}"),
        ("CRC32C.java", "package java.util.zip; public class CRC32C { public long getValue() { return 3; } }"),
    ];
    sources.iter().for_each(|(name, text)| std::fs::write(patch.path().join(name), text).unwrap());
    let mut javac = jdk_tool("javac");
    javac.args(["--patch-module=java.base=.", "-d", "out", "Extra.java", "CRC32C.java"]);
    Outcome::of(javac.current_dir(&patch)).success();
    let (patch, classes) = (patch.path().display(), program.classes.path().display());
    let flags = format!("--patch-module=java.base=/none:{patch}/out -Xbootclasspath/a:/none:{classes}");
    assert_eq!(program.run(&flags).success(), "module java.base\nnull true\n300000\n");
}

#[test]
fn a_class_with_preview_features_loads_only_when_asked_for() {
    let program = Program::from_files(&["tests/programs/Hello.java"]);
    let file = program.classes.path().join("Hello.class");
    let mut bytes = std::fs::read(&file).unwrap();
    bytes[4..6].fill(0xFF);
    std::fs::write(&file, bytes).unwrap();
    assert!(program.run("").stderr.contains("Preview features are not enabled for Hello"));
    assert!(program.run("--enable-preview").success().starts_with("Hello"));
}

#[test]
fn the_other_jdks_do_alike() {
    support::jdks::repeat_on_other_jdks(&[
        "agents_start_from_options_from_a_tool_and_from_an_executable_jar",
        "annotations_keep_their_meaning_through_redefinitions",
        "transformers_run_in_hotspots_order_and_a_retransformation_starts_afresh",
    ]);
}
