//! Workloads with a `run()`, and the tables, files and pages that all comparisons share.

mod support;

use std::path::PathBuf;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use support::{BRIEFLY, Bench, SUM, assert_has, checked};

#[test]
fn each_tier_is_confirmed_and_a_peer_stands_beside_it() {
    let bench = Bench::new();
    // One call is enough to reach the top level, however slow the machine is.
    bench.workload("Own", &format!("kept = new byte[1_000_000]; int limit = 300_000; {SUM}"));
    let files = ["--json", "out.json", "--csv", "out.csv"];
    let text = bench.run(
        0,
        &[&["compare", "Own.java", "--peer", "java", "--quick", "--seconds", "0.6"], &files, &["--", "-Xbatch"]],
    );
    assert_has(&text, &["vs peer", "\njava, level 3 ", "These figures are rough"]);
    let cells = bench.json("out.json")["workloads"][0]["cells"].as_array().unwrap().clone();
    let levels: Vec<_> =
        cells.iter().step_by(2).map(|cell| cell["processes"][0]["jit"]["top_level"].as_u64().unwrap()).collect();
    assert_eq!(levels, [0, 1, 2, 3, 4, 4]);
    for process in cells.iter().map(|cell| &cell["processes"][0]) {
        assert!((1.0e6..1.1e6).contains(&process["bytes_per_iteration"].as_f64().unwrap()), "{process}");
        let has_compiled = process["jit"]["top_level"].as_u64().is_some_and(|level| level > 0);
        assert!(!has_compiled || process["compile_cpu_seconds"].as_f64().unwrap() > 0.0, "{process}");
        assert!(process["resident_bytes"].as_u64().unwrap() > 1 << 20);
    }
    assert_eq!(bench.read("out.csv").lines().count(), 13);
    let text = bench.run(0, &[&["compare", "Own.java", "--tiers", "4"], &BRIEFLY, &["--", "-Xint"]]);
    assert_has(&text, &["The event log of 'level 4' shows level 0 at the top, and not 4."]);
    let flags = ["--", "-Xbatch", "-XX:CompileCommand=exclude,Own::run"];
    let text = bench.run(0, &[&["compare", "Own.java", "--tiers", "4"], &BRIEFLY, &flags]);
    assert_has(&text, &["In 'level 4', Own::run is barred from level 4 ("]);
}

#[test]
fn each_column_says_which_class_library_it_ran_on() {
    let bench = Bench::new();
    bench.workload("Own", "return Runtime.version().feature();");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/jdk");
    let [older, newer] = ["21", "25"].map(|release| bench.tool(script, &[release]).lines().next().unwrap().to_owned());
    let columns = ["compare", "Own.java", "--tiers", "1", "--jdk", &newer, "--peer", &format!("{older}/bin/java")];
    let text = bench.run(1, &[&columns, &BRIEFLY]);
    assert_has(&text, &["checksum"]);

    bench.workload("Own", SUM);
    let text = bench.run(0, &[&columns, &["--jdk", &older, "--json", "out.json", "--csv", "out.csv"], &BRIEFLY]);
    assert_has(&text, &["\nlevel 1, JDK 25", "\nlevel 1, JDK 21", "On the class library of JDK 21"]);
    let results = bench.json("out.json");
    let libraries = [0, 1, 2].map(|index| &results["workloads"][0]["cells"][index]["column"]["library"]);
    assert_eq!(libraries.map(|library| &library.as_str().unwrap()[..2]), ["25", "21", "21"]);
    assert_has(&bench.read("out.csv"), &[",class_library\n", &format!(",{}\n", libraries[0].as_str().unwrap())]);
}

#[test]
fn a_workload_is_a_name_a_source_a_class_or_a_jar() {
    let bench = Bench::new();
    assert_has(&bench.run(0, &[&["list"]]), &["\nSieve ", "\nH2Queries "]);
    for name in ["A", "B", "C", "D"] {
        bench.write(
            &format!("{name}.java"),
            &format!("package p; class {name} {{ public static long run() {{ return 7; }} }}"),
        );
    }
    bench.tool("javac", &["-d", "out", "A.java", "B.java", "C.java"]);
    bench.tool("jar", &["cf", "one.jar", "-C", "out", "p/A.class"]);
    bench.tool("jar", &["cf", "all.jar", "-C", "out", "."]);
    let options = ["--class-path", "out", "--tiers", "1", "--json", "out.json"];
    let text = bench.run(
        1,
        &[
            &["compare", "all.jar", "Sieve", "D.java", "out/p/A.class", "one.jar", "all.jar:p.B", "p.C"],
            &options,
            &BRIEFLY,
        ],
    );
    assert_has(&text, &["all FAILED: all.jar has several workloads. Choose one, as in all.jar:p.A"]);
    let results = bench.json("out.json");
    let checksum = |index: usize| results["workloads"][index]["cells"][0]["processes"][0]["checksum"].as_str().unwrap();
    assert_ne!(checksum(1), "7");
    assert_eq!([2, 3, 4, 5, 6].map(checksum), ["7"; 5]);
}

#[test]
fn each_broken_workload_gets_its_cause_and_the_others_run() {
    let bench = Bench::new();
    bench.workload("Typo", "retrun 1;");
    bench.workload("Throws", "throw new java.io.IOException(\"no luck\");");
    bench.workload("Hangs", "Thread.sleep(Long.MAX_VALUE); return 0;");
    bench.workload("Varies", "return limit++;");
    bench.workload("Differs", "return Long.getLong(\"answer\", 42);");
    bench.workload("Fine", SUM);
    bench.write("Lacks.java", "// classpath: absent.jar\n// packages: libabsent-java\n");
    bench.write("Early.java", "// jdk: 99\n");
    let workloads = [
        "Typo.java",
        "Throws.java",
        "Varies.java",
        "Lacks.java",
        "Early.java",
        "Nameless",
        "Differs.java",
        "Fine.java",
    ];
    let columns = ["--config", "a=", "--config", "odd=-Danswer=41", "--config", "c="];
    let expected = [
        "Typo FAILED: it does not compile",
        "Typo.java:1: error",
        "java.io.IOException: no luck\n\tat Throws.run",
        "run() must return the same value",
        "sudo apt-get install libabsent-java",
        "Early FAILED: it needs JDK 99 or later",
        "Nameless FAILED: no bundled workload has this name",
        "Differs FAILED in 'odd': wrong checksum: 41, where 'a' has 42",
        "\nFine ",
    ];
    let text = bench.run(1, &[&["compare"], &workloads, &columns, &BRIEFLY]);
    assert_has(&text, &expected);
    assert!(!text.contains("Fine FAILED") && !text.contains("Throws FAILED in 'a'"), "{text}");
    let text = bench.run(1, &[&["compare", "Hangs.java", "--tiers", "1", "--timeout", "1"]]);
    assert_has(&text, &["Hangs FAILED in 'level 1': an iteration did not end within 1 s"]);
    assert_has(
        &bench.run(2, &[&["compare", "--config", "bad=-XX:+Nothing"]]),
        &["column 'bad'", "Unrecognized VM option"],
    );
    assert_has(
        &bench.run(2, &[&["compare", "--tiers", "1", "--json", "no/such.json"]]),
        &["cannot write no/such.json"],
    );
}

#[test]
fn allocation_is_counted_on_all_threads() {
    let bench = Bench::new();
    bench.workload(
        "Own",
        "Thread other = new Thread(() -> kept = new byte[1_000_000]); other.start(); other.join(); return 1;",
    );
    bench.workload("None", SUM);
    let options = ["--tiers", "1", "--peer", "java", "--json", "out.json"];
    bench.run(0, &[&["compare", "Own.java", "None.java"], &options, &BRIEFLY]);
    let results = bench.json("out.json");
    for cell in 0..2 {
        let process = |workload: usize| &results["workloads"][workload]["cells"][cell]["processes"][0];
        let bytes = |workload| process(workload)["bytes_per_iteration"].as_f64().unwrap();
        assert!((1.0e6..1.1e6).contains(&bytes(0)) && bytes(1) < 100.0, "{} {}", bytes(0), bytes(1));
        assert_eq!(process(0)["allocation"], "all_threads");
    }
}

#[test]
fn a_death_is_given_its_cause() {
    let bench = Bench::new();
    bench.workload("Leaks", "while (limit > 0) kept = new Object[] {kept, new byte[100]}; return 1;");
    let signal = |name: &str| {
        let kill = format!("new ProcessBuilder(\"kill\", \"-{name}\", \"\" + ProcessHandle.current().pid()).start();");
        format!("{kill} Thread.sleep(Long.MAX_VALUE); return 1;")
    };
    bench.workload("Killed", &signal("KILL"));
    let unsafe_field = "var field = sun.misc.Unsafe.class.getDeclaredField(\"theUnsafe\"); field.setAccessible(true);";
    bench.workload("Crashes", &format!("{unsafe_field} ((sun.misc.Unsafe) field.get(null)).putLong(8, 1); return 1;"));
    bench.tool("javac", &["Crashes.java"]);
    let workloads = ["compare", "Leaks.java", "Killed.java", "Crashes.class"];
    let text = bench.run(1, &[&workloads, &["--tiers", "1", "--peer", "java"], &BRIEFLY, &["--", "-Xmx32m"]]);
    for column in ["level 1", "java, level 1"] {
        for (workload, cause) in
            [("Leaks", "ran out of memory after"), ("Killed", "was killed"), ("Crashes", "crashed")]
        {
            assert_has(&text, &[&format!("{workload} FAILED in '{column}': the VM {cause}")]);
        }
    }
    assert_has(&text, &["java.lang.OutOfMemoryError", "has crashed: SIGSEGV", "#  SIGSEGV", "The full report is in"]);
}

#[test]
fn the_warm_up_plots_of_a_workload_share_their_axes() {
    let bench = Bench::new();
    bench.workload("Own", "Thread.sleep(Long.getLong(\"nap\")); return 1;");
    let columns = ["--config", "slow=-Dnap=200", "--config", "fast=-Dnap=1", "--html", "page"];
    bench.run(0, &[&["compare", "Own.java"], &columns, &BRIEFLY]);
    let page = bench.read("page");
    let labels = |plot: &str| -> Vec<String> {
        plot.split("<text").skip(1).map(|text| text.split_once("</text>").unwrap().0.to_owned()).collect()
    };
    let plots: Vec<_> = page.split_once("Warm-up").unwrap().1.split("<svg").skip(1).map(labels).collect();
    assert!(plots.len() == 2 && plots[0].len() > 4 && plots[0] == plots[1], "{plots:?}");
}

#[test]
fn ctrl_c_keeps_the_finished_results_and_leaves_no_process() {
    let bench = Bench::new();
    bench.workload("Fine", SUM);
    let announce =
        "java.nio.file.Files.writeString(java.nio.file.Path.of(\"pid\"), ProcessHandle.current().pid() + \"\\n\");";
    bench.workload("Stuck", &format!("{announce} Thread.sleep(Long.MAX_VALUE); return 0;"));
    bench.write("out.csv", "earlier results");
    let arguments = [
        &["compare", "Fine.java", "Stuck.java", "--tiers", "1", "--json", "out.json", "--csv", "out.csv"][..],
        &BRIEFLY,
    ]
    .concat();
    let mut child = bench.command(env!("CARGO_BIN_EXE_lanner-bench"), &arguments).spawn().unwrap();
    while !std::fs::read_to_string(bench.path("pid")).is_ok_and(|text| text.ends_with('\n')) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_has(&checked(child.wait_with_output().unwrap(), 130), &["\nFine ", "interrupted"]);
    assert!(!PathBuf::from("/proc").join(bench.read("pid").trim()).exists());
    let results = bench.json("out.json");
    assert_eq!(results["is_complete"], false);
    assert_eq!(bench.read("out.csv"), "earlier results");
    assert!(results["workloads"][0]["cells"][0]["peak"]["value"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_baseline_decides_the_exit_code_and_a_bad_one_is_refused() {
    let bench = Bench::new();
    bench.workload("Own", "Thread.sleep(5); return 1;");
    let compare = ["compare", "Own.java", "--tiers", "1", "--processes", "3", "--seconds", "0.3"];
    bench.run(0, &[&compare, &["--json", "old.json"]]);
    // These are so far from any true speed that the machine's noise cannot matter.
    let cases = [(1e-6, false, 0, "faster (the baseline had no steady state)\n"), (1e11, true, 3, "REGRESSION\n")];
    for (speed, is_steady, status, verdict) in cases {
        let mut old = bench.json("old.json");
        for process in old["workloads"][0]["cells"][0]["processes"].as_array_mut().unwrap() {
            (process["peak"], process["is_steady"]) = (speed.into(), is_steady.into());
        }
        bench.write("changed.json", &old.to_string());
        assert_has(&bench.run(status, &[&compare, &["--baseline", "changed.json"]]), &[verdict]);
    }
    let mut scattered = bench.json("old.json");
    scattered["workloads"][0]["cells"][0]["processes"][0]["peak"] = 1e6.into();
    bench.write("scattered.json", &scattered.to_string());
    bench.run(0, &[&["report", "scattered.json", "--html", "page"]]);
    assert_has(&bench.read("page"), &["Some intervals are wide", "<td>too wide</td>"]);
    assert!(!bench.read("page").contains('±'));

    let old = bench.read("old.json");
    for (text, message) in [
        (&old[..old.len() / 2], "the file is damaged"),
        (&old.replacen("\"version\":1", "\"version\":2", 1), "the file has version 2"),
        (&old.replace("\"cells\"", "\"sells\""), "missing field `cells`"),
        ("{}", "did not write this file"),
    ] {
        bench.write("bad.json", text);
        assert_has(&bench.run(2, &[&["report", "bad.json"]]), &[message]);
        assert_has(&bench.run(2, &[&compare, &["--baseline", "bad.json"]]), &[message]);
    }
}

#[test]
fn good_results_survive_a_run_that_goes_wrong() {
    let bench = Bench::new();
    bench.workload("Own", "if (Boolean.getBoolean(\"fails\")) throw new Exception(); return 1;");
    bench.workload("Fine", "return 1;");
    let options = ["--tiers", "1", "--processes", "2", "--seconds", "0.1", "--json", "out.json", "--csv", "out.csv"];
    let compare =
        |status, workloads: &[&str], more: &[&str]| bench.run(status, &[&["compare"], workloads, &options, more]);
    compare(0, &["Own.java", "Fine.java"], &[]);
    let good = || (bench.read("out.json"), bench.read("out.csv"));
    let saved = good();
    for workloads in [&["Own.java"][..], &["Own.java", "Fine.java"]] {
        let text = compare(1, workloads, &["--baseline", "out.json", "--", "-Dfails=true"]);
        assert_has(&text, &["Kept out.json as it was", "Wrote out.partial.json", "Wrote out.partial.csv"]);
        assert_eq!(good(), saved);
        assert_eq!(bench.json("out.partial.json")["workloads"].as_array().unwrap().len(), workloads.len());
    }
    assert_has(&compare(2, &["Sieve"], &["--baseline", "out.json"]), &["the baseline has none of these workloads"]);
    assert_has(&bench.run(2, &[&["report", "out.json", "--html", "./out.json"]]), &["would destroy the results"]);
    assert_eq!(good(), saved);
    // A failure that costs no earlier figure does not keep the new ones out.
    assert_has(&compare(1, &["Own.java", "Fine.java", "Nameless"], &[]), &["Wrote out.json"]);
    assert_eq!(bench.json("out.json")["workloads"][2]["name"], "Nameless");
}

#[test]
fn each_process_runs_for_the_seconds_that_were_asked_for() {
    let bench = Bench::new();
    bench.workload("Own", "Thread.sleep(20); return 1;");
    let options = ["--tiers", "0", "--processes", "1", "--seconds", "3", "--json", "out.json"];
    assert_has(&bench.run(0, &[&["compare", "Own.java"], &options]), &[" longest "]);
    let process = bench.json("out.json")["workloads"][0]["cells"][0]["processes"][0].clone();
    assert!(process["curve"].as_array().unwrap().last().unwrap()[0].as_f64().unwrap() >= 3.0, "{process}");
    assert!(process["longest"]["seconds"].as_f64().unwrap() >= 0.02, "{process}");
}

#[test]
fn results_of_median_slices_open_and_say_what_they_are() {
    let bench = Bench::new();
    bench.write("old.json", include_str!("median-slices.json"));
    bench.run(0, &[&["report", "old.json"]]);
    assert_has(&bench.read("old.json.html"), &["They are median slices", "<td>34.0*</td>", "only the calling thread"]);
    let options = ["--tiers", "1", "--processes", "2", "--seconds", "0.1", "--tolerance", "99"];
    let text = bench.run(0, &[&["compare", "Sieve", "--baseline", "old.json"], &options]);
    assert_has(&text, &["Against the baseline", "The baseline's figures mean something else"]);
}

#[test]
fn names_stay_text_in_the_page_and_in_csv() {
    let bench = Bench::new();
    bench.workload("Own", SUM);
    let files = ["--json", "out.json", "--csv", "out.csv", "--html", "out.html"];
    bench
        .run(0, &[&["compare", "Own.java", "--config", "+<b>\"x\",</svg><script>=", "--tiers", "3"], &files, &BRIEFLY]);
    assert_has(&bench.read("out.csv"), &["\nOwn,\"'+<b>\"\"x\"\",</svg><script>\",1,"]);
    let page = bench.in_browser("out.html");
    assert_eq!(page.matches("<svg").count(), 3, "{page}");
    assert_has(&page, &["<td>+&lt;b&gt;\"x\",&lt;/svg&gt;&lt;script&gt;</td>"]);
    assert!(!page.contains("<b>") && !page.contains("<script"), "{page}");
    bench.run(0, &[&["report", "out.json"]]);
    assert_eq!(bench.read("out.json.html"), bench.read("out.html"));
}

#[test]
fn the_page_of_an_event_log_can_be_searched() {
    let bench = Bench::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/programs/experiments/UnstableBranch.java");
    bench.tool("javac", &["-d", ".", source]);
    let lanner = env!("CARGO_BIN_EXE_lanner-bench").trim_end_matches("-bench");
    bench.tool(lanner, &["-Xbatch", "-XX:JitEventLog=log", "UnstableBranch"]);
    bench.write("log", &bench.read("log").replace("\"name\":\"test\"", "\"name\":\"<i>test\""));
    bench.run(0, &[&["report", "log"]]);
    let page = bench.in_browser("log.html#search=UNSTABLE_IF+unstablebranch::<i>test(");
    assert_eq!(page.matches("<svg").count(), 3);
    let shown: Vec<_> = page.split("<details").skip(1).filter(|story| !story.starts_with(" hidden")).collect();
    assert_has(&page, &[&format!(">{} of {} methods</output>", 1, page.matches("<details").count())]);
    assert_eq!(shown.len(), 1);
    assert_has(
        shown[0],
        &["UnstableBranch::&lt;i&gt;test(IZ)I", "was queued for level 4", ": unstable_if, action reinterpret"],
    );

    bench.write("log", &bench.read("log").replacen("\"version\":1", "\"version\":2", 1));
    assert_has(&bench.run(2, &[&["report", "log"]]), &["the event log has version 2"]);
}

#[test]
fn a_cached_column_stands_beside_the_cold_one() {
    let bench = Bench::new();
    bench.workload("Own", &format!("int limit = 300_000; {SUM}"));
    let flags = ["--", "-Xbatch", "-XX:CompileCommand=compileonly,Own::run"];
    let text = bench.run(0, &[&["compare", "Own.java", "--cached", "--json", "out.json"], &BRIEFLY, &flags]);
    assert_has(&text, &["\ntiered ", "\ncached "]);
    let cells = bench.json("out.json")["workloads"][0]["cells"].clone();
    let first_level = |cell: usize| cells[cell]["processes"][0]["jit"]["compile_marks"][0][1].as_u64().unwrap();
    assert_eq!([first_level(0), first_level(1)], [3, 4]);
    assert_eq!(cells[1]["processes"].as_array().unwrap().len(), 1);
}
