//! A program's own classes in its `JitCache`. It must see every change, and not see the cache.

mod support;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use support::caches::{Summary, files_in};
use support::jdks::on_each_jdk;
use support::server::Server;
use support::tools::assert_has;
use support::{LANNER, Outcome, Program, jdk_tool};
use tempfile::TempDir;

/// Verifying `Main` loads `Animal` and `Dog`, and `Cat` too, which never runs.
const CLASSES: [(&str, &str); 4] = [
    (
        "Main",
        r#"public class Main implements Runnable {
            static { System.out.println("Main is initialized"); }
            static final StringBuilder HEARD = new StringBuilder();
            static Animal pick(boolean barks) { if (barks) return new Dog(); return new Cat(); }
            public void run() {
                Animal animal = pick(true);
                System.gc();
                java.util.function.Supplier<String> says = () -> HEARD.append(animal.describe()).toString();
                System.out.println(says.get());
            }
        }"#,
    ),
    (
        "Animal",
        r#"public class Animal {
            public String name = "Rex";
            String sound() { return "nothing"; }
            public String describe() { return name + " says " + sound(); }
        }"#,
    ),
    (
        "Dog",
        r#"public class Dog extends Animal {
            static { System.out.println("Dog is initialized"); }
            String bark = "woof";
            String sound() { return bark; }
        }"#,
    ),
    ("Cat", r#"public class Cat extends Animal { static { System.out.println("Cat is initialized"); } }"#),
];

struct Setup {
    program: Program,
    folder: TempDir,
}

impl Setup {
    fn of(name: &str) -> Setup {
        Setup {
            program: Program::from_files(&[&format!("tests/programs/saved/{name}.java")]),
            folder: TempDir::new().unwrap(),
        }
    }

    fn trained() -> Setup {
        let setup = Setup::of("Plugins");
        setup.install(&CLASSES);
        assert!(setup.run("").1.count("classes", "saved") > 400);
        setup
    }

    fn cache(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    /// Compiles these, and no others, and makes the jar of all anew.
    fn install(&self, classes: &[(&str, &str)]) {
        let mut javac = jdk_tool("javac");
        for (name, source) in classes {
            fs::write(self.folder.path().join(format!("{name}.java")), format!("package app; {source}")).unwrap();
            javac.arg(format!("{name}.java"));
        }
        Outcome::of(javac.args(["-cp", "classes", "-d", "classes"]).current_dir(&self.folder)).success();
        Outcome::of(jdk_tool("jar").args(["cf", "plugins.jar", "-C", "classes", "."]).current_dir(&self.folder))
            .success();
    }

    fn change(&self, name: &str, old: &str, new: &str) {
        let source = CLASSES.iter().find(|class| class.0 == name).unwrap().1;
        assert!(source.contains(old));
        self.install(&[(name, &source.replace(old, new))]);
    }

    fn flags(&self) -> String {
        format!("-XX:JitCache={} -XX:JitCacheExitMillis=0 -XX:+PrintCacheSummary", self.cache().display())
    }

    /// It must print what HotSpot prints.
    #[track_caller]
    fn run(&self, properties: &str) -> (String, Summary) {
        let properties = format!("-Dplugins={} {properties}", self.folder.path().join("plugins.jar").display());
        let outcome = self.program.run(&format!("{} {properties}", self.flags()));
        let (summary, output) = (Summary::of(&outcome.stderr), outcome.success());
        assert_eq!(output, Outcome::of(&mut self.program.command(jdk_tool("java"), &properties)).success());
        (output, summary)
    }
}

#[test]
fn a_loader_is_asked_for_the_same_classes_and_nothing_is_initialized_early() {
    on_each_jdk(|| {
        let (output, summary) = Setup::trained().run("");
        assert_has(&output, &["loading app.Cat\nMain is initialized\nDog is initialized\nRex says woof\n"]);
        let [missing, not_inflated] = ["not in it", "not inflated again"].map(|words| summary.count("classes", words));
        // The class library may load a few other classes in each run.
        assert!(missing < 30 && not_inflated == 4, "{}", summary.0);
        assert!(summary.count("classes", "not verified again") >= 6, "{}", summary.0);
    });
}

#[test]
fn changed_bytes_are_seen() {
    let setup = Setup::trained();
    setup.change("Dog", "woof", "wuff");
    let (output, summary) = setup.run("");
    assert!(output.ends_with("Rex says wuff\n"));
    assert!(summary.count("classes", "not in it") > 0 && summary.count("classes", "not inflated again") == 3);
}

#[test]
fn a_class_is_laid_out_anew_under_a_changed_superclass() {
    let setup = Setup::trained();
    setup.change("Animal", "public String name", "long[] legs = {1}; long age = -1; void feed() {} public String name");
    let (output, summary) = setup.run("");
    assert!(output.ends_with("Rex says woof\n"));
    assert_eq!(summary.count("classes", "skipped (other supertypes"), 2, "{}", summary.0);
}

#[test]
fn another_loader_for_the_superclass_changes_what_is_overridden() {
    let setup = Setup::trained();
    assert!(setup.run("-Dapart=app.Animal").0.ends_with("Rex says nothing\n"));
    fs::remove_dir_all(setup.cache()).unwrap();
    setup.run("-Dapart=app.Animal");
    assert!(setup.run("").0.ends_with("Rex says woof\n"));
}

#[test]
fn a_class_that_has_become_unsafe_fails_verification() {
    let setup = Setup::trained();
    setup.change("Cat", "extends Animal", "");
    let (output, summary) = setup.run("");
    assert!(output.ends_with("class java.lang.VerifyError\n"), "{output}");
    assert_eq!(summary.count("classes", "verified again"), 1, "{}", summary.0);
}

#[test]
fn a_run_that_verifies_nothing_vouches_for_nothing() {
    let setup = Setup::of("Plugins");
    setup.install(&CLASSES);
    setup.change("Cat", "extends Animal", "");
    let jar = setup.folder.path().join("plugins.jar");
    setup.program.run(&format!("{} -Xverify:none -Dplugins={}", setup.flags(), jar.display())).success();
    assert!(setup.run("").0.ends_with("class java.lang.VerifyError\n"));
}

#[test]
fn its_classes_are_unloaded_and_defined_again() {
    on_each_jdk(|| {
        let (output, summary) = Setup::trained().run("-Drounds=20");
        assert_eq!(output.matches("Rex says woof\n").count(), 20);
        assert!(summary.count("classes", "skipped (other supertypes") >= 4 * 19, "{}", summary.0);
    });
}

#[test]
fn an_inflater_gives_what_the_librarys_would_however_it_is_called() {
    on_each_jdk(|| {
        let setup = Setup::of("Inflating");
        setup.run("");
        let (_, summary) = setup.run("");
        assert_eq!(summary.count("classes", "not inflated again"), 1, "{}", summary.0);
    });
}

#[test]
fn a_damaged_one_gives_way_to_the_jdks_and_is_made_again() {
    let setup = Setup::trained();
    fs::write(&files_in(&setup.cache(), "classes")[0], "LANNERCS").unwrap();
    let (_, summary) = setup.run("");
    summary.assert_has("(it is damaged)");
    assert!(summary.count("classes", "saved") > 400);
    setup.run("").1.assert_has("in the program's snapshot");
}

#[test]
#[ignore = "long"]
fn a_full_or_read_only_disk_serves_what_it_has() {
    let setup = Setup::trained();
    setup.change("Dog", "woof", "wuff");
    let on_own_disk = |preparation: &str| {
        let script =
            format!("mkdir -p disk && mount -t tmpfs -o size=64m,mode=755 none disk && {preparation} && exec \"$@\"");
        let mut vm = Command::new("unshare");
        vm.args(["--map-root-user", "--mount", "sh", "-c", &script, "sh", LANNER]).current_dir(&setup.folder);
        let flags = "-XX:JitCache=disk -XX:+PrintCacheSummary -Dplugins=plugins.jar";
        let outcome = Outcome::of(&mut setup.program.command(vm, flags));
        let summary = Summary::of(&outcome.stderr);
        assert!(outcome.success().ends_with("Rex says wuff\n"));
        summary
    };
    for (fault, reason) in
        [("{ cat /dev/zero > disk/all; true; }", "No space left"), ("mount -o remount,ro disk", "Read-only")]
    {
        let summary = on_own_disk(&format!("cp cache/* disk && {fault}"));
        assert!(summary.count("classes", "used") > 400 && summary.count("counts", "carried over") > 0, "{}", summary.0);
        summary.assert_has(&format!("not saved ({reason}"));
        assert_eq!(on_own_disk(fault).0.matches("not saved (").count(), 2);
    }
}

const GENERATOR: &str = r#"public class Generator {
    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }
    static class Guest00000000 {}
    static final java.util.List<Object> KEPT = new java.util.ArrayList<>();

    public static void main(String[] args) throws Exception {
        byte[] bytes = Generator.class.getResourceAsStream("Generator$Guest00000000.class").readAllBytes();
        for (int i = 0; i < 5000; i++) {
            String number = String.valueOf(10_000_000 + new java.util.Random().nextInt(80_000_000));
            Class<?> guest = new Loader().define(new String(bytes, "ISO-8859-1").replace("00000000", number).getBytes("ISO-8859-1"));
            if (Boolean.getBoolean("keeps")) KEPT.add(guest);
        }
        System.gc();
        System.out.println("ready " + ProcessHandle.current().pid());
        if (Boolean.getBoolean("serves")) Thread.sleep(600_000);
    }
}"#;

fn generator() -> Setup {
    Setup { program: Program::from_source("Generator", GENERATOR), folder: TempDir::new().unwrap() }
}

#[test]
fn a_program_whose_classes_are_always_new_soon_stops_saving() {
    let setup = generator();
    let run = |_| Summary::of(&setup.program.run(&format!("{} -Dkeeps=true", setup.flags())).stderr);
    let saves = [(); 6].map(run).map(|summary| summary.count("classes", "saved") > 0);
    assert_eq!(saves, [true, true, true, true, false, false]);
}

#[test]
fn a_service_saves_before_it_is_killed_and_forgets_unloaded_classes() {
    let setup = generator();
    let mut command = setup.program.command(Command::new(LANNER), &format!("{} -Dserves=true", setup.flags()));
    let mut server = Server::start(&mut command, &setup.folder.path().join("log"), "\n");
    let log = server.wait_for("ready ");
    let report =
        || Outcome::of(jdk_tool("jcmd").args([log.trim().strip_prefix("ready ").unwrap(), "VM.caches"])).success();
    let report = std::iter::repeat_with(report).take(2000).find(|report| report.contains(" saved\ncode:")).unwrap();
    let tracked = report.split_once("keeps track of ").unwrap().1.split_once(' ').unwrap().0;
    assert!(tracked.parse::<usize>().unwrap() < 2500, "{report}");
    server.kill();
    Summary::of(&setup.program.run(&setup.flags()).stderr).assert_has("in the program's snapshot");
}
