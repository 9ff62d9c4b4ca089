//! Starting up: options, bad input, and what the process looks like.

mod support;

use std::fs;
use std::process::Command;

use lanner_flags::{Description, Flags, Group};
use support::jdks::release;
use support::{LANNER, Outcome, Program, jdk_tool, project_path};

fn hello() -> Program {
    Program::from_files(&["tests/programs/Hello.java"])
}

#[track_caller]
fn assert_refused(outcome: Outcome, cause: &str) {
    assert_eq!(outcome.status, Some(1), "{outcome:?}");
    assert!(outcome.stderr.contains(cause) && !outcome.stderr.contains("panicked"), "{outcome:?}");
}

#[test]
fn bad_options_are_named() {
    let program = hello();
    for (option, cause) in [
        ("-XX:+Foo", "Unrecognized VM option 'Foo'"),
        ("-Xfoo", "Unrecognized option: -Xfoo"),
        ("-Xmxlots", "Invalid maximum heap size: -Xmxlots"),
        ("-Xmx1k", "Too small maximum heap"),
        ("-Xms2g -Xmx1g", "Initial heap size set to a larger value than the maximum heap size"),
        ("-Djava.ext.dirs=lib", "-Djava.ext.dirs=lib is not supported. Use -classpath instead."),
        ("-Xss1k", "The Java thread stack size specified is too small. Specify at least 128k"),
        ("-XX:InitialHeapSize=8m -XX:MinHeapSize=9m", "Incompatible minimum and initial heap sizes specified"),
        ("-verbose:gcc", "Unrecognized option: -verbose:gcc"),
        ("-Xbootclasspath/p:lib", "-Xbootclasspath/p is no longer a supported option."),
        ("-XX:+IgnoreUnrecognizedVMOptions -Xcheck:jni", "Option '-Xcheck:jni' is not implemented."),
    ] {
        assert_refused(program.run(option), cause);
    }
    assert_refused(Outcome::of(&mut Command::new(LANNER)), "Usage: lanner");
}

#[test]
fn a_missing_or_other_jdk_is_named() {
    let (program, home) = (hello(), tempfile::tempdir().unwrap());
    let lanner = || program.command(Command::new(LANNER), "");
    assert_refused(Outcome::of(lanner().env_remove("JAVA_HOME").env("PATH", home.path())), "no JDK was found");
    assert_refused(Outcome::of(lanner().env("JAVA_HOME", home.path())), "which is no JDK");
    fs::write(home.path().join("release"), "JAVA_VERSION=\"22.0.2\"\n").unwrap();
    assert_refused(
        Outcome::of(lanner().env("JAVA_HOME", home.path())),
        "which is JDK 22.0.2; Lanner needs JDK 17, 21 or 25",
    );
}

#[test]
fn a_bad_main_class_is_named() {
    assert_refused(Program::from_source("Empty", "class Empty {}").run(""), "Main method not found in class Empty");
    let program = hello();
    let file = program.classes.path().join("Hello.class");
    fs::write(&file, &fs::read(&file).unwrap()[..100]).unwrap();
    assert_refused(program.run(""), "ClassFormatError: Truncated class file");
    fs::remove_file(file).unwrap();
    assert_refused(program.run(""), "Could not find or load main class Hello");
}

#[test]
fn an_uncaught_exception_is_printed_with_its_trace() {
    let program = Program::from_source("Fails", "class Fails { public static void main(String[] a) { a[3] = null; } }");
    assert_refused(program.run(""), &program.reference().stderr);
}

#[test]
fn a_missing_entry_names_itself() {
    let source = "// flags: --add-exports=java.management/sun.management=ALL-UNNAMED
        class Asks { public static void main(String[] a) {
            sun.management.ManagementFactoryHelper.getHotspotThreadMBean().getInternalThreadCount();
        } }";
    assert_refused(Program::from_source("Asks", source).run(""), "HotspotThreadMBean is not implemented");
}

#[test]
fn arguments_properties_assertions_and_the_heap_limit_reach_the_program() {
    let source = r#"class Shows { public static void main(String[] a) {
        System.out.println(a[0] + System.getProperty("k") + Shows.class.desiredAssertionStatus() + Runtime.getRuntime().maxMemory());
    } }"#;
    let program = Program::from_source("Shows", source);
    assert_eq!(
        Outcome::of(program.command(Command::new(LANNER), "-Dk=v=w -ea -Xmx32m").arg("-x")).success(),
        "-xv=wtrue33554432\n"
    );
}

#[test]
fn the_properties_of_the_vm_and_of_module_options_cannot_be_set() {
    let source = r#"class Shows { public static void main(String[] a) {
        System.out.print(System.getProperty("java.vm.specification.version") + System.getProperty("java.vm.own"));
    } }"#;
    let flags = "-Djava.vm.specification.version=8 -Djava.vm.own=! -Djdk.module.addmods.0=absent";
    let outcome = Program::from_source("Shows", source).run(flags);
    assert!(outcome.stderr.contains("Ignoring system property option '-Djdk.module.addmods.0=absent'"), "{outcome:?}");
    assert_eq!(outcome.success(), format!("{}!", release()));
}

#[test]
fn a_larger_stack_goes_deeper() {
    let source = "class Deep { static int n; static void down() { n++; down(); }
        public static void main(String[] a) { try { down(); } catch (StackOverflowError e) { System.out.print(n); } } }";
    let program = Program::from_source("Deep", source);
    let depth = |size| program.run(&format!("-Xint -Xss{size}")).success().parse::<u32>().unwrap();
    assert!(depth("4m") > 7 * depth("512k"));
}

#[test]
fn a_jar_runs() {
    let program = hello();
    let jar = program.classes.path().join("hello.jar");
    Outcome::of(
        jdk_tool("jar").arg("cfe").arg(&jar).args(["Hello", "-C"]).arg(program.classes.path()).arg("Hello.class"),
    )
    .success();
    assert_eq!(Outcome::of(Command::new(LANNER).arg("-jar").arg(jar)).success(), "Hello\n");
}

#[test]
fn the_process_is_small_and_never_maps_hotspot() {
    let source = r#"class Maps { public static void main(String[] a) throws Exception {
        for (String name : new String[] {"/proc/self/status", "/proc/self/maps"})
            System.out.write(java.nio.file.Files.readAllBytes(java.nio.file.Path.of(name)));
        System.out.flush();
    } }"#;
    let output = Program::from_source("Maps", source).run("").success();
    assert!(output.contains("libjava.so") && output.contains("libnio.so") && !output.contains("libjvm.so"), "{output}");
    assert!(!output.lines().any(|line| line.contains(" rwx")), "{output}");
    let peak = output.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim_end_matches("kB").trim().parse::<u32>().unwrap() < 100 << 10, "{peak}");
}

/// The manual's tables of flags, each with its heading.
fn tables_of_flags() -> [String; 3] {
    let row = |flag: Description| format!("| `{}` | {} | {} |\n", flag.name, flag.value, flag.help);
    let rows = |groups: &[Group], name: fn(Description) -> String| -> String {
        let names = |group: &Group| group.flags().map(name).collect::<Vec<_>>().join(", ");
        groups.iter().map(|group| format!("| {} | {} |\n", group.reason, names(group))).collect()
    };
    let with_accepted_value = |flag: Description| match &*flag.value {
        "false" | "" => format!("`{}`", flag.name),
        value => format!("`{}` ({value})", flag.name),
    };
    [
        "| Flag | Default | Meaning |\n|---|---|---|\n".to_owned()
            + &Flags::default().implemented().into_iter().map(row).collect::<String>(),
        "| Why they have no effect | Flags |\n|---|---|\n".to_owned()
            + &rows(lanner_flags::without_effect(), |flag| format!("`{}`", flag.name)),
        "| Why they are refused | Flags |\n|---|---|\n".to_owned()
            + &rows(lanner_flags::refused(), with_accepted_value),
    ]
}

/// Set `UPDATE_DOCS` to rewrite the tables.
#[test]
fn the_manual_lists_every_flag() {
    let path = project_path("docs/flags.md");
    let manual = fs::read_to_string(&path).unwrap();
    let mut current = manual.clone();
    for table in tables_of_flags() {
        let start = current.find(table.lines().next().unwrap()).unwrap();
        let end = current[start..].find("\n\n").map_or(current.len(), |length| start + length + 1);
        current.replace_range(start..end, &table);
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, current).unwrap();
    }
    assert!(manual == current, "with UPDATE_DOCS=1, the manual would be:\n{current}");
}

const ECHO: &str = r#"package app; public class Echo { public static void main(String[] a) {
    System.out.println(String.join("|", a) + System.getProperty("a") + System.getProperty("b") + Echo.class.getModule().getName()
        + Echo.class.desiredAssertionStatus() + String.class.getModule().isOpen("java.lang", Echo.class.getModule()));
} }"#;

#[test]
fn each_way_to_launch_reads_as_under_java() {
    let folder = tempfile::tempdir().unwrap();
    let file = "# options\r\n\r\n-Da=\"x y\\tz\"   '-Db=one \\\r\n    two' # more\r\n-cp out\r\napp.Echo \"\" last";
    fs::create_dir_all(folder.path().join("source/app")).unwrap();
    for (name, text) in [
        ("Echo.java", ECHO),
        ("source/app/Echo.java", ECHO),
        ("module-info.java", "module demo {}"),
        ("arguments", file),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Outcome::of(jdk_tool("javac").current_dir(&folder).args(["-d", "out", "Echo.java", "module-info.java"])).success();
    Outcome::of(jdk_tool("jar").current_dir(&folder).args(["cf", "echo.jar", "-C", "out", "app"])).success();
    for line in [
        "@arguments @kept",
        "-cp ./* -ea:app... -server -XX:+UseG1GC app.Echo",
        "--class-path=out -ea -da:app.Echo --add-opens java.base/java.lang=ALL-UNNAMED app.Echo",
        "-p out -m demo/app.Echo one two",
        "source/app/Echo.java one",
    ] {
        let run = |mut vm: Command| {
            vm.current_dir(&folder).env("JAVA_TOOL_OPTIONS", "-Da=1 -Db=1").env("JDK_JAVA_OPTIONS", "'-Db=2 2'");
            Outcome::of(vm.args(line.split(' ')))
        };
        let (actual, expected) = (run(Command::new(LANNER)), run(jdk_tool("java")));
        assert_eq!(actual.stderr, expected.stderr, "{line}");
        assert_eq!(actual.success(), expected.success(), "{line}");
    }
}

#[test]
fn the_version_names_the_jdk_and_the_vm() {
    let version = Outcome::of(Command::new(LANNER).args(["-Xint", "--version"])).success();
    assert!(
        version.starts_with(&format!("openjdk {}", release()))
            && version.contains("Lanner")
            && version.contains("interpreted mode"),
        "{version}"
    );
    assert_refused(hello().run("-agentlib:jdwp"), "Native agents (JVMTI), and so debuggers, are not implemented");
}

#[test]
fn sigquit_prints_the_threads_and_the_program_goes_on() {
    let source = r#"class Quits { public static void main(String[] a) throws Exception {
        new ProcessBuilder("sh", "-c", "kill -QUIT " + ProcessHandle.current().pid()).start().waitFor();
        while (new java.io.File(a[0]).length() == 0) Thread.sleep(10);
    } }"#;
    let program = Program::from_source("Quits", source);
    let output = program.classes.path().join("output");
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"exec "$@" "$0" > "$0""#]).arg(&output).arg(LANNER);
    Outcome::of(&mut program.command(shell, "")).success();
    assert!(fs::read_to_string(output).unwrap().contains("\tat Quits.main(Quits.java:"));
}
