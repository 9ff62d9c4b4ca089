//! Compiles Java programs with the JDK's `javac`, and runs them through the real binary.

#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod agent;
mod asm;
pub mod builds;
pub mod caches;
pub mod ir;
pub mod jdks;
pub mod maven;
pub mod native;
pub mod server;
pub mod tools;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use tempfile::TempDir;

pub const LANNER: &str = env!("CARGO_BIN_EXE_lanner");
/// A process that runs this long is killed, so that a hang fails its test.
const HANG_LIMIT: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub struct Outcome {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (id, (running, ended)) = (child.id(), mpsc::channel::<()>());
        std::thread::spawn(move || {
            if ended.recv_timeout(HANG_LIMIT) == Err(mpsc::RecvTimeoutError::Timeout) {
                Command::new("kill").args(["-KILL", &id.to_string()]).status().unwrap();
            }
        });
        let output = child.wait_with_output().unwrap();
        drop(running);
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Stdout, of a run that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }
}

/// A tool of the JDK that Lanner itself would use.
pub fn jdk_tool(name: &str) -> Command {
    let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    let mut tool = Command::new(home.map_or_else(|| name.into(), |home| Path::new(&home).join("bin").join(name)));
    if name != "java" {
        // These take over a third off the CPU time of a short run.
        tool.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]);
    }
    tool
}

pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// A compiled program whose main class is `name`.
pub struct Program {
    pub name: String,
    pub classes: TempDir,
    /// From a `// flags:` line in the source. Those for modules and preview features go to `javac` too.
    flags: String,
}

impl Program {
    /// The first file, given from the project's root, has the main class.
    pub fn from_files(files: &[&str]) -> Program {
        Self::compile(&files.iter().map(|file| project_path(file)).collect::<Vec<_>>())
    }

    pub fn from_source(name: &str, source: &str) -> Program {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join(format!("{name}.java"));
        std::fs::write(&file, source).unwrap();
        Self::compile(&[file])
    }

    fn compile(files: &[PathBuf]) -> Program {
        let classes = TempDir::new().unwrap();
        let source = std::fs::read_to_string(&files[0]).unwrap();
        let flags: String = source.lines().find_map(|line| line.strip_prefix("// flags:")).unwrap_or_default().into();
        let exports = flags
            .split_whitespace()
            .filter(|flag| flag.starts_with("--add-exports=") || flag.starts_with("--add-modules="));
        let mut javac = jdk_tool("javac");
        if files.iter().any(|file| asm::is_imported_by(&std::fs::read_to_string(file).unwrap())) {
            asm::link_into(classes.path());
            javac.arg("-cp").arg(classes.path());
        }
        if flags.contains("--enable-preview") {
            javac.args(["--enable-preview", "--source", &jdks::release().to_string()]);
        }
        Outcome::of(javac.args(exports).args(["-encoding", "UTF-8", "-nowarn", "-d"]).arg(classes.path()).args(files))
            .success();
        Program { name: files[0].file_stem().unwrap().to_str().unwrap().into(), classes, flags }
    }

    /// `vm` with `flags`, which are separated by spaces, up to and including the main class.
    pub fn command(&self, mut vm: Command, flags: &str) -> Command {
        vm.args(flags.split_whitespace())
            .args(self.flags.split_whitespace())
            .arg("-cp")
            .arg(self.classes.path())
            .arg(&self.name);
        vm
    }

    pub fn run(&self, flags: &str) -> Outcome {
        Outcome::of(&mut self.command(Command::new(LANNER), flags))
    }

    /// What HotSpot's interpreter does.
    pub fn reference(&self) -> Outcome {
        Outcome::of(&mut self.command(jdk_tool("java"), "-Xint"))
    }
}
