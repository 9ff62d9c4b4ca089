//! The JDK's own `jps`, `jcmd` and attach API, against a Lanner that each test starts.

mod support;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use support::jdks::release;
use support::tools::{assert_has, free_port};
use support::{LANNER, Outcome, Program, jdk_tool};

/// `Waiting`, once it has run.
struct Running {
    child: Child,
    output: BufReader<ChildStdout>,
    program: Program,
}

impl Running {
    fn start(flags: &str) -> Running {
        let program =
            Program::from_files(&["tests/programs/tools/Waiting.java", "tests/programs/tools/JmxClient.java"]);
        let mut command = program.command(Command::new(LANNER), flags);
        command.arg("first").current_dir(&program.classes).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut running = Running { output: BufReader::new(child.stdout.take().unwrap()), child, program };
        running.await_ready();
        running
    }

    /// Gives what came before.
    fn await_ready(&mut self) -> String {
        let mut text = String::new();
        while !text.ends_with("ready -1094235136\n") {
            assert_ne!(self.output.read_line(&mut text).unwrap(), 0, "{text}");
        }
        text
    }

    fn work(&mut self) -> String {
        self.child.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
        self.await_ready()
    }

    fn id(&self) -> String {
        self.child.id().to_string()
    }

    fn socket(&self) -> PathBuf {
        format!("/tmp/.java_pid{}", self.id()).into()
    }

    fn jcmd(&self, command: &str) -> String {
        let output = Outcome::of(jdk_tool("jcmd").arg(self.id()).args(command.split(' '))).success();
        output.strip_prefix(&format!("{}:\n", self.id())).expect(&output).into()
    }

    fn jps_line(&self) -> Option<String> {
        let lines = Outcome::of(jdk_tool("jps").arg("-mv")).success();
        lines.lines().find_map(|line| line.strip_prefix(&format!("{} ", self.id()))).map(String::from)
    }

    fn send(&self, request: &[u8]) -> String {
        let (mut stream, mut reply) = (UnixStream::connect(self.socket()).unwrap(), String::new());
        // The VM may hang up on a bad request before all of it is sent.
        _ = stream.write_all(request).and_then(|()| stream.shutdown(std::net::Shutdown::Write));
        _ = stream.read_to_string(&mut reply);
        reply
    }

    fn finish(&mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        _ = self.child.wait();
    }
}

#[test]
fn jps_lists_the_vm_and_nothing_is_left_at_exit() {
    let mut vm = Running::start("-Xmx64m -XX:+StartAttachListener");
    assert_eq!(vm.jps_line().unwrap(), "Waiting first -Xmx64m -XX:+StartAttachListener");
    let user = Outcome::of(Command::new("id").arg("-un")).success();
    let files = [vm.socket(), format!("/tmp/hsperfdata_{}/{}", user.trim(), vm.id()).into()];
    for file in &files {
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o600);
    }
    vm.finish();
    for file in &files {
        assert!(!file.exists(), "{file:?}");
    }
    assert_eq!(Running::start("-XX:-UsePerfData").jps_line(), None);
}

#[test]
fn jstat_follows_the_collections() {
    let vm = Running::start("");
    vm.jcmd("GC.run");
    let full_collections = || {
        let table = Outcome::of(jdk_tool("jstat").args(["-gc", &vm.id()])).success();
        let [names, values] = [0, 1].map(|row| Vec::from_iter(table.lines().nth(row).unwrap().split_whitespace()));
        assert!(values.iter().all(|value| value.parse::<f64>().is_ok()), "{table}");
        values[names.iter().position(|&name| name == "FGC").unwrap()].to_owned()
    };
    // The counters follow a moment later.
    assert_eq!((0..100).map(|_| full_collections()).find(|count| count != "0").as_deref(), Some("1"));
}

#[test]
fn native_memory_is_shown_by_category() {
    let summary = Running::start("-Xbatch -XX:NativeMemoryTracking=summary").jcmd("VM.native_memory summary scale=KB");
    let committed = |name: &str| -> u64 {
        let line = summary.lines().find(|line| line.trim_start_matches(['-', ' ']).starts_with(name)).expect(name);
        line.rsplit_once('=').unwrap().1.trim_end_matches(['K', 'B', ')']).parse().unwrap()
    };
    let names = ["Java Heap", "Class (", "Prepared Methods", "Profiles", "Code", "Frame Records", "Thread", "Compiler"];
    let sizes = names.map(committed);
    assert!(!sizes.contains(&0) && sizes.iter().sum::<u64>() <= committed("Total:"), "{summary}");
}

#[test]
fn native_memory_is_compared_with_a_baseline() {
    let mut vm = Running::start("-XX:NativeMemoryTracking=detail");
    assert_has(&vm.jcmd("VM.native_memory summary.diff"), &["No baseline for comparison"]);
    assert_has(&vm.jcmd("VM.native_memory baseline"), &["Baseline succeeded"]);
    // The recorder loads hundreds of classes.
    vm.jcmd("JFR.start");
    let changes = vm.jcmd("VM.native_memory detail.diff");
    let classes = changes.lines().find(|line| line.contains(" Class (")).unwrap();
    let growth: i64 = classes.rsplit_once(' ').unwrap().1.trim_end_matches("KB)").parse().unwrap();
    assert!(growth > 0, "{changes}");
    assert_has(&changes, &["[0x0000000020000000 - 0x0000000040000000] reserved 524288KB for Class"]);
    vm.work();
    vm.finish();
}

#[test]
fn jcmd_runs_each_command() {
    let mut vm = Running::start("-Xbatch -XX:MaxInlineSize=20");
    assert_has(&vm.jcmd("VM.version"), &["Lanner", &format!("\nJDK {}", release())]);
    let flags = vm.jcmd("VM.flags");
    assert!(flags.starts_with("-XX:-BackgroundCompilation ") && flags.contains(" -XX:MaxInlineSize=20 "), "{flags}");
    assert!(!flags.contains("StopAt"), "{flags}");
    assert_has(&vm.jcmd("GC.heap_info"), &[" heap total ", "  Eden Space ", "  Old Gen ", " Metaspace "]);
    assert_has(&vm.jcmd("VM.native_memory"), &["Native memory tracking is not enabled"]);
    assert_has(&vm.jcmd("VM.flags -all"), &["[Global flags]", "TieredStopAtLevel"]);
    assert_has(&vm.jcmd("VM.caches"), &["classes:\n  "]);
    assert_has(&vm.jcmd("Compiler.codecache"), &["CodeHeap 'profiled nmethods': size=", "compilation: enabled"]);
    assert_has(&vm.jcmd("Compiler.queue"), &["C1 compile queue:\nEmpty", "C2 compile queue:\nEmpty"]);
    assert_has(&vm.jcmd("Compiler.codelist"), &[" 4 0 Waiting.spin(I)I [0x"]);
    assert_has(
        &vm.jcmd("Thread.print -l"),
        &["\"main\" #", "Locked ownable synchronizers:\n\t- None", "\tat Waiting.main(Waiting.java:20)"],
    );
    assert_has(&vm.jcmd("help"), &["\nCompiler.queue\n", "\nJFR.start\n"]);
    assert_has(&vm.jcmd("help JFR.dump"), &["Syntax : JFR.dump [options]"]);
    assert_has(&vm.jcmd("VM.version -x"), &["Unknown argument '-x'"]);
    assert_has(&vm.jcmd("VM.cds"), &["Unknown diagnostic command"]);
    assert_has(&Outcome::of(jdk_tool("jstack").arg(vm.id())).success(), &["\tat Waiting.main"]);
    let flag = Outcome::of(jdk_tool("jinfo").args(["-flag", "MaxInlineSize", &vm.id()])).success();
    assert_eq!(flag, "-XX:MaxInlineSize=20\n");
    // The signal that asked for the socket printed no thread dump.
    assert_eq!(vm.work(), "ready -1094235136\n");
    vm.finish();
}

#[test]
fn tools_change_only_the_manageable_flags() {
    let vm = Running::start("");
    let jinfo = |argument: &str| Outcome::of(jdk_tool("jinfo").args(["-flag", argument, &vm.id()]));
    jinfo("+HeapDumpOnOutOfMemoryError").success();
    assert_eq!(jinfo("HeapDumpOnOutOfMemoryError").success(), "-XX:+HeapDumpOnOutOfMemoryError\n");
    assert_has(&jinfo("MaxInlineSize=1").stderr, &["only 'writeable' flags can be set"]);
    assert_eq!(vm.jcmd("VM.set_flag HeapDumpPath 'two words'"), "Command executed successfully\n");
    assert_has(&vm.jcmd("VM.flags"), &["-XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=two words"]);
    for (arguments, refusal) in [
        ("Foo 3", "flag Foo does not exist"),
        ("PrintClassHistogram 3", "flag value must be a boolean (1/0 or true/false)"),
        ("HeapDumpGzipLevel 33", "HeapDumpGzipLevel error: must have value in range [0...9]"),
        ("HeapDumpGzipLevel x", "flag value must be an integer"),
        ("HeapDumpGzipLevel", "flag value is missing"),
        ("", "The argument 'flag name' is mandatory."),
        ("HeapDumpPath 'open", "Format error in diagnostic command arguments"),
    ] {
        assert_has(&vm.jcmd(&format!("VM.set_flag {arguments}")), &[refusal]);
    }
}

#[test]
fn flags_add_locks_and_a_histogram_to_the_dump_at_sigquit() {
    let mut vm = Running::start("-XX:+PrintConcurrentLocks -XX:+PrintClassHistogram");
    Outcome::of(Command::new("kill").args(["-QUIT", &vm.id()])).success();
    let lines = (&mut vm.output).lines().map(Result::unwrap).take_while(|line| !line.starts_with("Total "));
    let dump = lines.collect::<Vec<_>>().join("\n");
    assert_has(&dump, &["\tat Waiting.main", "Locked ownable synchronizers:", "  java.lang.String (java.base@"]);
}

#[test]
fn jcmd_opens_and_closes_the_jmx_port() {
    let (vm, port) = (Running::start("-Djava.rmi.server.hostname=127.0.0.1"), free_port());
    let is_open = || TcpStream::connect(("127.0.0.1", port)).is_ok();
    assert_eq!(vm.jcmd("ManagementAgent.status"), "Agent: disabled\n\n");
    let settings = "jmxremote.host=127.0.0.1 jmxremote.authenticate=false jmxremote.ssl=false";
    vm.jcmd(&format!("ManagementAgent.start jmxremote.port={port} {settings}"));
    assert!(is_open());
    assert_has(&vm.jcmd("ManagementAgent.status"), &["Agent: enabled", &format!("jmxremote.port = {port}")]);
    vm.jcmd("ManagementAgent.stop");
    assert!(!is_open());
    assert_has(&vm.jcmd("ManagementAgent.start jmxremote.prot=1"), &["Unknown argument 'jmxremote.prot'"]);
}

#[test]
fn jcmd_starts_dumps_and_stops_a_recording() {
    let mut vm = Running::start("-Xbatch");
    assert_has(&vm.jcmd("JFR.start name=mine jdk.Compilation#threshold=0ms"), &["Started recording 1."]);
    vm.work();
    assert_has(&vm.jcmd("JFR.check"), &["name=mine", "(running)"]);
    let view = vm.jcmd("JFR.view JVMInformation");
    assert_has(&view, &[if release() == 17 { "Unknown diagnostic command" } else { "JVM Information" }]);
    assert_has(&vm.jcmd("JFR.dump name=mine filename=dump.jfr"), &["Dumped recording \"mine\""]);
    assert_has(&vm.jcmd("JFR.stop name=mine filename=stop.jfr"), &["Stopped recording \"mine\""]);
    assert_has(&vm.jcmd("JFR.dump name=mine"), &["No recordings to dump from."]);
    for file in ["dump.jfr", "stop.jfr"] {
        let mut print = jdk_tool("jfr");
        print
            .args(["print", "--events", "jdk.Compilation,jdk.JVMInformation"])
            .arg(vm.program.classes.path().join(file));
        assert_has(
            &Outcome::of(&mut print).success(),
            &["method = Waiting.work()", "javaArguments = \"Waiting first\""],
        );
    }
    vm.finish();
}

#[test]
fn a_second_jvm_reads_the_code_cache_pools() {
    let mut vm = Running::start("-Dcolour=teal");
    for mut client in [jdk_tool("java"), Command::new(LANNER)] {
        let output =
            Outcome::of(client.arg("-cp").arg(vm.program.classes.path()).args(["JmxClient", &vm.id()])).success();
        assert_has(&output, &["listed true\ncolour teal\ncommand Waiting first\n"]);
        for pool in ["non-nmethods", "profiled nmethods", "non-profiled nmethods"] {
            let used = output.lines().find_map(|line| line.strip_prefix(&format!("pool CodeHeap '{pool}' ")));
            assert!(used.expect(&output).parse::<u64>().unwrap() > 0, "{output}");
        }
        // The beans may refuse only what their specification lets them.
        assert_eq!(output.lines().find(|line| line.contains("not implemented")), None);
    }
    vm.finish();
}

#[test]
fn bad_and_stalled_requests_harm_nothing() {
    let mut vm = Running::start("-XX:+StartAttachListener");
    let mut stalled = UnixStream::connect(vm.socket()).unwrap();
    stalled.write_all(b"1\0jcmd\0VM.ver").unwrap();
    assert_eq!(vm.send(b""), "");
    assert_eq!(vm.send(b"1\0jcmd\0"), "");
    assert_eq!(vm.send(&[b'x'; 1 << 20]), "");
    assert_eq!(vm.send(b"2\0jcmd\0help\0\0\0"), "101\n");
    assert_eq!(vm.send(b"1\0datadump\0\0\0\0"), "-1\nOperation datadump is not implemented in Lanner");
    assert_has(&vm.send(b"1\0jcmd\0\xff\xfe\0\0\0"), &["0\n", "Unknown diagnostic command"]);
    assert_has(&vm.send(b"1\0jcmd\0GC.run\nVM.version\0\0\0"), &["0\nLanner"]);
    vm.work();
    vm.finish();
}

#[test]
fn attaching_can_be_turned_off() {
    let vm = Running::start("-XX:+DisableAttachMechanism");
    let outcome = Outcome::of(jdk_tool("jcmd").args([&vm.id(), "VM.version"]));
    assert_has(&outcome.stderr, &["does not support the attach mechanism"]);
    assert!(!vm.socket().exists());
}

#[test]
fn the_other_jdks_do_alike() {
    support::jdks::repeat_on_other_jdks(&[
        "jcmd_runs_each_command",
        "jcmd_starts_dumps_and_stops_a_recording",
        "jstat_follows_the_collections",
    ]);
}
