//! The sampling profiler, and the files that carry its samples and positions to other tools.
//!
//! Shares are held against programs that divide their own CPU time, so the machine's speed and load do not matter.

mod support;

use std::fs;
use std::process::Command;

use lanner_profile::{Cost, Kind, Node, Profile, rank};
use support::{LANNER, Outcome, Program, jdk_tool};

/// In points of a hundred.
const TOLERANCE: f64 = 5.0;

fn program(name: &str) -> Program {
    Program::from_files(&[&format!("tests/programs/profiler/{name}.java")])
}

/// Runs in the folder of the classes, so that the files land there.
fn run(program: &Program, flags: &str) -> Outcome {
    Outcome::of(program.command(Command::new(LANNER), flags).current_dir(program.classes.path()))
}

fn read(program: &Program, file: &str) -> String {
    fs::read_to_string(program.classes.path().join(file)).unwrap()
}

/// With the program's output.
fn profile(program: &Program, flags: &str) -> (Profile, String) {
    let output = run(program, &format!("-XX:Profile=out.json {flags}")).success();
    (Profile::from_json(&read(program, "out.json")).unwrap(), output)
}

#[track_caller]
fn cost_of(profile: &Profile, tree: &[Node], name: &str) -> Cost {
    rank(profile, tree).into_iter().find(|cost| profile.functions[cost.function].name == name).expect(name)
}

#[track_caller]
fn assert_shares(measured: &[u64], expected: &[f64], what: &str) {
    let (all, whole) = (measured.iter().sum::<u64>() as f64, expected.iter().sum::<f64>());
    let is_near = |(&part, share): (&u64, &f64)| (100.0 * part as f64 / all - 100.0 * share / whole).abs() <= TOLERANCE;
    assert!(measured.iter().zip(expected).all(is_near), "{what}: {measured:?} are not as {expected:?}");
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

/// The page's elements, once Chromium has run its script and then `script`.
fn in_browser(program: &Program, page: &str, script: &str) -> String {
    let path = program.classes.path().join("driven.html");
    fs::write(&path, page.replace("</body>", &format!("<script>{script}</script></body>"))).unwrap();
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --user-data-dir=browser --dump-dom";
    let is_root = Outcome::of(Command::new("id").arg("-u")).success().trim() == "0";
    let mut browser = Command::new("chromium");
    browser.args(quiet.split(' ').chain(is_root.then_some("--no-sandbox"))).arg(format!("file://{}", path.display()));
    Outcome::of(browser.current_dir(program.classes.path())).success()
}

#[test]
fn an_inlined_search_comes_first_with_its_line_its_code_and_its_story() {
    let program = program("Lookup");
    let files = "-XX:Profile=out.html -XX:Profile=out.collapsed -XX:Profile=out.json";
    let outcome = run(&program, &format!("-Xbatch {files}"));
    let first_row = outcome.stderr.lines().nth(2).expect(&outcome.stderr);
    assert_has(first_row, &["4  java.util.LinkedList::indexOf (LinkedList.java:6"]);
    assert_eq!(outcome.success(), run(&program, "").success());
    assert_has(&read(&program, "out.collapsed"), &["Lookup::rate_[i];java.util.LinkedList::indexOf_[i] "]);

    // The search's loads of references share one function in LLVM, and must not share its first caller's line.
    let profile = Profile::from_json(&read(&program, "out.json")).unwrap();
    let [search, outer] =
        ["java.util.LinkedList::indexOf", "Lookup::priceAll"].map(|it| cost_of(&profile, &profile.time, it));
    assert!(search.total as f64 > 0.85 * outer.total as f64, "{search:?} {outer:?}");

    let script = r#"
        const graph = document.querySelector(".flame");
        const box = Array.from(graph.querySelectorAll(".inlined.level4")).filter((it) => it.textContent.endsWith("indexOf"))
            .sort((a, b) => b.offsetWidth - a.offsetWidth)[0];
        const isWhole = () => Math.abs(box.offsetWidth - graph.querySelector(".boxes").clientWidth) < 2;
        const before = isWhole();
        box.click();
        graph.querySelector("input").value = "INDEXOF";
        graph.querySelector("input").dispatchEvent(new Event("input"));
        document.title = `whole: ${before}, ${isWhole()}; found: ${box.classList.contains("found")}`;
        document.body.replaceChildren(document.querySelector("details[open]"));"#;
    let page = read(&program, "out.html");
    assert!(!page.contains("src=") && !page.contains("href=") && !page.contains("url("));
    let expected = [
        "<title>whole: false, true; found: true</title>",
        "java.util.LinkedList::indexOf <small>LinkedList.java:6",
        "Machine code of Lookup::",
        "cmp ",
        "Where level 4 met calls of it",
    ];
    assert_has(&in_browser(&program, &page, script), &expected);
}

#[test]
fn a_known_split_among_threads_and_methods_is_found_at_each_level() {
    let program = program("Split");
    for (flags, level) in [("-Xint", 0), ("-XX:TieredStopAtLevel=1", 1), ("-XX:TieredStopAtLevel=3", 3), ("-Xbatch", 4)]
    {
        let (profile, _) = profile(&program, flags);
        let totals =
            ["half", "threeTenths", "fifth"].map(|it| cost_of(&profile, &profile.time, &format!("Split::{it}")).total);
        assert_shares(&totals, &[50.0, 30.0, 20.0], flags);
        // The loop has a line of its own, and no call that would make the interpreter save its position.
        let work = cost_of(&profile, &profile.time, "Split::twoLines");
        assert_eq!(
            (work.level(), work.hottest_place(&profile)),
            (Some(level), Some("Split.java:34".into())),
            "{flags}"
        );
    }
}

#[test]
fn the_parts_of_a_loop_without_safepoints_get_their_shares() {
    let (profile, _) = profile(&program("Split"), "-Xbatch -Dinlined=true");
    let costs = ["Split::once", "Split::thrice"].map(|name| cost_of(&profile, &profile.time, name));
    assert_shares(&costs.map(|cost| cost.total), &[25.0, 75.0], "inlined");
    let is_inlined_mix =
        |node: &&Node| profile.frames[node.frame].is_inlined && profile.function_of(node.frame).name == "Split::mix";
    let inlined: u64 = profile.time.iter().filter(is_inlined_mix).map(|node| node.weight).sum();
    assert!(2 * inlined > profile.time.iter().map(|node| node.weight).sum());
}

#[test]
fn time_outside_java_code_has_its_name_and_its_callers() {
    let program = program("Everywhere");
    for flags in ["-Xint", "-Xbatch -Xss16m"] {
        run(&program, &format!("{flags} -XX:Profile=out.collapsed")).success();
        let stacks = read(&program, "out.collapsed");
        let weight = |parts: &[&str]| -> u64 {
            let lines = stacks.lines().filter(|line| parts.iter().all(|part| line.contains(part)));
            lines.map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum()
        };
        let is_mostly = |outer: &str, inner: &str| 2 * weight(&["Everywhere::main", outer, inner]) > weight(&[outer]);
        assert!(is_mostly("Everywhere::digest", "::implCompress"), "{flags}\n{stacks}");
        assert!(is_mostly("Everywhere::deflate", "Deflater::deflateBytesBytes;"), "{flags}\n{stacks}");
        assert!(weight(&["Everywhere::collect", "Runtime::gc;[collector];", "lanner_vm::heap::"]) > 0, "{flags}");
        assert!(weight(&["[outer frames left out];Everywhere::descend"]) > 0, "{flags}");
        assert_eq!(weight(&["[LLVM tier];llvm::"]) > 0, flags != "-Xint");
        assert_eq!(weight(&["interpreter::"]), 0);
    }
}

#[test]
fn allocations_are_weighed_by_their_bytes() {
    let (profile, output) = profile(&program("Garbage"), "-XX:Profile=out.alloc.collapsed");
    let bytes: Vec<f64> = output.lines().map(|line| line.parse().unwrap()).collect();
    let of_class = |name: &str| {
        let is_wanted = |node: &&Node| {
            profile.function_of(node.frame).kind == Kind::Class && profile.function_of(node.frame).name == name
        };
        profile.allocation.iter().filter(is_wanted).map(|node| node.weight).sum::<u64>()
    };
    let by_class = ["Garbage$Small", "long[]", "byte[]"].map(of_class);
    assert_shares(&by_class, &bytes, "classes");
    let by_method =
        ["small", "medium", "large"].map(|it| cost_of(&profile, &profile.allocation, &format!("Garbage::{it}")).total);
    assert_shares(&by_method, &bytes, "methods");
    let ratio = by_class.iter().sum::<u64>() as f64 / bytes.iter().sum::<f64>();
    assert!((0.85..1.15).contains(&ratio), "{ratio}");
}

#[test]
fn samples_outlive_their_threads_their_code_and_their_classes() {
    let program = program("Churn");
    let (profile, output) =
        profile(&program, "-XX:ProfileInterval=1 -XX:Profile=out.html -Xlog:class+unload:file=unloaded.log");
    assert_eq!(output, Outcome::of(&mut program.command(jdk_tool("java"), "")).success());
    assert_has(&read(&program, "unloaded.log"), &["Churn$Mortal"]);
    let has_story = |it: &lanner_profile::Function| {
        it.story.as_ref().is_some_and(|story| story.contains("was thrown away (unloaded)"))
    };
    assert!(profile.functions.iter().any(|it| it.name.starts_with("Churn$Mortal/") && has_story(it)));
}

#[test]
fn a_flight_recording_has_the_samples_at_its_own_period() {
    let program = program("Recorded");
    for flags in ["", "-XX:Profile=out.json"] {
        let output = run(&program, &format!("-Dfile=out.jfr {flags}")).success();
        let worker = "a worker with a long name";
        assert_has(
            &output,
            &[&format!("{worker} runs step:15 Inlined"), &format!("{worker} allocates [D at allocate:23")],
        );
        // 1.5 s of CPU time, at 10 ms.
        let samples: u32 = output.lines().next().unwrap().parse().unwrap();
        assert!((100..=160).contains(&samples), "{samples} {flags}");
    }
}

#[test]
fn names_stay_text_in_the_page() {
    let program = program("Lookup");
    let mut command = program.command(Command::new(LANNER), "-XX:Profile=out.html");
    Outcome::of(command.arg("</title><script>document.title='run'</script>").current_dir(program.classes.path()))
        .success();
    let page = in_browser(&program, &read(&program, "out.html"), "");
    assert_has(&page, &["<title>Profile of Lookup &lt;/title&gt;&lt;script&gt;document.title='run'"]);
}

#[test]
fn a_file_that_cannot_be_written_is_refused_at_the_start() {
    let program = program("Lookup");
    for (flag, message) in [
        ("-XX:Profile=out.svg", "Profile: 'out.svg' ends in none of .html, .json, .alloc.collapsed, .collapsed"),
        ("-XX:Profile=nowhere/out.html", "Error opening log file 'nowhere/out.html'"),
        ("-XX:JitDump=nowhere", "Error opening log file 'nowhere/jit-"),
    ] {
        let outcome = run(&program, flag);
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""));
        assert_has(&outcome.stderr, &[message]);
    }
}

/// Each record's kind and content.
fn jit_dump_records(bytes: &[u8]) -> Vec<(u32, &[u8])> {
    let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
    assert_eq!(word(0), 0x4A69_5444);
    let (mut records, mut at) = (Vec::new(), word(8) as usize);
    while at < bytes.len() {
        records.push((word(at), &bytes[at + 16..at + word(at + 4) as usize]));
        at += word(at + 4) as usize;
    }
    records
}

#[test]
fn the_jitdump_gives_each_piece_of_code_its_lines_and_inlined_calls() {
    let program = program("Lookup");
    run(
        &program,
        "-Xbatch -XX:JitDump=. -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints -XX:+PreserveFramePointer",
    )
    .success();
    let files = fs::read_dir(program.classes.path()).unwrap().map(|entry| entry.unwrap().path());
    let bytes =
        fs::read(files.into_iter().find(|path| path.extension().is_some_and(|it| it == "dump")).unwrap()).unwrap();
    let records = jit_dump_records(&bytes);
    let name = b"Lookup::price [level 4]\0";
    let index = records.iter().position(|(kind, content)| *kind == 0 && content[40..].starts_with(name)).unwrap();
    let ((_, load), (kind, lines)) = (records[index], records[index - 1]);
    let long = |bytes: &[u8], at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
    let (start, size) = (long(load, 16), long(load, 24));
    assert_eq!((kind, long(lines, 0), load.len()), (2, start, 40 + name.len() + size as usize));

    let (mut entries, mut rest) = (Vec::new(), &lines[16..]);
    while !rest.is_empty() {
        let end = 16 + rest[16..].iter().position(|&byte| byte == 0).unwrap();
        assert!((start..=start + size).contains(&long(rest, 0)));
        entries.push(format!("{}:{}", str::from_utf8(&rest[16..end]).unwrap(), long(rest, 8)));
        rest = &rest[end + 1..];
    }
    assert_eq!(entries.len() as u64, long(lines, 8));
    assert_has(
        &entries.join("\n"),
        &["Lookup.java:14\n", "Lookup.java(15) > rate Lookup.java(10) > indexOf LinkedList.java:6"],
    );
}
