//! `--main`: programs that are timed from start to exit.

mod support;

use support::{Bench, assert_has};

const TWICE: [&str; 2] = ["--processes", "2"];

fn write_program(bench: &Bench, name: &str, body: &str) {
    let main = format!("public static void main(String[] args) throws Exception {{ {body} }}");
    let hot = "static long hot(int i) { return i * 31L; }";
    bench.write(&format!("{name}.java"), &format!("public class {name} {{ {hot} {main} }}"));
}

#[test]
fn a_program_is_timed_cold_and_cached() {
    let bench = Bench::new();
    write_program(&bench, "App", "for (int i = 0; i < 30_000; i++) hot(i); Thread.sleep(Long.parseLong(args[0]));");
    let files = ["--json", "out.json", "--csv", "out.csv", "--html", "page"];
    let flags = ["--", "-Xbatch", "-XX:CompileCommand=compileonly,App::hot"];
    let text = bench.run(0, &[&["compare", "--main", "App.java 200", "--peer", "java"], &TWICE, &files, &flags]);
    assert_has(&text, &["\nApp 200 ", " time ", " CPU ", "\ntiered ", "\njava, tiered ", "\ncached "]);
    assert!(!text.contains("alloc/") && !text.contains("Sieve"), "{text}");
    let workload = bench.json("out.json")["workloads"][0].clone();
    assert_eq!(workload["kind"]["type"], "program");
    let process = |cell: usize| &workload["cells"][cell]["processes"][0];
    for process in (0..3).map(process) {
        assert!(1.0 / process["peak"].as_f64().unwrap() > 0.2, "{process}");
        assert!(
            process["cpu_seconds"].as_f64().unwrap() > 0.0 && process["resident_bytes"].as_u64().unwrap() > 1 << 20
        );
    }
    let first_level = |cell| process(cell)["jit"]["compile_marks"][0][1].as_u64().unwrap();
    assert_eq!([first_level(0), first_level(2)], [3, 4]);
    assert_has(&bench.read("page"), &["Time from start to exit"]);
    assert_has(&bench.read("out.csv"), &["program_seconds", "\nApp 200,cached,2,"]);

    let mut old = bench.json("out.json");
    for process in old["workloads"][0]["cells"][0]["processes"].as_array_mut().unwrap() {
        process["peak"] = 1e11.into();
    }
    bench.write("old.json", &old.to_string());
    let again =
        ["compare", "--main", "App.java 200", "--tiers", "tiered", "--processes", "3", "--baseline", "old.json"];
    assert_has(&bench.run(3, &[&again]), &["REGRESSION"]);
}

#[test]
fn each_form_of_program_runs_and_each_fault_is_named() {
    let bench = Bench::new();
    write_program(&bench, "Echo", "System.out.println(System.getProperty(\"word\"));");
    write_program(&bench, "Fails", "throw new Exception(args[0]);");
    bench.tool("javac", &["-d", "out", "Echo.java"]);
    bench.tool("jar", &["cfe", "app.jar", "Echo", "-C", "out", "."]);
    let programs = ["app.jar", "-cp out Echo 1", "out/Echo.class 2", "Fails.java 'no luck'", "absent.jar", "Nameless"];
    let mains = programs.map(|program| ["--main", program]).concat();
    let text = bench.run(1, &[&["compare", "--config", "a=", "--config", "b=-Dword=b"], &mains, &TWICE]);
    let expected = [
        "\napp ",
        "\nEcho 1 ",
        "\nEcho 2 ",
        "The output of 'b' differs from that of 'a'.",
        "The program must exit with 0.\nException in thread \"main\" java.lang.Exception: no luck",
        "absent FAILED: cannot read absent.jar",
        "A class is missing",
    ];
    assert_has(&text, &expected);

    write_program(&bench, "Hangs", "Thread.sleep(Long.MAX_VALUE);");
    let text = bench.run(1, &[&["compare", "--main", "Hangs.java", "--tiers", "1", "--timeout", "0.5"]]);
    assert_has(&text, &["it did not exit within 0.5 s"]);
    assert_has(&bench.run(2, &[&["compare", "--main", "app.jar", "--seconds", "1"]]), &["--seconds does not apply"]);
    assert_has(&bench.run(2, &[&["compare", "--main", "-cp out"]]), &["names no class"]);
}
