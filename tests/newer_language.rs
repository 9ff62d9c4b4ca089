//! What Java has gained since 17: pattern switches, scoped values, and the launcher's shorter programs.

mod support;

use std::fs;
use std::process::Command;

use support::agent::jar;
use support::jdks::{on_jdks, release};
use support::{LANNER, Outcome, Program, jdk_tool};
use tempfile::TempDir;

const NEWER: [u16; 2] = [21, 25];

fn conforms(name: &str, modes: &[&str]) -> Program {
    let program = Program::from_files(&[&format!("tests/programs/newer/{name}.java")]);
    let expected = program.reference().success();
    for mode in modes {
        assert_eq!(program.run(mode).success(), expected, "[{mode}]");
    }
    program
}

#[test]
fn pattern_switches_give_the_same_in_every_tier() {
    on_jdks(&NEWER, || _ = conforms("Patterns", &["-XX:TieredStopAtLevel=3", "-Xbatch"]));
}

#[test]
fn scoped_values_outlast_yields_and_overflows() {
    on_jdks(&NEWER, || _ = conforms("ScopedBindings", &["-Xint -Xss256k", "-Xbatch -Xss256k"]));
}

#[test]
fn hot_reflection_still_tells_a_bad_argument_from_a_failed_call() {
    on_jdks(&NEWER, || _ = conforms("BadArguments", &["-Xbatch"]));
}

#[test]
fn main_may_be_an_instance_method_and_take_no_arguments() {
    on_jdks(&NEWER, || {
        for (members, expected) in [
            ("void main() { System.out.print(1); }", "1"),
            ("static void main() { System.out.print(2); }", "2"),
            ("int own = 3; protected void main(String[] all) { System.out.print(own + all.length); }", "3"),
            ("} interface Base { default void main() { System.out.print(4); }", "4"),
        ] {
            let parent = if members.starts_with('}') { "implements Base" } else { "" };
            let source = format!("// flags: --enable-preview\npublic class Short {parent} {{ {members} }}");
            let program = Program::from_source("Short", &source);
            let (actual, reference) = (program.run(""), program.reference());
            assert_eq!((actual.status, &actual.stdout), (reference.status, &reference.stdout), "{actual:?}");
            assert!(release() == 21 || actual.stdout == expected, "{actual:?}");
        }
    });
}

#[test]
fn a_source_program_may_have_several_files() {
    on_jdks(&[25], || {
        let folder = TempDir::new().unwrap();
        fs::create_dir(folder.path().join("words")).unwrap();
        let greeting = "package words; public record Greeting(String name) {}";
        fs::write(folder.path().join("words/Greeting.java"), greeting).unwrap();
        let main = "void main(String[] names) { IO.println(new words.Greeting(names[0])); throw new Error(); }";
        fs::write(folder.path().join("Main.java"), main).unwrap();
        let [actual, expected] = [Command::new(LANNER), jdk_tool("java")]
            .map(|mut vm| Outcome::of(vm.args(["Main.java", "world"]).current_dir(&folder)));
        assert_eq!(actual.stdout, "Greeting[name=world]\n");
        assert_eq!((actual.status, actual.stderr), (expected.status, expected.stderr));
    });
}

/// To patch a module, the library makes lambdas before `java.base` is one.
#[test]
fn a_hidden_class_from_early_in_the_boot_has_its_module() {
    let source = "public class Early {
        public static void premain(String options, java.lang.instrument.Instrumentation all) {
            for (Class<?> it : all.getAllLoadedClasses()) if (it.isHidden()) System.out.println(it.getModule());
        }

        public static void main(String[] args) {}
    }";
    on_jdks(&[25], || {
        let program = Program::from_source("Early", source);
        let (agent, patch) =
            (jar(program.classes.path(), "agent.jar", "Premain-Class: Early\n"), TempDir::new().unwrap());
        let flags = format!("-javaagent:{} --patch-module=java.base={}", agent.display(), patch.path().display());
        let modules = program.run(&flags).success();
        assert!(modules.contains("module java.base") && !modules.contains("null"), "{modules}");
    });
}

#[test]
fn a_class_of_a_later_release_is_refused_in_hotspots_words() {
    on_jdks(&[17, 21, 25], || {
        let program = Program::from_files(&["tests/programs/Hello.java"]);
        let (file, newest) = (program.classes.path().join("Hello.class"), release() + 44);
        for (major, minor) in [(newest + 1, 0), (newest, 0xFFFF), (newest - 1, 0xFFFF), (newest, 1)] {
            let mut bytes = fs::read(&file).unwrap();
            bytes.splice(4..8, [minor, major].into_iter().flat_map(u16::to_be_bytes));
            fs::write(&file, bytes).unwrap();
            let (actual, expected) = (program.run(""), program.reference());
            assert!(actual.stderr.contains("UnsupportedClassVersionError"), "{actual:?}");
            assert_eq!(actual.stderr, expected.stderr);
        }
    });
}
