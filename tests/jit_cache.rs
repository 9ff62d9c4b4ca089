//! `-XX:JitCache`: what is loaded, what is not and why, and the state of the folder.

mod support;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use lanner_event_log::{Event, read};
use support::tools::assert_has;
use support::{LANNER, Outcome, Program, jdk_tool, project_path};
use tempfile::TempDir;

const SOURCE: &str = "tests/programs/saved/Cached.java";
/// Each is compiled once.
const HOT: [&str; 8] = ["scaled", "aliased", "ranged", "measured", "helped", "applied", "initializing", "trapping"];

struct Cache {
    program: Program,
    parent: TempDir,
}

struct Run {
    events: Vec<Event>,
}

impl Cache {
    fn empty() -> Cache {
        Cache { program: Program::from_files(&[SOURCE]), parent: TempDir::new().unwrap() }
    }

    fn trained() -> Cache {
        let cache = Cache::empty();
        assert_eq!(cache.run("").with_outcome("saved").len(), HOT.len());
        cache
    }

    fn folder(&self) -> PathBuf {
        self.parent.path().join("not/there")
    }

    fn flags(&self, more: &str) -> String {
        format!("-Xbatch -XX:JitCache={} {more}", self.folder().display())
    }

    /// All but the snapshot and the counts.
    fn files(&self) -> Vec<PathBuf> {
        let all = self.folder().read_dir().unwrap().map(|file| file.unwrap().path());
        all.filter(|file| file.extension().is_none_or(|it| it != "classes" && it != "counts")).collect()
    }

    /// It must print what HotSpot prints.
    #[track_caller]
    fn run(&self, flags: &str) -> Run {
        let log = tempfile::NamedTempFile::new().unwrap();
        let output = self.program.run(&self.flags(&format!("-XX:JitEventLog={} {flags}", log.path().display())));
        let properties: Vec<_> = flags.split_whitespace().filter(|flag| flag.starts_with("-D")).collect();
        let expected = Outcome::of(&mut self.program.command(jdk_tool("java"), &properties.join(" ")));
        assert_eq!(output.success(), expected.success(), "{flags}");
        Run::of_log(log.path())
    }
}

impl Run {
    fn of_log(log: &Path) -> Run {
        Run { events: read(&fs::read_to_string(log).unwrap()).unwrap().into_iter().map(|it| it.event).collect() }
    }

    /// The hot methods with this outcome, each with its reason.
    fn with_outcome(&self, outcome: &str) -> Vec<(&str, &str)> {
        let entries = self.events.iter().filter_map(|it| if let Event::JitCache(it) = it { Some(it) } else { None });
        let entries = entries.filter(|it| it.outcome == outcome && it.method.class == "Cached");
        let entries = entries.map(|it| (&*it.method.name, it.reason.as_deref().unwrap_or_default()));
        entries.filter(|it| HOT.contains(&it.0)).collect()
    }

    /// The level and the kind of cause of each code that a method of the main class has had.
    fn path_of(&self, name: &str) -> Vec<(u8, &str)> {
        let all = self.events.iter().filter_map(|it| if let Event::Compiled(it) = it { Some(it) } else { None });
        let own = all.filter(|it| it.compile.method.class == "Cached" && it.compile.method.name == name);
        own.map(|it| (it.compile.level, &*it.cause.kind)).collect()
    }

    fn traps_of(&self, name: &str) -> usize {
        let is_trap = |it: &&Event| matches!(it, Event::Deoptimized { compile, .. } if compile.method.name == name);
        self.events.iter().filter(is_trap).count()
    }

    #[track_caller]
    fn assert_all_skipped(&self, reason: &str) {
        assert_eq!(self.with_outcome("skipped"), HOT.map(|name| (name, reason)));
        assert_eq!(self.with_outcome("loaded"), []);
    }
}

#[test]
fn the_second_run_needs_no_profile_and_no_llvm() {
    let cache = Cache::trained();
    let files = cache.files().len();
    for flags in ["", "-XX:+BackgroundCompilation -Xmx64m", "-XX:+ScavengeALot -XX:+VerifyAfterGC"] {
        let run = cache.run(flags);
        for name in HOT {
            assert_eq!(run.path_of(name), [(4, "saved")], "{name} {flags}");
        }
        assert_eq!(run.path_of("dynamic").last(), Some(&(4, "saved")), "{:?} {flags}", run.path_of("dynamic"));
        assert!(!flags.is_empty() || cache.files().len() == files);
    }
}

#[test]
fn a_lambda_is_found_under_another_serial_number() {
    assert_eq!(Cache::trained().run("-Dlambda=true").path_of("applied"), [(4, "saved")]);
}

#[test]
fn only_the_entry_that_is_stale_is_skipped() {
    for (flag, method, reason) in [
        ("-Dfactor=4", "scaled", "Cached.FACTOR has another value"),
        ("-Dlow=6", "ranged", "a constant's Cached$Range.low has another value"),
        ("-Dalias=true", "aliased", "Cached.RIGHT has another value"),
        ("-Dsquare=true", "measured", "it assumes that every Cached$Shape runs Cached$Shape::area"),
    ] {
        let cache = Cache::trained();
        let run = cache.run(flag);
        assert_eq!(run.with_outcome("skipped"), [(method, reason)]);
        assert_eq!(run.with_outcome("saved"), [(method, "")]);
        // Each of the two ways now has its code.
        assert_eq!(cache.run(flag).with_outcome("loaded").len(), HOT.len());
        assert_eq!(cache.run("").with_outcome("saved"), []);
    }
}

#[test]
fn objects_that_were_one_must_still_be_one() {
    let cache = Cache::empty();
    cache.run("-Dalias=true");
    assert_eq!(cache.run("").with_outcome("skipped"), [("aliased", "Cached.RIGHT has another value")]);
}

#[test]
fn a_call_site_with_another_target_is_compiled_anew() {
    assert_eq!(Cache::trained().run("-Dtarget=negated").path_of("dynamic").last(), Some(&(4, "threshold")));
}

#[test]
fn a_changed_class_spoils_the_code_that_inlined_it() {
    let mut cache = Cache::trained();
    let source = fs::read_to_string(project_path(SOURCE)).unwrap();
    cache.program = Program::from_source("Cached", &source.replace("x + 7", "x + 8"));
    let reason = "the class Cached$Helper or a supertype has changed";
    assert_eq!(cache.run("").with_outcome("skipped"), [("helped", reason)]);
    cache.program = Program::from_source("Cached", &source.replace("x * FACTOR", "x + FACTOR"));
    assert_eq!(cache.run("").with_outcome("loaded"), []);
}

#[test]
fn an_entry_waits_for_its_classes_and_initializes_none() {
    let cache = Cache::trained();
    let run = cache.run("-Dlate=true -XX:+BackgroundCompilation -XX:JitCacheWaitMillis=600000");
    let path = run.path_of("initializing");
    assert!(path == [(2, "awaits_saved"), (4, "saved")] || path == [(4, "saved")], "{path:?}");
    let reason = "it waits until Cached$Late is loaded";
    assert_eq!(cache.run("-Dlate=true").with_outcome("skipped"), [("initializing", reason)]);
}

#[test]
fn saved_code_deoptimizes_and_its_replacement_is_saved() {
    let cache = Cache::trained();
    let run = cache.run("-Dlimit=5000");
    assert_eq!(run.path_of("trapping"), [(4, "saved"), (3, "threshold"), (4, "threshold")]);
    assert_eq!(run.traps_of("trapping"), 1);
    let run = cache.run("-Dlimit=10");
    assert_eq!((run.path_of("trapping"), run.traps_of("trapping")), (vec![(4, "saved")], 0));
    assert_eq!(run.with_outcome("skipped"), [("trapping", "a newer entry was loaded")]);
}

#[test]
fn profiles_and_failed_speculations_come_with_the_code() {
    let cache = Cache::empty();
    let program = Program::from_source(
        "Cached",
        "public class Cached {
            static int guarded(int[] array, int index, boolean rare, boolean rarer) {
                if (rare) return 2;
                if (rarer) return 3;
                try { return array[index]; } catch (ArrayIndexOutOfBoundsException outside) { return -1; }
            }
            public static void main(String[] args) {
                boolean first = Boolean.getBoolean(\"first\");
                long sum = 0;
                for (int i = 0; i < 40_000; i++) {
                    int index = (first ? i == 10_000 : i == 0 || i > 30_000) ? 1 : 0;
                    sum += guarded(new int[1], index, first ? i == 3000 : i == 35_000, !first && i == 1000);
                }
                System.out.println(sum);
            }
        }",
    );
    let cache = Cache { program, ..cache };
    assert!(cache.run("-Dfirst=true").traps_of("guarded") > 0);
    // Only `rarer` is news. The code that replaces the saved one knows of `rare` and of the bad index.
    let run = cache.run("");
    assert_eq!(run.path_of("guarded"), [(4, "saved"), (3, "threshold"), (4, "threshold")]);
    assert_eq!(run.traps_of("guarded"), 1);
}

#[test]
fn other_flags_and_cpus_get_their_own_entries() {
    Cache::trained().run("-XX:-Inline").assert_all_skipped("it was saved under other compiler flags");
    Cache::trained().run("-XX:-UseCompressedOops").assert_all_skipped("it was saved under other compiler flags");
    Cache::trained().run("-XX:TargetCPU=x86-64").assert_all_skipped("it was saved for other CPU features");
    assert_eq!(Cache::trained().run("-XX:TieredStopAtLevel=3").with_outcome("loaded"), []);
}

#[test]
fn a_damaged_entry_is_skipped() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes.truncate(bytes.len() / 2), Vec::clear, |bytes| *bytes.iter_mut().nth_back(40).unwrap() ^= 1];
    for damage in damages {
        let cache = Cache::trained();
        for file in cache.files() {
            let mut bytes = fs::read(&file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        cache.run("").assert_all_skipped("it is damaged: its checksum is wrong");
        assert_eq!(cache.run("").with_outcome("loaded").len(), HOT.len());
    }
}

#[test]
fn what_others_can_write_to_is_refused() {
    let cache = Cache::trained();
    for file in cache.files() {
        fs::set_permissions(file, Permissions::from_mode(0o646)).unwrap();
    }
    cache.run("").assert_all_skipped("other users can write to it");
    for mode in [0o775, 0o1777] {
        fs::set_permissions(cache.folder(), Permissions::from_mode(mode)).unwrap();
        let outcome = cache.program.run(&cache.flags(""));
        assert_eq!(outcome.status, Some(1));
        assert!(outcome.stderr.contains("not/there': other users can write to it"), "{outcome:?}");
    }
    let outcome = cache.program.run(&format!("-XX:JitCache={}", project_path(SOURCE).display()));
    assert!(outcome.status == Some(1) && outcome.stderr.contains("JitCache: cannot use"), "{outcome:?}");
}

#[test]
fn a_read_only_folder_serves() {
    let cache = Cache::trained();
    fs::set_permissions(cache.folder(), Permissions::from_mode(0o555)).unwrap();
    assert_eq!(cache.run("-Dfactor=9").with_outcome("loaded").len(), HOT.len() - 1);
    fs::set_permissions(cache.folder(), Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn the_oldest_entries_go_when_the_folder_is_full() {
    let cache = Cache::trained();
    let (old, foreign, partial) = (cache.files(), cache.folder().join("notes"), cache.folder().join("a.jit-part"));
    fs::write(&foreign, "mine").unwrap();
    fs::write(&partial, [0; 100_000]).unwrap();
    assert_eq!(cache.run("-XX:-Inline -XX:JitCacheSize=4k -XX:-JitCacheCounts").with_outcome("saved").len(), HOT.len());
    let size: u64 = cache.files().iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!((1000..=4096 + 4).contains(&size), "{size}");
    assert!(foreign.exists() && !partial.exists() && old.iter().all(|file| !file.exists()));
}

#[test]
fn old_files_of_other_builds_and_formats_go() {
    let cache = Cache::trained();
    let (own, week_ago) = (cache.files(), SystemTime::now() - Duration::from_secs(8 * 24 * 3600));
    let write = |name: &str, change: fn(&mut Vec<u8>)| {
        let (file, mut bytes) = (cache.folder().join(name), fs::read(&own[0]).unwrap());
        change(&mut bytes);
        fs::write(&file, bytes).unwrap();
        file
    };
    let name = |number: u8| format!("{number:016x}-{:032x}.jit", 0);
    let outdated = [write(&name(1), |it| it[8] = 2), write(&name(2), |it| it[13] ^= 1), write("a.jit-part", |_| {})];
    let (young, foreign) = (write(&name(3), |it| it[13] ^= 1), write("notes", |_| {}));
    for file in own.iter().chain(&outdated).chain([&foreign]) {
        fs::File::open(file).unwrap().set_modified(week_ago).unwrap();
    }
    cache.run("-Dfactor=4");
    assert_eq!(outdated.map(|file| file.exists()), [false; 3]);
    assert!(own.iter().chain([&young, &foreign]).all(|file| file.exists()));
}

#[test]
fn the_summary_counts_what_was_loaded_and_why_not() {
    let cache = Cache::trained();
    let line = cache.program.run(&cache.flags("-Dfactor=4 -XX:+PrintCacheSummary")).stderr;
    assert_eq!(line.lines().count(), 1, "{line}");
    assert_has(
        &line,
        &["; code: ", " loaded of ", ", 1 skipped (something that it relies on has changed)", ", 1 saved;"],
    );
}

#[test]
fn many_writers_share_a_folder_and_some_are_killed() {
    let cache = Cache::empty();
    let start = |index| {
        let mut command = cache.program.command(Command::new(LANNER), &cache.flags(&format!("-Dfactor={index}")));
        command.stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    let mut writers: Vec<_> = (0..6).map(start).collect();
    while !cache.folder().exists() || cache.files().len() < 5 {
        std::thread::yield_now();
    }
    for writer in writers.iter_mut().take(4) {
        writer.kill().unwrap();
    }
    let ended: Vec<_> = writers.iter_mut().map(|writer| writer.wait().unwrap().success()).collect();
    assert_eq!(ended[4..], [true; 2]);
    let run = cache.run("-Dfactor=5");
    assert_eq!(run.with_outcome("loaded").len(), HOT.len());
    assert!(run.with_outcome("skipped").iter().all(|it| !it.1.contains("damaged")));
}

#[test]
fn the_logs_tell_what_was_loaded_and_why_not() {
    let cache = Cache::trained();
    let text = cache.program.run(&cache.flags("-Dfactor=4 -XX:ExplainJit=Cached::* -XX:+PrintCompilation -XX:+CITime"));
    let text = text.success();
    for part in [
        "An entry of the JitCache was not loaded: Cached.FACTOR has another value\n",
        " was loaded from the JitCache\n",
        " was saved in the JitCache\n",
        "4       Cached::helped (5 bytes)   loaded from JitCache\n",
        "Loaded from JitCache      :",
    ] {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
    let text = cache.program.run(&cache.flags("-XX:PrintIR=Cached::helped")).success();
    assert!(text.contains("@compiled("), "{text}");
}

/// `CompileTheWorld` saves each method's code before the method has looked for any, and then evicts it.
#[test]
fn a_method_without_entries_waits_for_none() {
    let cache = Cache::empty();
    let classes = cache.program.classes.path();
    Outcome::of(jdk_tool("jar").args(["cf", "main.jar", "Cached.class"]).current_dir(classes)).success();
    let world = format!("-XX:+BackgroundCompilation -XX:CompileTheWorld={}", classes.join("main.jar").display());
    let log = cache.parent.path().join("events");
    cache.program.run(&cache.flags(&format!("{world} -XX:JitEventLog={}", log.display()))).success();
    let log = fs::read_to_string(log).unwrap();
    assert!(log.contains(r#""outcome":"saved""#) && !log.contains("awaits_saved"));
}

#[test]
fn no_code_passes_from_one_jdk_to_another() {
    support::jdks::on_jdks(&[17], || {
        let cache = Cache::trained();
        let on = |release| {
            let log = tempfile::NamedTempFile::new().unwrap();
            let flags = cache.flags(&format!("-XX:JitEventLog={}", log.path().display()));
            let mut command = cache.program.command(Command::new(LANNER), &flags);
            let output = Outcome::of(command.env("JAVA_HOME", support::jdks::home_of(release))).success();
            (output, Run::of_log(log.path()))
        };
        let (expected, _) = on(17);
        for release in [21, 25] {
            let [(first, cold), (second, warm)] = [on(release), on(release)];
            assert_eq!([first, second], [&*expected; 2]);
            assert_eq!((cold.with_outcome("loaded"), warm.with_outcome("loaded").len()), (vec![], HOT.len()));
        }
    });
}
