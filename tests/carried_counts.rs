//! What the counts of earlier runs in a `JitCache` do to the next.

mod support;

use std::fs;

use lanner_event_log::{Event, read};
use support::Program;
use support::caches::{Summary, files_in};
use tempfile::TempDir;

const TOOL: &str = r#"public class Tool {
    static int step(int sum, int i) { return i % 3 == 0 ? sum * 31 + i : sum ^ i; }

    static int scan(int length) {
        int sum = 0;
        for (int i = 0; i < length; i++) sum += sum / 7 + i;
        System.out.println(sum);
        return sum;
    }

    public static void main(String[] args) {
        int sum = 0;
        for (int i = 0, calls = Integer.getInteger("calls", 0); i < calls; i++) sum = step(sum, i);
        System.out.println(sum + scan(Integer.getInteger("length", 0)));
    }
}"#;

struct Tool {
    program: Program,
    cache: TempDir,
}

struct Run {
    events: Vec<Event>,
    summary: Summary,
    output: String,
}

impl Tool {
    fn new() -> Tool {
        Tool { program: Program::from_source("Tool", TOOL), cache: TempDir::new().unwrap() }
    }

    #[track_caller]
    fn run(&self, flags: &str) -> Run {
        let (cache, log) = (self.cache.path().display(), self.program.classes.path().join("events"));
        let flags = format!("-XX:JitCache={cache} -XX:+PrintCacheSummary -XX:JitEventLog={} {flags}", log.display());
        let outcome = self.program.run(&flags);
        let events = read(&fs::read_to_string(log).unwrap()).unwrap().into_iter().map(|it| it.event).collect();
        Run { events, summary: Summary::of(&outcome.stderr), output: outcome.success() }
    }

    /// The number of the first run in which the method's code is loaded. All must print the same.
    fn first_load(&self, method: &str, flags: &str, runs: usize) -> Option<usize> {
        let expected = self.program.run(flags).success();
        (1..=runs).find(|_| {
            let run = self.run(flags);
            assert_eq!(run.output, expected);
            run.is_loaded(method)
        })
    }
}

impl Run {
    /// The level and the kind of cause of each task.
    fn tasks_of(&self, name: &str) -> Vec<(u8, &str)> {
        let all = self.events.iter().filter_map(|it| if let Event::Queued(it) = it { Some(it) } else { None });
        all.filter(|it| it.compile.method.name == name).map(|it| (it.compile.level, &*it.cause.kind)).collect()
    }

    fn is_loaded(&self, name: &str) -> bool {
        self.events
            .iter()
            .any(|event| matches!(event, Event::JitCache(it) if it.outcome == "loaded" && it.method.name == name))
    }
}

#[test]
fn a_tool_that_never_gets_hot_in_one_run_reaches_level_4() {
    assert_eq!(Tool::new().first_load("step", "-Dcalls=1000", 10), Some(7));
    assert_eq!(Tool::new().first_load("step", "-Dcalls=100", 100), Some(52));
    assert_eq!(Tool::new().first_load("scan", "-Dlength=10000", 10), Some(6));
    assert_eq!(Tool::new().first_load("step", "-Dcalls=1000 -XX:-JitCacheCounts", 10), None);
}

#[test]
fn a_method_that_was_warm_leaves_the_interpreter_at_once() {
    let tool = Tool::new();
    assert_eq!(tool.run("-Dcalls=20").tasks_of("step"), []);
    assert_eq!(tool.run("-Dcalls=1000").tasks_of("step").first(), Some(&(3, "threshold")));
    // So that a busy quick tier does not put it off.
    assert_eq!(tool.run("-Dcalls=20 -XX:Tier3LoadFeedback=0").tasks_of("step"), [(2, "lukewarm")]);
}

#[test]
fn a_lukewarm_method_that_outruns_its_past_is_profiled() {
    let tool = Tool::new();
    tool.run("-Dcalls=1000");
    let run = tool.run("-Dcalls=200000000 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Tool::step");
    let levels = Vec::from_iter(run.tasks_of("step").into_iter().map(|task| task.0));
    assert!(levels.first() == Some(&2) && levels.contains(&4), "{levels:?}");
}

#[test]
fn level_4_finishes_its_queue_at_exit() {
    let flags = "-Dcalls=20000 -XX:-TieredCompilation -XX:JitCacheExitMillis=600000";
    let tool = Tool::new();
    assert!(tool.run(flags).summary.count("code", "saved") > 0);
    assert!(tool.run(flags).is_loaded("step"));
}

#[test]
fn damaged_counts_are_skipped_and_replaced() {
    let tool = Tool::new();
    tool.run("-Dcalls=1000");
    let damages: [fn(&mut Vec<u8>); 3] = [Vec::clear, |bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes[20] ^= 1];
    for damage in damages {
        let file = &files_in(tool.cache.path(), "counts")[0];
        let mut bytes = fs::read(file).unwrap();
        damage(&mut bytes);
        fs::write(file, bytes).unwrap();
        tool.run("-Dcalls=1000").summary.assert_has("counts: skipped (it is damaged)");
        assert!(tool.run("-Dcalls=1000").summary.count("counts", "carried over") > 0);
    }
}
