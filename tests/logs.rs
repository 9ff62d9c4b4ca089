//! The logs' formats, and what they promise about files, threads and odd names.

mod support;

use std::path::Path;
use std::process::Command;

use lanner_event_log::{Event, Record};
use support::{LANNER, Outcome, Program};
use tempfile::TempDir;

const STABLE: &str = "-Xbatch -XX:+StableJitOutput -XX:CompileCommand=quiet";

fn experiment(name: &str) -> Program {
    Program::from_files(&[&format!("tests/programs/experiments/{name}.java")])
}

fn fixture(name: &str) -> Program {
    Program::from_files(&[&format!("tests/programs/logs/{name}.java")])
}

/// Runs in a new folder, where the log files go.
fn run_in_folder(program: &Program, flags: &str) -> (Outcome, TempDir) {
    let folder = TempDir::new().unwrap();
    (Outcome::of(program.command(Command::new(LANNER), flags).current_dir(&folder)), folder)
}

fn read(folder: &TempDir, name: &str) -> String {
    std::fs::read_to_string(folder.path().join(name)).unwrap()
}

fn events(folder: &TempDir, name: &str) -> Vec<Event> {
    lanner_event_log::read(&read(folder, name)).unwrap().into_iter().map(|record: Record| record.event).collect()
}

fn tool(name: &str, arguments: &[&str], file: &Path) -> String {
    Outcome::of(Command::new(name).args(arguments).arg(file)).success()
}

macro_rules! snapshot {
    ($name:literal, $text:expr) => {
        insta::with_settings!({ snapshot_path => "../snapshots", omit_expression => true }, {
            insta::assert_snapshot!($name, $text)
        })
    };
}

#[test]
fn each_verdict_on_a_call_has_its_reason() {
    let flags = "-XX:+PrintCompilation -XX:+PrintInlining -XX:PrintOnly=Calls::test -XX:FreqInlineSize=60 \
        -XX:CompileCommand=dontinline,Calls::test -XX:CompileCommand=dontinline,Calls::barred";
    snapshot!("inlining", fixture("Calls").run(&format!("{STABLE} {flags}")).success());
}

#[test]
fn a_story_tells_what_is_called_assumed_and_left() {
    let flags = "-XX:ExplainJit=Calls::* -XX:FreqInlineSize=60 -XX:CompileCommand=dontinline,Calls::test";
    let text = fixture("Calls").run(&format!("{STABLE} {flags}")).success();
    let story = |name: &str| text.split("\n== ").find(|story| story.contains(&format!("Calls::{name}("))).unwrap();
    snapshot!("explain", ["test", "large", "once"].map(story).join("\n== "));
    assert!(text.ends_with("Never called: Calls::<init>, Calls::never\n"), "{text}");
}

#[test]
fn a_pattern_that_explains_nothing_says_so() {
    let output = Program::from_files(&["tests/programs/Hello.java"]).run("-XX:ExplainJit=Helo::main").success();
    assert!(output.ends_with("ExplainJit: no loaded method with bytecode matches Helo.main\n"), "{output}");
}

#[test]
fn the_quick_tier_shows_its_state_at_each_bytecode() {
    let flags = "-XX:TieredStopAtLevel=1 -XX:+PrintLIR -XX:PrintOnly=Views::pick";
    snapshot!("lir", fixture("Views").run(&format!("{STABLE} {flags}")).success());
}

#[test]
fn optimized_code_names_its_guards_and_its_static_fields() {
    let flags = "-XX:+PrintOptoAssembly -XX:PrintOnly=Views::element -XX:CompileCommand=dontinline,Views::element";
    snapshot!("assembly", fixture("Views").run(&format!("{STABLE} {flags}")).success());
}

#[test]
fn all_code_disassembles_with_no_address_left_in_stable_output() {
    let flags = format!("{STABLE} -XX:+PrintAssembly -XX:PrintOnly=*::*");
    let text = Program::from_files(&["tests/programs/QuickTier.java"]).run(&flags).success();
    assert!(text.contains("level 3") && text.contains("level 4") && !text.contains("(bad)"));
    let is_address = |word: &&str| word.len() == 10 && ["0x200", "0x400"].iter().any(|start| word.starts_with(start));
    let words =
        text.lines().filter(|line| line.starts_with("  ")).flat_map(|line| line.split([' ', '[', ']', '+', ',']));
    assert_eq!(words.filter(is_address).filter(|word| !word.ends_with("00000")).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_ssa_is_shown_after_each_pass() {
    let text = fixture("Views").run(&format!("{STABLE} -XX:-TieredCompilation -XX:PrintIR=Views::sum")).success();
    let first = text.split_inclusive("LLVM IR after optimization").next().unwrap();
    snapshot!("passes", first.lines().filter(|line| line.starts_with(['=', '('])).collect::<Vec<_>>().join("\n"));
}

#[test]
fn blocks_and_ssa_are_graphs_that_graphviz_draws() {
    let flags = "-XX:PrintOnly=Views::sum -XX:+PrintCFGToFile -XX:PrintCFGFile=cfg.dot -XX:PrintIdealGraphFile=ssa.dot";
    let (outcome, folder) = run_in_folder(&fixture("Views"), &format!("{STABLE} -XX:-TieredCompilation {flags}"));
    outcome.success();
    snapshot!("control_flow", read(&folder, "cfg.dot").split_inclusive("}\n").next().unwrap());
    let picture = tool("dot", &["-Tsvg"], &folder.path().join("ssa.dot"));
    assert!(picture.contains("SSA after range check elimination") && picture.contains("load_element&lt;int&gt;"));
}

#[test]
fn the_event_log_and_the_xml_log_tell_the_same_story() {
    let flags = "-XX:JitEventLog=events.jsonl -XX:+LogCompilation -XX:LogFile=log.xml -XX:PrintOnly=LateSubclass::test \
        -XX:CompileCommand=dontinline,LateSubclass::test -XX:-TieredCompilation";
    let (outcome, folder) = run_in_folder(&experiment("LateSubclass"), &format!("{STABLE} {flags}"));
    outcome.success();
    let without_release = |name| read(&folder, name).replace(env!("CARGO_PKG_VERSION"), "VERSION");
    snapshot!("events", without_release("events.jsonl"));
    snapshot!("xml", without_release("log.xml"));
}

#[test]
fn a_compile_s_record_has_its_cause_and_its_times() {
    let (outcome, folder) = run_in_folder(&experiment("HotCall"), "-Xbatch -XX:JitEventLog=events.jsonl");
    outcome.success();
    let compiled = events(&folder, "events.jsonl").into_iter().find_map(|event| match event {
        Event::Compiled(it) if it.compile.method.to_string() == "HotCall::test" && it.compile.level == 4 => Some(it),
        _ => None,
    });
    let compiled = compiled.unwrap();
    assert_eq!(compiled.cause.crossed.unwrap().flag, "Tier4InvocationThreshold");
    assert!([compiled.queue_wait_ns, compiled.compile_ns, compiled.cpu_ns].iter().all(|time| *time > Some(0)));
    assert!(compiled.cache_used_bytes > Some(compiled.code_bytes) && compiled.address.is_some());
}

#[test]
fn any_name_stays_text() {
    const NAME: &str = "a\"'&amp\\l\n\u{1}{é";
    let flags = "-Xbatch -XX:PrintOnly=Odd*::* -XX:+PrintCompilation -XX:+PrintInlining -XX:JitEventLog=events.jsonl \
        -XX:+LogCompilation -XX:LogFile=log.xml -XX:+PrintCFGToFile -XX:PrintCFGFile=cfg.dot -XX:PrintIdealGraphFile=ssa.dot \
        -XX:PrintIR=Odd*::* -XX:+PrintAssembly -XX:ExplainJit=Odd*::*";
    let (outcome, folder) = run_in_folder(&fixture("OddNames"), flags);
    let (text, shown) = (outcome.success(), NAME.replace('\n', "\\u000a").replace('\u{1}', "\\u0001"));
    assert!(text.contains(&format!("Odd{shown}::{shown} (")) && !text.contains('\u{1}'), "{text}");

    let is_odd = |event: &Event| matches!(event, Event::Compiled(it) if it.compile.method.name == NAME);
    assert!(events(&folder, "events.jsonl").iter().any(is_odd));
    let xpath = "string(//method[starts-with(@name, 'a\"')]/@name)";
    assert_eq!(tool("xmllint", &["--xpath", xpath], &folder.path().join("log.xml")).trim_end(), shown);
    let in_svg = "::a&quot;&#39;&amp;amp\\l\\u000a\\u0001{é";
    for graphs in ["cfg.dot", "ssa.dot"] {
        assert!(tool("dot", &["-Tsvg"], &folder.path().join(graphs)).contains(in_svg), "{graphs}");
    }
}

#[test]
fn records_from_many_threads_stay_whole() {
    let flags = "-XX:+PrintCompilation -XX:+TraceDeoptimization -Xlog:all=debug:all.log:level,tags -XX:JitEventLog=events.jsonl \
        -XX:+LogCompilation -XX:LogFile=log.xml";
    let (outcome, folder) = run_in_folder(&Program::from_files(&["tests/programs/platform/Threads.java"]), flags);
    assert!(outcome.success().lines().all(|line| line.matches(" bytes)").count() <= 1));
    assert!(read(&folder, "all.log").lines().all(|line| line.starts_with('[') && line.matches("][").count() == 1));
    assert_eq!(events(&folder, "events.jsonl").last(), Some(&Event::Exit));
    tool("xmllint", &["--noout"], &folder.path().join("log.xml"));
}

const FILE_FLAGS: [&str; 5] = [
    "-XX:JitEventLog=",
    "-XX:+LogCompilation -XX:LogFile=",
    "-XX:+PrintCFGToFile -XX:PrintCFGFile=",
    "-XX:PrintIdealGraphFile=",
    "-Xlog:class+load:file=",
];

#[test]
fn a_log_that_cannot_be_opened_is_an_error_at_start() {
    let program = Program::from_files(&["tests/programs/Hello.java"]);
    for flag in FILE_FLAGS {
        let (outcome, _) = run_in_folder(&program, &format!("{flag}missing/log"));
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""), "{flag}");
        assert!(outcome.stderr.contains("Error opening log file 'missing/log': No such file"), "{}", outcome.stderr);
    }
}

#[test]
fn a_full_disk_stops_that_log_with_one_warning() {
    let program = experiment("HotCall");
    let expected = program.reference().stdout;
    for flag in FILE_FLAGS {
        let outcome = program.run(&format!("-Xbatch {flag}/dev/full"));
        assert_eq!(outcome.stderr.lines().collect::<Vec<_>>().len(), 1, "{flag}: {}", outcome.stderr);
        assert!(outcome.stderr.contains("the log /dev/full has been stopped: No space left"), "{}", outcome.stderr);
        assert_eq!(outcome.success(), expected);
    }
}

#[test]
fn xlog_selects_decorates_and_pads() {
    let program = fixture("Views");
    let output = program.run("-Xlog:gc,safepoint,class+load::uptime,level,tags").success();
    let lines: Vec<&str> = output.lines().filter_map(|line| Some(line.split_once("s]")?.1)).collect();
    let source = format!("[info][class,load] Views source: file:{}/", program.classes.path().display());
    assert_eq!(lines[0], "[info][class,load] java.lang.Object source: jrt:/java.base");
    assert!(lines.contains(&&*source), "{output}");
    assert!(
        lines.iter().any(|line| line.starts_with("[info][gc        ] GC(0) Pause Full (System.gc()) ")),
        "{output}"
    );
    assert!(lines.iter().any(|line| line.starts_with("[info][safepoint ] Safepoint \"Collect\", Time since last: ")));
}

#[test]
fn xlog_mirrors_the_print_flags() {
    let run = |flags: &str| experiment("UnstableBranch").run(&format!("{STABLE} {flags}")).success();
    let printed = run("-XX:+PrintCompilation -XX:+PrintInlining -XX:+TraceDeoptimization");
    assert!(printed.contains("unstable_if") && printed.contains("inline (hot)"), "{printed}");
    assert_eq!(run("-Xlog:jit+compilation=debug,jit+inlining=debug,deoptimization=debug::none"), printed);
}

#[test]
fn xlog_shows_freed_space_being_used_again() {
    let flags = "-Xbatch -XX:TieredStopAtLevel=1 -XX:InitialCodeCacheSize=64k -XX:ReservedCodeCacheSize=500k \
        -Xlog:codecache*=debug::none";
    let program = experiment("CodeCachePressure");
    let log = Outcome::of(program.command(Command::new(LANNER), flags).arg("400")).success();
    let address = |line: &str| Some(line.split_once(" bytes at ")?.1.split(',').next()?.to_owned());
    let after_freeing = log.lines().skip_while(|line| !line.starts_with("Freed "));
    let (freed, added): (Vec<_>, Vec<_>) = after_freeing.partition(|line| line.starts_with("Freed "));
    let added: Vec<_> = added.into_iter().filter_map(address).collect();
    assert!(freed.into_iter().filter_map(address).any(|address| added.contains(&address)), "{log}");
    assert!(log.contains(" of them cold: ") && log.contains("\nCodeCache: size=500Kb "), "{log}");
}

#[test]
fn a_command_turns_a_view_on_for_its_methods_alone() {
    let program = fixture("Views");
    for (command, sign) in [
        ("print", "Views::sum: assembly (compile 1, level 3"),
        ("PrintAssembly", "Views::sum: assembly (compile 1, level 3"),
        ("PrintOptoAssembly", "Views::sum: assembly (compile 1, level 4"),
        ("PrintLIR", "Views::sum: LIR"),
        ("PrintCompilation", "b  4       Views::sum ("),
    ] {
        let output = program.run(&format!("{STABLE} -XX:CompileCommand={command},Views::sum")).success();
        assert!(output.contains(sign) && !output.contains("Views::pick"), "{command}: {output}");
    }
    let inlining = fixture("Calls").run(&format!("{STABLE} -XX:CompileCommand=PrintInlining,Calls::outer")).success();
    assert!(!inlining.is_empty() && inlining.lines().all(|line| line.contains("Calls::inner")), "{inlining}");

    let flags = "-Xbatch -XX:+LogCompilation -XX:LogFile=log.xml -XX:CompileCommand=log,Views::sum";
    let log = read(&run_in_folder(&program, flags).1, "log.xml");
    assert!(log.contains("<task ") && log.lines().all(|it| !it.starts_with("<task ") || it.contains("'Views sum ")));
}

#[test]
fn xlog_rotates_its_files() {
    let flags = "-Xlog:class+load:file=load.log:none:filesize=4k,filecount=2";
    let (outcome, folder) = run_in_folder(&fixture("Views"), flags);
    outcome.success();
    let mut names: Vec<_> = folder.path().read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["load.log", "load.log.0", "load.log.1"]);
    assert!((4096..4400).contains(&read(&folder, "load.log.0").len()));
}

#[test]
fn xlog_explains_itself_and_its_faults() {
    let run = |option| Outcome::of(Command::new(LANNER).args([option, "-version"]));
    assert!(run("-Xlog:help").success().contains("jit+compilation"));
    assert!(run("-Xlog:gc+ergo").success().contains("[warning][logging] No tag set matches selection: gc+ergo."));
    let refused = run("-Xlog:foo");
    assert_eq!(refused.status, Some(1));
    assert!(refused.stderr.contains("Invalid tag 'foo' in log selection.\nInvalid -Xlog option '-Xlog:foo'"));
}

#[test]
fn a_safepoint_names_the_thread_that_holds_it_up() {
    let output = fixture("LateThread").run("-XX:+SafepointTimeout -XX:SafepointTimeoutDelay=1").success();
    assert!(output.contains("[warning][safepoint] # SafepointSynchronize::begin: Timeout detected:"), "{output}");
    assert!(output.contains("[warning][safepoint] # \"copier\" #"), "{output}");
}

#[test]
fn the_perf_map_covers_the_code() {
    let flags = "-Xbatch -XX:+DumpPerfMapAtExit -XX:JitEventLog=%p";
    let (outcome, folder) = run_in_folder(&experiment("HotCall"), flags);
    outcome.success();
    let process = folder.path().read_dir().unwrap().next().unwrap().unwrap().file_name().into_string().unwrap();
    let path = format!("/tmp/perf-{process}.map");
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    let is_test =
        |it: &lanner_event_log::Compiled| it.compile.method.to_string() == "HotCall::test" && it.compile.level == 4;
    let lines = events(&folder, &process).into_iter().filter_map(|event| match event {
        Event::Compiled(it) if is_test(&it) => {
            Some(format!("{:#x} {:#x} HotCall::test [level 4]", it.address?, it.code_bytes))
        }
        _ => None,
    });
    assert_eq!(
        map.lines().filter(|line| line.ends_with("HotCall::test [level 4]")).collect::<Vec<_>>(),
        lines.collect::<Vec<_>>()
    );
    assert!(map.contains("HotCall::test [level 4]"));
}

#[test]
fn stable_output_does_not_depend_on_paths_or_the_environment() {
    let (program, elsewhere) = (fixture("Library"), TempDir::new().unwrap());
    let link = elsewhere.path().join("a_folder_with_a_much_longer_name.and.dots".repeat(4));
    std::os::unix::fs::symlink(program.classes.path(), &link).unwrap();
    let flags =
        format!("{STABLE} -XX:+PrintCompilation -XX:+PrintInlining -XX:PrintIR=Library::test -XX:+PrintAssembly");
    let here = program.run(&flags).success();
    let mut command = Command::new(LANNER);
    command.args(flags.split(' ')).env("MORE", "text").args(["-Dmore=text", "-Xmx40m", "-cp"]).arg(link).arg("Library");
    assert!(here.contains("branch_weights") && here.contains("java.lang.String::charAt") && here.contains("$$Lambda$"));
    assert!(here == Outcome::of(&mut command).success());
}

#[test]
fn code_is_the_same_whoever_listens() {
    let listeners = "-XX:JitEventLog=events.jsonl -XX:+LogCompilation -Xlog:all=debug:all.log -XX:+PrintCFGToFile \
        -XX:PrintIdealGraphFile=ssa.dot";
    let code = |program: &Program, flags: &str| {
        let output = run_in_folder(program, &format!("{STABLE} -XX:+PrintAssembly {flags}")).0.success();
        output[output.find("== ").unwrap()..].to_owned()
    };
    let library = fixture("Library");
    let unobserved = code(&library, "-XX:PrintOnly=*::*");
    assert!(unobserved.contains("Library::test: assembly") && unobserved.contains(", level 4, "));
    assert!(unobserved == code(&library, &format!("-XX:PrintOnly=*::* {listeners}")));

    let (checks, recording) = (experiment("RangeChecks"), "-XX:StartFlightRecording=filename=all.jfr,settings=profile");
    // The recorder's own threads ask for compiles too, and one that is queued would raise the thresholds.
    let fixed = "-XX:Tier3LoadFeedback=0 -XX:Tier4LoadFeedback=0";
    let (unrecorded, recorded) = (code(&checks, fixed), code(&checks, &format!("{fixed} {recording}")));
    let difference = unrecorded.lines().zip(recorded.lines()).find(|(a, b)| a != b);
    assert!(unrecorded == recorded, "{difference:?}, and at the end {:?}", recorded.lines().last());
}
