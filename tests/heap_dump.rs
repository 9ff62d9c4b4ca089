//! Heap dumps, as the heap library of NetBeans reads them; class histograms; and the flags for `OutOfMemoryError`.

mod support;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use support::tools::assert_has;
use support::{LANNER, Outcome, Program, jdk_tool, maven, project_path};

const READER: &str = "org.netbeans.modules:org-netbeans-lib-profiler:RELEASE220";
const CONTENTS: &str = "items 1234
small -1233
large 1355697837047808
half 616.5
isEven false
letter 955
label [105, 116, 101, 109, 32, 49, 50, 51, 51]
path class Hoard > java.util.ArrayList > java.lang.Object[] > Hoard$Item
magic 1122334455667788
long array 600000 262144 599999
local of Hoard.main in Hoard.java
";

/// It runs in the folder of its classes, which is where its dumps go.
struct Hoard(Program);

impl Hoard {
    fn compile() -> Hoard {
        Hoard(Program::from_files(&["tests/programs/tools/Hoard.java"]))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.classes.path().join(name)
    }

    fn command(&self, vm: Command, flags: &str, arguments: &[&str]) -> Command {
        let mut command = self.0.command(vm, flags);
        command.args(arguments).current_dir(&self.0.classes);
        command
    }

    fn run(&self, flags: &str, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(Command::new(LANNER), flags, arguments))
    }

    /// It ends when its input is closed.
    fn start(&self, flags: &str) -> Child {
        let mut command = self.command(Command::new(LANNER), flags, &["wait"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        child
    }

    /// Gives the name without `.gz`.
    fn unzip<'a>(&self, name: &'a str) -> &'a str {
        Outcome::of(Command::new("gunzip").arg(self.file(name))).success();
        name.strip_suffix(".gz").unwrap()
    }

    /// Each dump comes with the number of dead objects of a known class that it should have.
    #[track_caller]
    fn check_dumps(&self, dumps: &[(&str, usize)]) {
        let mut reader = jdk_tool("java");
        reader.args(["-cp", &maven::class_path(&[READER])]).arg(project_path("tests/programs/tools/DumpReader.java"));
        let mut expected = String::new();
        for (name, dead) in dumps {
            assert_eq!(self.file(name).metadata().unwrap().mode() & 0o777, 0o600, "{name}");
            reader.arg(self.file(name));
            expected += &format!("{CONTENTS}dropped {dead}\n---\n");
        }
        assert_eq!(Outcome::of(&mut reader).success(), expected);
    }
}

fn tool(name: &str, arguments: &[&str]) -> String {
    Outcome::of(jdk_tool(name).args(arguments)).success()
}

#[test]
fn jmap_and_jcmd_dump_the_heap() {
    let hoard = Hoard::compile();
    let mut vm = hoard.start("-XX:+VerifyAfterGC -XX:IdleCollectionMillis=0");
    let id = vm.id().to_string();
    let jmap =
        |options: &str, name| tool("jmap", &[&format!("-dump:{options},file={}", hoard.file(name).display()), &id]);
    let jcmd = |arguments: &str| tool("jcmd", &[&id, "GC.heap_dump", arguments]);
    assert_has(&jmap("all", "all.hprof"), &["Dumping heap to ", "Heap dump file created ["]);
    jmap("live,gz=1", "live.hprof.gz");

    fs::write(hoard.file("taken.hprof"), "precious").unwrap();
    assert_has(&jcmd("taken.hprof"), &["Unable to create taken.hprof: File exists\n"]);
    assert_eq!(fs::read_to_string(hoard.file("taken.hprof")).unwrap(), "precious");
    assert_has(&jcmd("-overwrite taken.hprof"), &["Heap dump file created ["]);
    assert_has(&jcmd("-overwrite /dev/full"), &["Dump file is incomplete: No space left on device\n"]);
    assert_has(&jcmd("-gz=12 other.hprof"), &["Compression level out of range (1-9): 12"]);
    assert_has(&jcmd("-al other.hprof"), &["Unknown argument '-al'"]);
    assert!(vm.wait().unwrap().success());
    hoard.check_dumps(&[("all.hprof", 1), (hoard.unzip("live.hprof.gz"), 0), ("taken.hprof", 0)]);
}

#[test]
fn the_histogram_counts_each_class() {
    let hoard = Hoard::compile();
    let mut vm = hoard.start("-XX:IdleCollectionMillis=0");
    let id = vm.id().to_string();
    let row = |text: &str, class: &str| {
        let line = text.lines().find(|line| line.ends_with(class))?;
        Some(line.split_whitespace().skip(1).take(2).collect::<Vec<_>>().join(" "))
    };
    let all = tool("jmap", &["-histo", &id]);
    assert_has(&all, &[" num     #instances         #bytes  class name (module)\n", "  [I (java.base@", "\nTotal "]);
    assert_eq!(row(&all, "Hoard$Dropped").as_deref(), Some("1 8"));
    for live in [tool("jmap", &["-histo:live", &id]), tool("jcmd", &[&id, "GC.class_histogram"])] {
        assert_eq!(row(&live, "Hoard$Item").as_deref(), Some("1234 49360"));
        assert_eq!(row(&live, "Hoard$Dropped"), None);
    }
    assert!(vm.wait().unwrap().success());
}

#[test]
fn the_bean_and_the_flags_dump_the_heap() {
    let hoard = Hoard::compile();
    hoard.run("-XX:-UseCompressedOops -Xcomp -XX:TieredStopAtLevel=1", &["bean", "bean.hprof"]).success();
    assert_has(&hoard.run("", &["bean", "bean.hprof"]).stderr, &["java.io.IOException: File exists"]);

    // The first full collection is the program's own, before it has made all its items.
    let around = "-XX:+HeapDumpBeforeFullGC -XX:+HeapDumpAfterFullGC -XX:HeapDumpPath=full.hprof";
    hoard
        .run(&format!("{around} -XX:FullGCHeapDumpLimit=1 -XX:HeapDumpPath=only.hprof"), &["bean", "other.hprof"])
        .success();
    assert!(hoard.file("only.hprof").exists() && !hoard.file("only.hprof.1").exists());
    hoard.run(around, &["bean", "unused.hprof"]).success();

    fs::create_dir(hoard.file("dumps")).unwrap();
    let flags = "-Xmx32m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=dumps -XX:HeapDumpGzipLevel=1";
    let output = hoard.run(flags, &["exhaust"]).success();
    let (_, rest) = output.split_once("java.lang.OutOfMemoryError: Java heap space\nDumping heap to ").expect(&output);
    let (name, _) = rest.split_once(" ...\nHeap dump file created [").expect(&output);
    assert!(name.starts_with("dumps/java_pid") && output.ends_with(" secs]\ncaught\ncaught\nhook\n"), "{output}");
    hoard.check_dumps(&[("bean.hprof", 0), ("full.hprof.2", 1), ("full.hprof.3", 0), (hoard.unzip(name), 0)]);
}

#[test]
fn running_out_of_memory_has_the_effects_that_it_has_on_hotspot() {
    let hoard = Hoard::compile();
    let commands = "-XX:OnOutOfMemoryError=echo 100%%; test %p = $PPID && echo own id";
    let dump = "-XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=taken";
    File::create(hoard.file("taken")).unwrap();
    for (flags, status) in [("", 0), ("-XX:+ExitOnOutOfMemoryError", 3)] {
        let [lanner, hotspot] = [Command::new(LANNER), jdk_tool("java")].map(|mut vm| {
            vm.arg(commands);
            let outcome = Outcome::of(&mut hoard.command(vm, &format!("-Xmx32m {dump} {flags}"), &["exhaust"]));
            (outcome.status, outcome.stdout.replace(|it: char| it.is_ascii_digit(), ""))
        });
        assert_eq!(lanner, hotspot);
        assert_eq!(lanner.0, Some(status));
        assert_has(&lanner.1, &["File exists\n#\n", "\nown id\n"]);
    }
}

#[test]
fn running_out_of_memory_can_be_a_crash_that_runs_commands() {
    let hoard = Hoard::compile();
    let mut vm = Command::new("prlimit");
    vm.args(["--core=0", LANNER, "-XX:OnError=sleep 2; cp hs_err_pid%p.log copy.log"]);
    let flags = "-Xmx32m -XX:+CrashOnOutOfMemoryError -XX:+ExitOnOutOfMemoryError";
    let outcome = Outcome::of(&mut hoard.command(vm, flags, &["exhaust"]));
    assert_eq!(outcome.status, None, "{outcome:?}");
    assert!(outcome.stdout.starts_with("Aborting due to java.lang.OutOfMemoryError: Java heap space\n"), "{outcome:?}");
    assert_has(&outcome.stdout, &["#   Executing /bin/sh -c \"sleep 2\" ...\n"]);
    let report = fs::read_to_string(hoard.file("copy.log")).unwrap();
    assert_has(&report, &["SIGABRT", "fatal error: OutOfMemory encountered: Java heap space", "Hoard::exhaust"]);
}

#[test]
fn the_other_jdks_do_alike() {
    support::jdks::repeat_on_other_jdks(&["jmap_and_jcmd_dump_the_heap"]);
}
