//! `--profile`: where each column's time goes, and what differs between two.

mod support;

use support::{Bench, assert_has};

/// `extra` runs only with a property, and then takes most of the time.
const SOURCE: &str = "public class Own {
    static long usual(long sum) { for (int i = 0; i < 100_000; i++) sum += i ^ sum >> 3; return sum; }
    static long extra(long sum) { for (int i = 0; i < 2_000_000; i++) sum += i ^ sum >> 3; return sum; }
    static long kept;
    public static long run() { kept = usual(1) + (Boolean.getBoolean(\"extra\") ? extra(1) : 0); return 1; }
    public static void main(String[] args) { for (int i = 0; i < 200; i++) run(); }
}";

#[test]
fn the_method_that_makes_a_column_slower_comes_first() {
    let bench = Bench::new();
    bench.write("Own.java", SOURCE);
    let columns = ["--config", "plain=", "--config", "<b>more=-Dextra=true", "--peer", "java", "--profile"];
    let options = ["--processes", "1", "--seconds", "1", "--json", "out.json", "--html", "out.html"];
    let subjects = ["compare", "Own.java", "--main", "Own.java once"];
    let text = bench.run(0, &[&subjects, &columns, &options, &["--", "-XX:TieredStopAtLevel=1"]]);
    assert_has(&text, &["Profile of 'plain': ", "Profile of '<b>more': ", "Own::usual (Own.java:2)"]);
    assert!(!text.contains("Profile of 'java"), "{text}");
    let cell = &bench.json("out.json")["workloads"][0]["cells"][0];
    assert!(cell["profile"]["iterations"].as_f64().unwrap() > 1.0 && cell["processes"].as_array().unwrap().len() == 1);
    for each in ["iter", "run"] {
        let heading = format!("What differs in '<b>more', as own CPU time per {each}\n");
        let first = text.split_once(&heading).expect(&text).1.lines().nth(1).unwrap();
        assert!(first.starts_with("Own::extra ") && first.contains(" +"), "{text}");
    }

    let page = bench.in_browser("out.html");
    assert_eq!(page.matches("class=\"flame\"").count(), 4);
    assert_has(&page, &["<td>Own::extra</td>", "title=\"Own::extra: ", "&lt;b&gt;more"]);
    bench.run(0, &[&["report", "out.json"]]);
    assert_eq!(bench.read("out.json.html"), bench.read("out.html"));

    let mut damaged = bench.json("out.json");
    damaged["workloads"][0]["cells"][0]["profile"]["profile"]["time"][0]["frame"] = 1_000_000.into();
    bench.write("bad.json", &damaged.to_string());
    assert_has(&bench.run(2, &[&["report", "bad.json"]]), &["the file is damaged"]);
}

#[test]
fn a_profile_that_fails_costs_no_speed() {
    let bench = Bench::new();
    let main =
        "if (!new java.io.File(\"1\").createNewFile() && !new java.io.File(\"2\").createNewFile()) System.exit(7);";
    bench.write(
        "Own.java",
        &format!("class Own {{ public static void main(String[] a) throws Exception {{ {main} }} }}"),
    );
    let text = bench.run(1, &[&["compare", "--main", "Own.java", "--tiers", "1", "--quick", "--profile"]]);
    assert_has(&text, &["\nlevel 1 ", "Own FAILED to be profiled in 'level 1': the VM ended early (exit status: 7)"]);
}

#[test]
fn the_compilers_count_only_in_a_program() {
    let bench = Bench::new();
    bench.write("Own.java", SOURCE);
    let options = ["--tiers", "4", "--processes", "1", "--seconds", "0.3", "--profile", "--html", "page"];
    bench.run(0, &[&["compare", "Own.java", "--main", "Own.java once"], &options, &["--", "-Xbatch"]]);
    let page = bench.read("page");
    let (workload, program) = page.split_once("<h2>Own once").unwrap();
    assert!(workload.contains("Own::usual") && !workload.contains("[LLVM tier]") && program.contains("[LLVM tier]"));
}
