//! Jars of JMH's benchmarks.

mod support;

use std::sync::LazyLock;

use serde_json::Value;
use support::{BRIEFLY, Bench, assert_has, maven};

/// The jar, and the class path of JMH.
static BUILT: LazyLock<(Vec<u8>, String)> = LazyLock::new(|| {
    let jmh = maven::class_path(&["org.openjdk.jmh:jmh-core:1.37", "org.openjdk.jmh:jmh-generator-annprocess:1.37"]);
    let bench = Bench::new();
    bench.write("Naps.java", include_str!("Naps.java"));
    bench.tool("javac", &["-J-XX:TieredStopAtLevel=1", "-cp", &jmh, "-d", "out", "Naps.java"]);
    bench.tool("jar", &["cf", "benchmarks.jar", "-C", "out", "."]);
    (std::fs::read(bench.path("benchmarks.jar")).unwrap(), jmh)
});

#[track_caller]
fn compare(bench: &Bench, status: i32, arguments: &[&[&str]]) -> String {
    std::fs::write(bench.path("benchmarks.jar"), &BUILT.0).unwrap();
    bench.run(status, &[&["compare", "--class-path", &BUILT.1, "benchmarks.jar"], &arguments.concat()])
}

fn names(results: &Value) -> Vec<&str> {
    results["workloads"].as_array().unwrap().iter().map(|workload| workload["name"].as_str().unwrap()).collect()
}

#[test]
fn every_mode_and_unit_gives_operations_per_second() {
    let bench = Bench::new();
    let options = ["modes", "--jmh", "-p millis=10", "--tiers", "1", "--json", "out.json", "--html", "page"];
    assert_has(&compare(&bench, 0, &[&options, &BRIEFLY]), &[" op/s ", " ops/us ", " us/op "]);
    let results = bench.json("out.json");
    assert_eq!(
        names(&results),
        ["thrpt", "avgt", "sample", "ss"].map(|mode| format!("naps.Naps.modes {mode} millis=10"))
    );
    for workload in results["workloads"].as_array().unwrap() {
        // A wrong unit is out by a factor of 1000.
        let speed = workload["cells"][0]["peak"]["value"].as_f64().unwrap();
        assert!((0.2..=101.0).contains(&speed), "{workload}");
    }
    let trials = bench.read("torn-down");
    assert!(trials.lines().count() == 4 && trials.ends_with("\n5 calls, null, null, true\n"), "{trials}");
    assert_eq!(bench.read("page").matches("<h3>Warm-up").count(), 3);
    bench.run(0, &[&["report", "out.json"]]);
    assert_eq!(bench.read("out.json.html"), bench.read("page"));
}

#[test]
fn parameters_threads_and_fork_options_hold_in_each_column() {
    let bench = Bench::new();
    let options = ["allocates", "fails", "--tiers", "1", "--peer", "java", "--json", "out.json", "--csv", "out.csv"];
    let text = compare(&bench, 1, &[&options, &BRIEFLY, &["--", "-Dboth=column"]]);
    assert_has(
        &text,
        &["vs peer", "naps.Naps.fails thrpt millis=20 FAILED in 'level 1'", "no luck\n\tat naps.Naps.fails"],
    );
    let results = bench.json("out.json");
    assert_eq!(names(&results)[..2], ["naps.Naps.allocates avgt millis=20", "naps.Naps.allocates avgt millis=40"]);
    assert_eq!(bench.read("torn-down"), "0 calls, annotation, column, true\n".repeat(4));
    let table = bench.read("out.csv");
    let records =
        csv::Reader::from_reader(table.as_bytes()).into_deserialize::<std::collections::HashMap<String, String>>();
    for (record, millis) in records.map(Result::unwrap).zip([20.0, 20.0, 40.0, 40.0]) {
        let figure = |name: &str| record[name].parse::<f64>().unwrap();
        assert!(figure("jmh_score") >= millis && record["jmh_unit"] == "ms/op", "{record:?}");
        // Each of the two threads takes that long.
        assert!((figure("iterations_per_second") * figure("jmh_score") - 2000.0).abs() < 1e-6, "{record:?}");
        assert!((1.0e6..1.2e6).contains(&figure("bytes_per_iteration")), "{record:?}");
    }
}

#[test]
fn a_benchmark_is_held_to_its_baseline() {
    let bench = Bench::new();
    let options = ["allocates", "--jmh", "-p millis=1", "--tiers", "1", "--processes", "2", "--seconds", "0.1"];
    compare(&bench, 0, &[&options, &["--json", "old.json"]]);
    let mut old = bench.json("old.json");
    for process in old["workloads"][0]["cells"][0]["processes"].as_array_mut().unwrap() {
        process["peak"] = 9e11.into();
    }
    bench.write("old.json", &old.to_string());
    assert_has(&compare(&bench, 3, &[&options, &["--baseline", "old.json"]]), &["REGRESSION"]);
}

#[test]
fn a_request_that_jmh_cannot_meet_is_refused() {
    let bench = Bench::new();
    for (status, words, message) in [
        (1, &["nothing"][..], "none of its benchmarks matches `nothing`"),
        (1, &["("], "Unclosed group"),
        (1, &["--jmh", "-p size=1"], "none of these benchmarks has the parameter `size`"),
        (2, &["--jmh", "-f 3"], "and not -f"),
    ] {
        assert_has(&compare(&bench, status, &[words, &["--tiers", "1"]]), &[message]);
    }
    assert_has(&bench.run(1, &[&["compare", "benchmarks.jar", "--tiers", "1"]]), &["but not JMH itself"]);
    assert_has(&bench.run(2, &[&["compare", "Sieve", "--jmh", "-t 2"]]), &["--jmh needs a jar"]);
}
