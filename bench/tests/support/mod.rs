//! Runs the real `lanner-bench` on the real `lanner`, which `cargo test --workspace` builds beside it.

#![allow(dead_code, reason = "each test binary uses its own part")]

#[path = "../../../tests/support/maven.rs"]
pub mod maven;

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use rustix::process::geteuid;
use serde_json::Value;
use tempfile::TempDir;

pub const BRIEFLY: [&str; 4] = ["--processes", "1", "--seconds", "0.3"];
pub const SUM: &str = "long sum = 0; for (int i = 0; i < limit; i++) sum += i ^ sum >> 3; return sum;";

/// A working folder.
pub struct Bench(TempDir);

impl Bench {
    pub fn new() -> Bench {
        Bench(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn workload(&self, name: &str, body: &str) {
        let members = format!(
            "static int limit = 20000; static Object kept; public static long run() throws Exception {{ {body} }}"
        );
        self.write(&format!("{name}.java"), &format!("public class {name} {{ {members} }}"));
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.0).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn tool(&self, program: &str, arguments: &[&str]) -> String {
        checked(self.command(program, arguments).output().unwrap(), 0)
    }

    #[track_caller]
    pub fn run(&self, status: i32, arguments: &[&[&str]]) -> String {
        checked(self.command(env!("CARGO_BIN_EXE_lanner-bench"), &arguments.concat()).output().unwrap(), status)
    }

    /// The page's elements, once Chromium has run its script.
    pub fn in_browser(&self, page: &str) -> String {
        let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --user-data-dir=browser --dump-dom";
        let address = format!("file://{}", self.path(page).display());
        let as_root = geteuid().is_root().then_some("--no-sandbox");
        self.tool("chromium", &quiet.split(' ').chain(as_root).chain([&*address]).collect::<Vec<_>>())
    }
}

/// Stdout, then stderr.
#[track_caller]
pub fn checked(output: Output, status: i32) -> String {
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

/// What `maven` needs of the support that it was written for.
struct Outcome(Output);

impl Outcome {
    fn of(command: &mut Command) -> Outcome {
        Outcome(command.output().unwrap())
    }

    #[track_caller]
    fn success(self) {
        checked(self.0, 0);
    }
}
