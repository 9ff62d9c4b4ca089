//! The snapshot of the JDK's classes: when it is made and used, and that no state of its folder harms a run.

mod support;

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use support::caches::{Summary, files_in};
use support::jdks::{home_of, on_each_jdk, on_jdks};
use support::{LANNER, Outcome, Program, jdk_tool};
use tempfile::TempDir;

const NONE_YET: &str = "no snapshot (none has been saved by this build, for this JDK and these flags)";

/// A user with an empty folder for caches.
struct User {
    program: Program,
    caches: TempDir,
}

impl User {
    fn new() -> User {
        User {
            program: Program::from_files(&["tests/programs/saved/Surroundings.java"]),
            caches: TempDir::new().unwrap(),
        }
    }

    fn with_snapshot() -> User {
        let user = User::new();
        user.run("").assert_has(NONE_YET);
        user
    }

    fn folder(&self) -> PathBuf {
        self.caches.path().join("lanner")
    }

    fn snapshots(&self) -> Vec<PathBuf> {
        files_in(&self.folder(), "classes")
    }

    fn command(&self, vm: Command, flags: &str) -> Command {
        let mut command = self.program.command(vm, &format!("-XX:+PrintCacheSummary {flags}"));
        command.env("XDG_CACHE_HOME", self.caches.path());
        command
    }

    /// It must print what a run without a snapshot does.
    #[track_caller]
    fn run_with(&self, vm: impl Fn() -> Command, flags: &str) -> Summary {
        let outcome = Outcome::of(&mut self.command(vm(), flags));
        let summary = Summary::of(&outcome.stderr);
        let expected = Outcome::of(&mut self.command(vm(), &format!("{flags} -Xshare:off"))).success();
        assert_eq!(outcome.success(), expected, "{flags}");
        summary
    }

    #[track_caller]
    fn run(&self, flags: &str) -> Summary {
        self.run_with(|| Command::new(LANNER), flags)
    }

    #[track_caller]
    fn assert_is_served(&self, flags: &str) {
        let summary = self.run(flags);
        let [used, missing, saved] = ["used", "not in it", "saved"].map(|words| summary.count("classes", words));
        assert!(used > 400 && missing < used / 8 && saved == 0 && !summary.0.contains("damaged"), "{}", summary.0);
    }
}

#[test]
fn the_first_run_saves_one_for_the_next() {
    on_each_jdk(|| {
        let user = User::new();
        user.run("-Xshare:off").assert_has("no snapshot (it is turned off)");
        assert!(!user.folder().exists());
        assert!(user.run("").count("classes", "saved") > 400);
        assert_eq!(user.folder().metadata().unwrap().permissions().mode() & 0o777, 0o700);
        user.assert_is_served("");
        user.assert_is_served("-Xint -XX:+ScavengeALot -XX:+VerifyAfterGC");
        assert_eq!(user.folder().read_dir().unwrap().count(), 1);
    });
}

#[test]
fn it_grows_by_what_later_programs_use() {
    let (user, hello) = (User::new(), Program::from_files(&["tests/programs/Hello.java"]));
    let of_hello = User { program: hello, caches: TempDir::new().unwrap() };
    let folder = format!("-XX:ClassSnapshotFolder={}", user.folder().display());
    let first = of_hello.run(&folder).count("classes", "saved");
    assert!(user.run("").count("classes", "saved") > first + 100);
    user.assert_is_served("");
    assert!(of_hello.run(&folder).count("classes", "used") >= first - 5);
}

#[test]
fn the_surroundings_are_this_runs() {
    on_each_jdk(|| {
        let user = User::with_snapshot();
        let elsewhere = || {
            let mut vm = Command::new(LANNER);
            vm.current_dir(&user.program.classes).envs([
                ("GREETING", "merhaba"),
                ("TZ", "Asia/Tokyo"),
                ("LC_ALL", "C"),
            ]);
            vm
        };
        for flags in [
            "-Xmx48m -XX:ActiveProcessorCount=7 -Duser.language=tr -Duser.country=TR -Dfile.encoding=ISO-8859-9",
            "--limit-modules java.base",
            "--add-opens java.base/java.util=ALL-UNNAMED --add-modules ALL-SYSTEM -Xverify:all",
        ] {
            assert!(user.run_with(elsewhere, flags).count("classes", "used") > 300);
        }
        let random = |_| Outcome::of(user.command(Command::new(LANNER), "").arg("random")).success();
        let outputs = Vec::from_iter((0..8).map(random));
        let (orders, numbers): (BTreeSet<_>, BTreeSet<_>) = outputs.iter().filter_map(|it| it.split_once(']')).unzip();
        assert!(orders.len() > 1 && numbers.len() == 8, "{outputs:?}");
    });
}

#[test]
fn a_patch_of_the_jdk_is_seen_and_not_saved() {
    let (user, patch) = (User::with_snapshot(), TempDir::new().unwrap());
    let source = patch.path().join("java/util/StringJoiner.java");
    fs::create_dir_all(source.parent().unwrap()).unwrap();
    let members =
        "public StringJoiner(CharSequence between) {} public StringJoiner add(CharSequence it) { return this; }
                   public String toString() { return \"patched\"; }";
    fs::write(&source, format!("package java.util; public final class StringJoiner {{ {members} }}")).unwrap();
    let option = format!("--patch-module=java.base={}", patch.path().display());
    Outcome::of(jdk_tool("javac").arg(&option).arg(source)).success();
    let last_line = |flags| {
        let output = Outcome::of(&mut user.command(Command::new(LANNER), flags)).success();
        output.lines().last().unwrap().to_owned()
    };
    assert_eq!([&*option, "", &*option].map(last_line), ["patched", "a-b", "patched"]);
}

#[test]
fn flags_that_shape_classes_get_their_own() {
    let user = User::with_snapshot();
    for flags in
        ["-XX:-UseCompressedOops", "-XX:-UseKernels", "-XX:ContendedPaddingWidth=64", "-XX:DisableIntrinsic=_min"]
    {
        user.run(flags).assert_has(NONE_YET);
        user.assert_is_served(flags);
    }
    user.assert_is_served("-Xmx1g -XX:ReservedCodeCacheSize=20m -XX:-TieredCompilation -XX:-Inline");
}

#[test]
fn one_under_the_name_of_another_jdk_or_cpu_is_skipped() {
    on_jdks(&[17], || {
        let on_25 = || {
            let mut vm = Command::new(LANNER);
            vm.env("JAVA_HOME", home_of(25));
            vm
        };
        let on_old_cpu = || {
            let mut vm = Command::new("qemu-x86_64");
            vm.args(["-cpu", "Nehalem", LANNER]);
            vm
        };
        for vm in [&on_25 as &dyn Fn() -> Command, &on_old_cpu] {
            let user = User::with_snapshot();
            let own = user.snapshots().remove(0);
            user.run_with(vm, "-Xmx64m").assert_has(NONE_YET);
            let other = user.snapshots().into_iter().find(|file| *file != own).unwrap();
            fs::rename(other, own).unwrap();
            user.run("").assert_has("no snapshot (it was made by another build, for another JDK or under other flags)");
            user.assert_is_served("");
        }
    });
}

#[test]
fn a_damaged_one_is_passed_over_and_made_again() {
    type Damage = fn(&mut Vec<u8>);
    let damages: [(Damage, &str); 6] = [
        (Vec::clear, "no snapshot (it is damaged)"),
        (|bytes| bytes.truncate(bytes.len() - 1), "no snapshot (it is damaged)"),
        (|bytes| bytes[60] ^= 1, "no snapshot (it is damaged)"),
        // The first class is `Object`, and the last bytes are the metadata of the last class.
        (|bytes| bytes[200] ^= 1, "some skipped (damaged)"),
        (|bytes| *bytes.last_mut().unwrap() ^= 1, "some skipped (damaged)"),
        (|bytes| bytes.iter_mut().skip(999).step_by(70_001).for_each(|byte| *byte ^= 0x40), "damaged"),
    ];
    let user = User::with_snapshot();
    for (damage, words) in damages {
        let (file, mut bytes) = (&user.snapshots()[0], fs::read(&user.snapshots()[0]).unwrap());
        damage(&mut bytes);
        fs::write(file, bytes).unwrap();
        user.run("").assert_has(words);
        user.assert_is_served("");
    }
}

#[test]
fn one_that_is_overwritten_while_in_use_does_no_harm() {
    let user = User::with_snapshot();
    let source = r#"public class Vandal {
        public static void main(String[] args) throws Exception {
            for (java.io.File file : new java.io.File(System.getenv("XDG_CACHE_HOME"), "lanner").listFiles()) {
                new java.io.FileOutputStream(file).close();
            }
            System.out.println(String.format("%,d", 1234567).length() + java.util.List.of(1).stream().toList().toString());
        }
    }"#;
    let vandal = User { program: Program::from_source("Vandal", source), caches: user.caches };
    let outcome = Outcome::of(&mut vandal.command(Command::new(LANNER), ""));
    Summary::of(&outcome.stderr).assert_has("some skipped (damaged)");
    assert_eq!(outcome.success(), "9[1]\n");
}

#[test]
fn a_pipe_in_its_place_holds_nothing_up() {
    let user = User::with_snapshot();
    let file = user.snapshots().remove(0);
    fs::remove_file(&file).unwrap();
    Outcome::of(Command::new("mkfifo").arg(file)).success();
    user.run("").assert_has("it is no file");
    user.assert_is_served("");
}

#[test]
fn what_others_can_write_to_is_not_used() {
    let user = User::with_snapshot();
    fs::set_permissions(&user.snapshots()[0], Permissions::from_mode(0o646)).unwrap();
    user.run("").assert_has("no snapshot (other users can write to it)");
    user.assert_is_served("");
    fs::set_permissions(user.folder(), Permissions::from_mode(0o770)).unwrap();
    user.run("").assert_has("no snapshot (other users can write to it), not saved (other users can write to it)");
}

#[test]
fn a_run_that_cannot_save_ends_as_usual_and_leaves_nothing() {
    let user = User::new();
    let with_small_files = || {
        let mut vm = Command::new("prlimit");
        vm.args(["--fsize=1000000", LANNER]);
        vm
    };
    user.run_with(with_small_files, "").assert_has("not saved (File too large");
    assert_eq!(user.folder().read_dir().unwrap().count(), 0);
    user.run("-XX:ClassSnapshotFolder=/dev/null/none").assert_has("not saved (Not a directory");
    user.run("-XX:ClassSnapshotFolder=/proc/self").assert_has("not saved (");
    let mut homeless = user.command(Command::new(LANNER), "");
    let outcome = Outcome::of(homeless.env_remove("HOME").env_remove("XDG_CACHE_HOME"));
    Summary::of(&outcome.stderr).assert_has("no snapshot (neither XDG_CACHE_HOME nor HOME is set)");
    outcome.success();
}

#[test]
fn none_takes_from_a_limit_on_writable_memory() {
    let limited = || {
        let mut vm = Command::new("prlimit");
        vm.args(["--data=2000000000", LANNER]);
        vm
    };
    User::with_snapshot().run_with(limited, "").assert_has("no snapshot (ulimit -d turns it off)");
}

#[test]
fn many_save_at_once_and_some_are_killed() {
    let user = User::new();
    let start = |_| user.command(Command::new(LANNER), "").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut runs = Vec::from_iter((0..6).map(start));
    while user.folder().read_dir().map_or(0, Iterator::count) == 0 {
        std::thread::yield_now();
    }
    runs.iter_mut().take(4).for_each(|run| run.kill().unwrap());
    let ended = Vec::from_iter(runs.iter_mut().map(|run| run.wait().unwrap().success()));
    assert_eq!(ended[4..], [true; 2]);
    assert!(!user.run("").0.contains("damaged"));
    user.assert_is_served("");
}

#[test]
fn a_daemon_does_not_run_on_while_it_is_saved() {
    let source = r#"public class Ending {
        public static void main(String[] args) throws Exception {
            Thread watcher = new Thread(() -> {
                java.io.File folder = new java.io.File(System.getenv("XDG_CACHE_HOME"), "lanner");
                while (!folder.exists()) Thread.onSpinWait();
                System.out.println("seen");
            });
            watcher.setDaemon(true);
            watcher.start();
        }
    }"#;
    let user = User { program: Program::from_source("Ending", source), caches: TempDir::new().unwrap() };
    assert_eq!(Outcome::of(&mut user.command(Command::new(LANNER), "")).success(), "");
    assert_eq!(user.snapshots().len(), 1);
}

#[test]
fn none_of_llvms_constructors_runs_before_main() {
    let sections = Outcome::of(Command::new("readelf").args(["-SW", LANNER])).success();
    let count = |name| {
        let columns = sections.lines().find_map(|line| line.split_once(name)).unwrap().1;
        usize::from_str_radix(columns.split_whitespace().nth(3).unwrap(), 16).unwrap() / 8
    };
    assert!(count(" .init_array ") < 8 && count(" .llvm_constructors ") > 100, "{sections}");
}
