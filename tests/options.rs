//! What the options of start scripts and containers do.

mod support;

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use support::tools::assert_has;
use support::{LANNER, Outcome, Program, jdk_tool};

static PROBE: LazyLock<Program> = LazyLock::new(|| Program::from_files(&["tests/programs/options/Probe.java"]));

fn probe(vm: Command, flags: &str, questions: &str) -> Outcome {
    Outcome::of(PROBE.command(vm, flags).args(questions.split_whitespace()))
}

#[track_caller]
fn ask(flags: &str, questions: &str) -> String {
    probe(Command::new(LANNER), flags, questions).success()
}

/// Both VMs give the answer.
#[track_caller]
fn assert_answer(flags: &str, questions: &str, answer: &str) {
    let on_hotspot =
        probe(jdk_tool("java"), &format!("-XX:+UnlockDiagnosticVMOptions -XX:+UseG1GC {flags}"), questions);
    assert_eq!([ask(flags, questions), on_hotspot.success()], [answer; 2], "{flags}");
}

fn gc_log(flags: &str) -> String {
    let program = Program::from_files(&["tests/programs/options/Garbage.java"]);
    program.run(&format!("-Xlog:gc*=trace {flags}")).success()
}

#[test]
fn the_heap_is_a_share_of_the_memory() {
    assert_answer("-XX:MaxRAM=1g -XX:MaxRAMPercentage=50 -XX:InitialRAMPercentage=25", "heap initial", "512 256");
    assert_eq!(ask("-XX:MaxRAM=2g -XX:MaxRAMFraction=8", "heap").trim(), "256");
    assert_answer("-XX:MaxRAM=200m -XX:MinRAMPercentage=30", "heap", "60");
    assert_answer("-XX:MaxRAM=1g -XX:MaxRAMPercentage=50 -mx64m", "heap", "64");
    assert!(ask("-XX:MaxRAM=1g -XX:+PrintCommandLineFlags", "").contains(" -XX:MaxHeapSize=268435456 "));
}

#[test]
fn the_number_of_processors_can_be_given() {
    assert_answer("-XX:ActiveProcessorCount=37", "cpus", "37");
    assert!(ask("-XX:ActiveProcessorCount=7 -XX:+PrintCommandLineFlags", "").contains("-XX:ParallelGCThreads=7 "));
}

/// The limits are made-up files, mounted over the real ones for this process alone.
#[test]
fn a_containers_limits_count_unless_support_for_them_is_off() {
    let settings = probe(Command::new(LANNER), "-XX:-UseContainerSupport -XshowSettings:system", "").stderr;
    assert!(settings.contains("No metrics available for this platform"), "{settings}");

    let mount = "mount -t tmpfs none /sys/fs/cgroup && mkdir /sys/fs/cgroup/memory && cd /sys/fs/cgroup \
                 && echo 1073741824 | tee memory.max > memory/memory.limit_in_bytes && exec \"$@\"";
    let confined = |command: &str| {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", mount, "sh", command]);
        unshare
    };
    let has_cgroups = fs::read_to_string("/proc/self/mountinfo").unwrap().contains(" /sys/fs/cgroup");
    if has_cgroups && Outcome::of(&mut confined("true")).status == Some(0) {
        assert_eq!(probe(confined(LANNER), "", "heap").success(), "256");
        let unlimited = probe(confined(LANNER), "-XX:-UseContainerSupport", "heap").success();
        assert_eq!(unlimited, ask("-XX:-UseContainerSupport", "heap"));
    }
}

#[test]
fn direct_memory_has_its_own_limit() {
    assert_answer("-Xmx64m", "direct", "OutOfMemoryError");
    assert_answer("-Xmx64m -XX:MaxDirectMemorySize=512m", "direct sun.nio.MaxDirectMemorySize", "100 null");
    assert_answer("-Xmx1g -XX:MaxDirectMemorySize=10m", "direct", "OutOfMemoryError");
}

#[test]
fn a_heap_that_is_touched_at_the_start_stays_resident_within_its_limit() {
    let megabytes = |flags: &str| -> Vec<u32> {
        let answers = ask(&format!("-Xms600m -Xmx600m {flags}"), "resident garbage resident cleared resident");
        answers.split(' ').step_by(2).map(|kilobytes| kilobytes.parse::<u32>().unwrap() >> 10).collect()
    };
    let (usual, touched) = (megabytes(""), megabytes("-XX:+AlwaysPreTouch"));
    assert!(usual[0] < 200 && touched.iter().all(|size| (590..750).contains(size)), "{usual:?} {touched:?}");
}

#[test]
fn system_gc_compacts_or_marks_or_does_nothing() {
    assert_answer("-Xms500m -XX:+DisableExplicitGC", "cleared", "false");
    let (usual, concurrent) = (ask("-Xlog:gc", "cleared"), ask("-Xlog:gc -XX:+ExplicitGCInvokesConcurrent", "cleared"));
    assert!(usual.contains("Pause Full (System.gc())") && usual.ends_with("true"), "{usual}");
    assert!(concurrent.contains("Pause Young (Concurrent Start) (System.gc())"), "{concurrent}");
    assert!(!concurrent.contains("Pause Full") && concurrent.ends_with("true"), "{concurrent}");
    assert_eq!(ask("-XX:+ExplicitGCInvokesConcurrent -XX:+VerifyAfterGC", "unloaded"), "true");
}

#[test]
fn classes_are_unloaded_unless_that_is_turned_off() {
    assert_answer("", "unloaded", "true");
    assert_answer("-Xnoclassgc", "unloaded", "false");
    let collections =
        |flags: &str| ask(&format!("-Xlog:gc {flags}"), "classes").matches("Metadata GC Threshold").count();
    assert!(collections("-Xms1g") > 0 && collections("-Xms1g -XX:MetaspaceSize=400m") == 0);
}

#[test]
fn the_generations_can_be_shaped() {
    let has_survivors = |flags: &str| {
        gc_log(&format!("-Xmn4m {flags}")).lines().any(|it| it.contains("- age") && !it.contains(" 0 bytes"))
    };
    assert!(has_survivors("") && !has_survivors("-XX:MaxTenuringThreshold=0") && !has_survivors("-XX:+AlwaysTenure"));
    let most_kept = |flags: &str| -> u32 {
        let log = gc_log(&format!("-Xmn4m {flags}"));
        let sizes = log.lines().filter_map(|line| line.split_once("- age   1:")?.1.split_whitespace().next());
        sizes.map(|size| size.parse().unwrap()).max().unwrap()
    };
    assert!(most_kept("") > 100_000 && most_kept("-XX:SurvivorRatio=64") <= 65_536);
    assert!(gc_log("-Xms64m -Xmx64m -XX:NewRatio=31").matches("Pause Young").count() > 80);
    assert_eq!(ask("-Xmx24g -XX:NewRatio=2", "java.vm.compressedOopsMode"), "Zero based");

    let marks =
        |flags: &str| gc_log(&format!("-Xms99m -Xmx99m -Xmn1m -XX:+AlwaysTenure {flags}")).contains("Concurrent Start");
    assert!(!marks("") && marks("-XX:InitiatingHeapOccupancyPercent=3"));
}

#[test]
fn stack_traces_have_the_depth_and_the_frames_that_are_asked_for() {
    assert_answer("", "depth lambda", "1024 4");
    assert_answer("-XX:MaxJavaStackTraceDepth=5", "depth", "5");
    assert_answer("-XX:MaxJavaStackTraceDepth=0", "depth", "3003");
    assert_answer("-XX:-StackTraceInThrowable", "depth", "0");
    assert_answer("-XX:+ShowHiddenFrames", "lambda", "5");
    assert_answer("", "null", "Cannot invoke \"Object.hashCode()\" because \"Probe.kept\" is null");
    assert_answer("-XX:-ShowCodeDetailsInExceptionMessages", "null", "null");
}

#[test]
fn the_cache_of_integers_can_grow() {
    assert_answer("", "boxes", "false/false");
    for mode in ["-Xint", "-Xcomp -XX:CompileCommand=quiet -XX:CompileOnly=Probe::*,java.lang.Integer::*"] {
        assert_answer(&format!("{mode} -XX:AutoBoxCacheMax=1000"), "boxes", "true/true");
    }
}

#[test]
fn verification_can_be_left_out_or_extended_to_the_boot_classes() {
    assert_answer("", "unverified", "VerifyError");
    for flag in ["-noverify", "-Xverify:none", "-XX:-BytecodeVerificationRemote"] {
        assert_answer(flag, "unverified", "true");
    }
    let folder = tempfile::tempdir().unwrap();
    let mut guest = fs::read(PROBE.classes.path().join("Probe$Guest.class")).unwrap();
    let call = guest.windows(5).position(|code| matches!(code, [0x2A, 0xB7, _, _, 0xB1])).unwrap();
    guest[call..call + 4].fill(0);
    fs::write(folder.path().join("Probe$Guest.class"), guest).unwrap();
    let source =
        r#"class Links { public static void main(String[] a) throws Exception { Class.forName("Probe$Guest"); } }"#;
    let (program, path) = (Program::from_source("Links", source), folder.path().display());
    program.run(&format!("-Xbootclasspath/a:{path}")).success();
    let verified = program.run(&format!("-Xbootclasspath/a:{path} -Xverify:all"));
    assert!(
        verified.stderr.contains("java.lang.VerifyError") && verified.stderr.contains("Links.main"),
        "{verified:?}"
    );
}

#[test]
fn xrs_leaves_signals_to_the_system() {
    for (flags, status, output) in [("", Some(143), "hook"), ("-Xrs", None, "")] {
        for vm in [Command::new(LANNER), jdk_tool("java")] {
            let outcome = probe(vm, flags, "terminate");
            assert_eq!((outcome.status, &*outcome.stdout), (status, output), "{flags}");
        }
    }
}

#[test]
fn the_process_can_be_kept_from_asking_the_system_for_things() {
    assert_answer("", "listed", "true");
    assert_answer("-XX:+PerfDisableSharedMem", "listed", "false");
    let has_huge_pages = fs::exists("/sys/kernel/mm/transparent_hugepage").unwrap();
    assert_eq!(ask("", "advised"), has_huge_pages.to_string());
    assert_eq!(ask("-XX:-UseTransparentHugePages", "advised"), "false");
    for (flags, limit) in [("", "500"), ("-XX:-MaxFDLimit", "300")] {
        let mut limited = Command::new("prlimit");
        limited.args(["--nofile=300:500", LANNER]);
        assert_eq!(probe(limited, flags, "files").success(), limit);
    }
}

#[test]
fn files_of_options_count_as_with_java() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    let options = write("options", "-Xmx64m '-Dkey=a b'\n--add-modules=java.sql -Dlater=1\n");
    assert_answer(&format!("-Xmx32m -XX:VMOptionsFile={options} -Dlater=2"), "heap key later", "64 a b 2");
    let flags = write("flags", "# sizes\nMaxHeapSize=64m\nActiveProcessorCount=9 -StackTraceInThrowable\n");
    assert_answer(&format!("-Xmx32m -XX:Flags={flags}"), "heap cpus depth", "32 9 0");

    let nested = write("nested", &format!("-XX:VMOptionsFile={options}"));
    for (option, fault) in [
        (format!("-XX:VMOptionsFile={nested}"), "may not refer to a VM options file"),
        (format!("-XX:VMOptionsFile={flags}"), "Unrecognized option: #"),
        ("-XX:VMOptionsFile=absent".into(), "Could not open options file 'absent'"),
        ("-XX:Flags=absent".into(), "Could not open settings file absent"),
    ] {
        let outcome = probe(Command::new(LANNER), &option, "");
        assert!(outcome.status == Some(1) && outcome.stderr.contains(fault), "{outcome:?}");
    }
    let literal = Outcome::of(Command::new(LANNER).args(["--disable-@files", &format!("@{options}")]));
    assert!(literal.stderr.contains("Could not find or load main class @"), "{literal:?}");
}

#[test]
fn the_vm_sees_the_launchers_options_as_it_does_under_java() {
    let flags = "-ss1m -noclassgc -verify -XshowSettings:vm -splash:none -debug -p .";
    let [ours, theirs] = [Command::new(LANNER), jdk_tool("java")].map(|vm| probe(vm, flags, "arguments").success());
    assert_eq!(ours, theirs);
}

#[test]
fn the_launcher_answers_as_java_does() {
    let source =
        r#"class Starts { static { System.out.print("initialized"); } public static void main(String[] a) {} }"#;
    let program = Program::from_source("Starts", source);
    let broken = tempfile::tempdir().unwrap();
    fs::write(broken.path().join("empty.jar"), "").unwrap();
    for flags in [
        "--list-modules",
        "--list-modules --limit-modules java.sql",
        "--describe-module java.logging",
        "-d absent",
        "--validate-modules",
        &format!("--validate-modules -p {}", broken.path().display()),
        "--dry-run",
        "--dry-run Absent",
        "--show-module-resolution --limit-modules java.logging",
        "--limit-modules java.sql --show-resolved-modules",
        "-fullversion",
        "--full-version",
        "-XshowSettings:locale",
        "-XshowSettings:vm -Xms8m -Xmx64m -Xss2m",
        "-XX:+PrintVMOptions -XX:GCTimeRatio=4",
    ] {
        let [ours, theirs] = [Command::new(LANNER), jdk_tool("java")].map(|vm| {
            let outcome = Outcome::of(&mut program.command(vm, flags));
            // Some lists come from sets, whose order differs from run to run.
            let mut words: Vec<_> = outcome.stdout.split_whitespace().map(str::to_owned).collect();
            words.sort();
            (outcome.status, words, outcome.stderr.replace("Lanner ", ""))
        });
        assert_eq!(ours, theirs, "{flags}");
    }
    assert!(program.run("-XshowSettings:properties -Dkey=value").stderr.contains("    key = value\n"));
    assert!(program.run("-Xdiag Absent").stderr.contains("\tat java.base/sun.launcher.LauncherHelper"));
    assert!(program.run("-Xinternalversion").success().contains("+lanner-"));
}

#[test]
fn the_older_options_for_logs_work() {
    let folder = tempfile::tempdir().unwrap();
    let (detailed, file) = (ask("-XX:+PrintGCDetails", "cleared"), folder.path().join("gc.log"));
    assert!(detailed.contains("-XX:+PrintGCDetails is deprecated. Will use -Xlog:gc* instead."), "{detailed}");
    assert!(detailed.contains("[gc,phases") && !ask("-XX:+PrintGC", "cleared").contains("[gc,phases"), "{detailed}");
    let output = ask(&format!("-Xloggc:{} -XX:+PrintGCDetails", file.display()), "cleared");
    assert!(!output.contains("Pause") && fs::read_to_string(file).unwrap().contains("[gc,phases"), "{output}");

    assert!(ask("-verbose:module", "").contains("[module,load] java.sql location: jrt:/java.sql\n"));
    let natives = ask("-verbose:jni", "");
    assert!(natives.contains("[Dynamic-linking native method java.io.FileDescriptor.initIDs ... JNI]"), "{natives}");
    assert!(natives.contains("[Registering JNI native method java.lang.System.nanoTime]"), "{natives}");
}

#[test]
fn flags_and_native_memory_are_printed_on_request() {
    let line = ask("-XX:+PrintCommandLineFlags -XX:-UseNUMA -Xss2m", "");
    let options: Vec<_> = line.trim_end().split(' ').collect();
    assert!(options.contains(&"-XX:-UseNUMA") && options.contains(&"-XX:ThreadStackSize=2048"), "{line}");
    assert!(ask(&line, "heap").ends_with(&ask("", "heap")));
    let initial = ask("-XX:+PrintFlagsInitial -Xss2m", "cpus");
    assert!(initial.lines().skip(1).all(|line| line.ends_with("{default}")) && initial.contains(" UseNUMA "));
    for end in ["", "exit"] {
        let output = ask("-XX:NativeMemoryTracking=summary -XX:+PrintNMTStatistics", end);
        assert_eq!(output.matches("Native Memory Tracking:").count(), 1, "{output}");
    }
}

const HOT: &str = "class Hot {
    static double work(double x) { return Math.sqrt(x) + Math.fma(x, x, x) + Integer.bitCount((int) x); }
    public static void main(String[] a) { double sum = 0; for (int i = 0; i < 20_000; i++) sum += work(i); System.out.print(sum); }
}";

#[test]
fn an_intrinsic_can_be_disabled() {
    let program = Program::from_source("Hot", HOT);
    let result = program.reference().success();
    let intrinsics = |flags: &str| {
        let options = "-Xbatch -XX:-TieredCompilation -XX:+PrintInlining -XX:PrintOnly=Hot::work";
        let log = program.run(&format!("{options} {flags}")).success();
        assert!(log.ends_with(&result), "{log}");
        ["Math::sqrt", "Math::fma", "Integer::bitCount"].map(|name| {
            let line = log.lines().find(|line| line.contains(name)).expect(&log);
            line.contains("intrinsic") || line.contains("kernel")
        })
    };
    assert_eq!(intrinsics(""), [true; 3]);
    assert_eq!(intrinsics("-XX:DisableIntrinsic=_dsqrt,_bitCount_l"), [false, true, true]);
    assert_eq!(intrinsics("-XX:ControlIntrinsic=-_bitCount_i -XX:-UseFMA"), [true, false, false]);
}

#[test]
fn programs_give_the_same_results_without_any_intrinsic_that_has_a_name() {
    let list = fs::read_to_string(support::project_path("vm/flags/src/intrinsics.txt")).unwrap();
    let names =
        list.split_whitespace().filter(|word| word.starts_with('_')).map(|word| word.split('=').next().unwrap());
    let option = format!("-XX:DisableIntrinsic={}", names.collect::<Vec<_>>().join(","));
    let program = Program::from_files(&["tests/programs/core/Dispatch.java"]);
    assert_eq!(program.run(&format!("-Xbatch {option}")).success(), program.reference().success());
}

#[test]
fn the_levels_and_the_profiler_can_be_chosen() {
    let program = Program::from_source("Hot", HOT);
    let events = |flags: &str| {
        let log = program.run(&format!("-Xbatch -XX:+PrintTieredEvents -XX:PrintOnly=Hot::work {flags}")).success();
        let compiles = log.lines().filter_map(|line| line.split_once("[compile level=")).map(|(_, rest)| &rest[..1]);
        let is_profiled = |line: &str| line.contains("[call level=0") && !line.contains(" mdo=0(0),0(0)");
        (compiles.collect::<String>(), log.lines().any(is_profiled))
    };
    assert_eq!(events("-XX:CompilationMode=quick-only"), ("1".into(), false));
    assert_eq!(events("-XX:+NeverActAsServerClassMachine"), ("1".into(), false));
    assert_eq!(events("-XX:CompilationMode=high-only"), ("4".into(), true));
    assert_eq!(events("-XX:CompilationMode=high-only -XX:-ProfileInterpreter"), ("4".into(), false));
    assert_eq!(events("-XX:-ProfileInterpreter"), ("34".into(), false));
}

#[test]
fn the_flight_recorder_takes_its_settings() {
    let source = r#"class Deep extends jdk.jfr.Event {
        static void down(int frames) { if (frames == 0) new Deep().commit(); else down(frames - 1); }
        public static void main(String[] a) { down(500); System.out.print(System.getProperty("jdk.jfr.repository")); }
    }"#;
    let (program, folder) = (Program::from_source("Deep", source), tempfile::tempdir().unwrap());
    let (file, repository) = (folder.path().join("deep.jfr"), folder.path().join("chunks"));
    let run = |settings: &str| {
        let output = program.run(&format!("-XX:StartFlightRecording:filename={} {settings}", file.display())).success();
        let events =
            Outcome::of(jdk_tool("jfr").args(["print", "--stack-depth", "999", "--events", "Deep"]).arg(&file));
        (events.success().matches("Deep.down").count(), output.contains(&*repository.to_string_lossy()))
    };
    assert_eq!(run(""), (64, false));
    let quiet = program.run(&format!("-Xlog:jfr+startup=error -XX:StartFlightRecording=filename={}", file.display()));
    assert!(!quiet.stdout.contains('['), "{quiet:?}");
    let settings = format!("stackdepth=256,repository={},maxchunksize=2m,memorysize=20m", repository.display());
    assert_eq!(run(&format!("-XX:FlightRecorderOptions={settings}")), (256, true));
    for (settings, fault) in
        [("depth=9", "'depth=9' is unknown"), ("maxchunksize=1", "Max chunk size must be at least")]
    {
        let outcome = program.run(&format!("-XX:FlightRecorderOptions:{settings}"));
        assert!(outcome.status == Some(1) && outcome.stderr.contains(fault), "{outcome:?}");
    }
}

#[test]
fn a_crash_can_end_without_a_core_file() {
    let source = r#"class Crashes { public static void main(String[] a) throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((sun.misc.Unsafe) field.get(null)).putLong(8, 0);
    } }"#;
    let program = Program::from_source("Crashes", source);
    let report = program.classes.path().join("report");
    let outcome = program.run(&format!("-XX:-CreateCoredumpOnCrash -XX:ErrorFile={}", report.display()));
    assert!(outcome.status == Some(1) && fs::read_to_string(report).unwrap().contains("SIGSEGV"), "{outcome:?}");
}

#[test]
fn the_loading_of_agents_by_tools_can_be_forbidden() {
    let source = r#"class Attaches { public static void main(String[] a) throws Exception {
        com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgent("absent.jar");
    } }"#;
    let program = Program::from_source("Attaches", source);
    let failure = |flag: &str| program.run(&format!("-Djdk.attach.allowAttachSelf {flag}")).stderr;
    assert_has(&failure("-XX:-EnableDynamicAgentLoading"), &["Dynamic agent loading is not enabled"]);
    // The request gets through without a signal.
    assert_has(&failure("-Xrs"), &["Agent JAR not found"]);
}
