//! Software that others wrote runs on Lanner as it does on HotSpot.

mod support;

use std::process::Command;

use support::{LANNER, Outcome, Program, jdk_tool, maven, project_path};
use tempfile::TempDir;

/// The folder of the compiled source, and a class path that has it and the artifacts.
fn build(source: &str, artifacts: &[&str]) -> (TempDir, String) {
    let (classes, libraries) = (TempDir::new().unwrap(), maven::class_path(artifacts));
    let source = project_path(&format!("tests/programs/ecosystem/{source}.java"));
    Outcome::of(
        jdk_tool("javac").args(["-cp", &libraries, "-processorpath", &libraries, "-d"]).arg(classes.path()).arg(source),
    )
    .success();
    let class_path = format!("{}:{libraries}", classes.path().display());
    (classes, class_path)
}

/// `FULL_SUITES=1` runs all of guava-testlib's suites for the JDK.
#[test]
fn junit_runs_the_collection_suites_with_hotspots_counts() {
    let artifacts =
        ["org.junit.platform:junit-platform-console-standalone:1.14.5", "com.google.guava:guava-testlib:33.5.0-jre"];
    let (_classes, class_path) = build("CollectionSuites", &artifacts);
    let counts = |mut vm: Command| {
        vm.arg(format!("-Dshort={}", std::env::var_os("FULL_SUITES").is_none()));
        vm.args(["--add-opens", "java.base/java.util=ALL-UNNAMED", "-cp", &class_path]);
        vm.args([
            "org.junit.platform.console.ConsoleLauncher",
            "execute",
            "--details=summary",
            "-c",
            "CollectionSuites",
        ]);
        let output = Outcome::of(&mut vm).stdout;
        output.lines().filter(|line| line.starts_with("[ ")).map(str::to_owned).collect::<Vec<_>>()
    };
    let expected = counts(jdk_tool("java"));
    let successful = expected.iter().find(|line| line.contains("tests successful")).unwrap();
    assert!(successful.split_whitespace().nth(1).unwrap().parse::<u32>().unwrap() > 1000, "{expected:?}");
    assert_eq!(counts(Command::new(LANNER)), expected);
}

#[test]
fn jmh_forks_lanner_and_its_blackhole_keeps_values() {
    let artifacts = ["org.openjdk.jmh:jmh-core:1.37", "org.openjdk.jmh:jmh-generator-annprocess:1.37"];
    let (_classes, class_path) = build("Consumed", &artifacts);
    let mut jmh = Command::new(LANNER);
    jmh.args(["-Djmh.ignoreLock=true", "-cp", &class_path, "org.openjdk.jmh.Main", "-jvm", LANNER]);
    jmh.args("-f 1 -wi 2 -w 500ms -i 2 -r 500ms -prof gc -prof comp".split(' '));
    let output = Outcome::of(jmh.args(["-jvmArgs", "-Xbatch -XX:PrintIR=measured.Consumed::work"])).success();

    let optimized = output.split("Consumed::work: LLVM IR after optimization").nth(1).expect("it reaches level 4");
    assert!(optimized.split("\n}").next().unwrap().contains("@llvm.sqrt"), "{optimized}");
    assert!(output.contains("Blackhole mode: compiler") && optimized.contains("@llvm.fake.use(double"), "{output}");
    let figure = |name: &str| -> f64 {
        let row = output.lines().find(|line| line.starts_with(&format!("Consumed.work:{name} "))).expect(name);
        row.split_whitespace().nth(3).unwrap().parse().unwrap()
    };
    assert_eq!(figure("gc.alloc.rate.norm").round(), 816.0);
    assert!(figure("gc.count") > 0.0 && figure("compiler.time.total") > 0.0, "{output}");
}

/// `perfasm` is tried only where the system lets `perf` sample. What it would read is checked everywhere.
#[test]
fn jmhs_profilers_find_the_benchmarks_code() {
    let artifacts = ["org.openjdk.jmh:jmh-core:1.37", "org.openjdk.jmh:jmh-generator-annprocess:1.37"];
    let (folder, class_path) = build("Consumed", &artifacts);
    // `-prof jfr` looks for `jcmd` beside the VM.
    let home = folder.path().join("jdk");
    Outcome::of(Command::new(LANNER).arg("--make-java-home").arg(&home)).success();
    let jmh = |options: &[&str]| {
        let mut jmh = Command::new(home.join("bin/java"));
        jmh.args(["-Djmh.ignoreLock=true", "-cp", &class_path, "org.openjdk.jmh.Main"]);
        jmh.args("-f 1 -wi 2 -w 500ms -i 1 -r 2s -jvmArgsPrepend -Xbatch".split(' ')).args(options);
        Outcome::of(jmh.current_dir(&folder)).success()
    };
    jmh(&["-prof", "jfr", "-jvmArgs", "-XX:+LogCompilation -XX:LogFile=log.xml -XX:+PrintOptoAssembly"]);
    let recording = folder.path().join("measured.Consumed.work-Throughput/profile.jfr");
    for event in ["jdk.ExecutionSample", "jdk.ObjectAllocationSample"] {
        let events = Outcome::of(jdk_tool("jfr").args(["print", "--events", event]).arg(&recording)).success();
        assert!(events.contains("measured.Consumed.work(Blackhole) line: 17"), "{event}: {events}");
    }
    let log = std::fs::read_to_string(folder.path().join("log.xml")).unwrap();
    assert!(log.lines().any(|line| line.starts_with("  0x4") && line.contains("sqrtsd")));

    let mut trial = Command::new("perf");
    if Outcome::of(trial.args(["record", "-e", "cpu-clock", "true"]).current_dir(&folder)).status == Some(0) {
        let output = jmh(&["-prof", "perfasm:events=cpu-clock;hotThreshold=0.01"]);
        let region = output.split("[Hottest Region ").find(|region| region.contains("c2, level 4, measured."));
        assert!(region.expect(&output).contains(";; measured.Consumed::work (Consumed.java:17)"), "{output}");
    }
}

/// This is the last release in Maven Central. Later ones also read the log's `<info>`, which a snapshot holds.
#[test]
fn jitwatch_finds_the_branches_and_the_removed_allocations() {
    let (folder, class_path) = build("JitWatchReader", &["com.chrisnewland:jitwatch:1.1.5"]);
    let (program, log) =
        (Program::from_files(&["tests/programs/ecosystem/Watched.java"]), folder.path().join("log.xml"));
    let flags =
        "-Xbatch -XX:CompileCommand=dontinline,Watched::test -XX:CompileCommand=log,Watched::* -XX:+LogCompilation";
    program.run(&format!("{flags} -XX:LogFile={}", log.display())).success();
    // It knows no JDK after 9, and those spell the compilers in lower case.
    let text = std::fs::read_to_string(&log).unwrap();
    std::fs::write(&log, text.replace("<release>\n17", "<release>\n1.9").replace("compiler='c", "compiler='C"))
        .unwrap();
    let mut reader = jdk_tool("java");
    reader.args(["-cp", &class_path, "JitWatchReader"]).arg(log).arg(program.classes.path()).arg("Watched");
    let reports = Outcome::of(reader.current_dir(&folder)).success();
    for expected in [
        "BRANCH in test at 11: Method contains an unpredictable branch",
        "ELIMINATED_ALLOCATION_DIRECT in test at 1: Object of type int[] does not escape",
        "ELIMINATED_ALLOCATION_INLINE in test at 19: Heap allocation of type Watched$Pair",
    ] {
        assert!(reports.contains(expected), "{reports}");
    }
    assert!(!reports.contains("error: "), "{reports}");
}

#[test]
fn javac_writes_the_same_class_files() {
    let sources = ["bench/workloads/kernels", "tests/programs/platform"];
    for folder in sources.map(project_path) {
        let sources = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
        let only_for_17 = ["SharedScopes.java", "ThreadControl.java"];
        let sources: Vec<_> = sources.filter(|file| !only_for_17.iter().any(|it| file.ends_with(it))).collect();
        let classes = |mut javac: Command| {
            let classes = TempDir::new().unwrap();
            javac.arg("--add-modules=jdk.incubator.vector");
            Outcome::of(javac.args(["-encoding", "UTF-8", "-d"]).arg(classes.path()).args(&sources)).success();
            let files = std::fs::read_dir(&classes).unwrap().map(|file| file.unwrap());
            let files = files.map(|file| (file.file_name(), std::fs::read(file.path()).unwrap()));
            files.collect::<std::collections::BTreeMap<_, _>>()
        };
        let mut ours = Command::new(LANNER);
        ours.args(["-m", "jdk.compiler/com.sun.tools.javac.Main"]);
        let expected = classes(jdk_tool("javac"));
        assert!(expected.len() >= sources.len() && classes(ours) == expected);
    }
}

#[test]
fn the_other_jdks_do_alike() {
    support::jdks::repeat_on_other_jdks(&[
        "javac_writes_the_same_class_files",
        "jmh_forks_lanner_and_its_blackhole_keeps_values",
    ]);
}
