//! Compiles programs, and runs them in a VM's process.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::{Mode, Program};

/// What programs are compiled against. A failure's folder gets a copy.
pub const SUPPORT: [(&str, &str); 9] = [
    ("Inputs.java", include_str!("../java/Inputs.java")),
    ("Library.java", include_str!("../java/Library.java")),
    ("Mortal.java", include_str!("../java/Mortal.java")),
    ("Node.java", include_str!("../java/Node.java")),
    ("Racer.java", include_str!("../java/Racer.java")),
    ("Raw.java", include_str!("../java/Raw.java")),
    ("Redefiner.java", include_str!("../java/Redefiner.java")),
    ("Shape.java", include_str!("../java/Shape.java")),
    ("Trial.java", include_str!("../java/Trial.java")),
];
/// The folder of a `Node` whose fields lie elsewhere, and whose methods give other results.
pub const OTHER_NODE: &str = "other-node";
/// A file, and the arguments with which `jar` makes the agent of it and of the compiled `SUPPORT`.
pub const MANIFEST: (&str, &str) = ("manifest", "Premain-Class: Redefiner\nCan-Redefine-Classes: true\n");
pub const MAKE_AGENT: [&str; 4] = ["cfm", AGENT_JAR, MANIFEST.0, "Redefiner.class"];
const AGENT_JAR: &str = "redefiner.jar";
const TOOLS: [(&str, &str); 2] =
    [("Compile.java", include_str!("../java/Compile.java")), ("Runner.java", include_str!("../java/Runner.java"))];

/// A loop that does not end is stopped by its CPU time, which does not depend on the machine's load.
const CPU_SECONDS_PER_PROGRAM: usize = 4;
const DEADLOCK_SECONDS: &str = "1800";

/// Why a compile may be given up without any fault.
const FAIR_REASONS: [&str; 4] =
    ["StressBailout", "an assumption broke", "level 4 was ready first", "the graph is too large"];

pub struct Workbench {
    /// Has `tools`, `support` and `OTHER_NODE`, and a jar of each of the last two.
    folder: TempDir,
    javac: Child,
    answers: BufReader<ChildStdout>,
}

/// Programs that javac has accepted.
pub struct Compiled(TempDir);

pub struct Run {
    /// One for each program that ran to its end.
    pub hashes: Vec<String>,
    /// The exit status, stderr and the report of a crash.
    pub ending: String,
    /// The lines of the compile log.
    pub log: String,
}

pub fn jdk_tool(name: &str) -> PathBuf {
    let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    home.map_or_else(|| name.into(), |home| Path::new(&home).join("bin").join(name))
}

impl Workbench {
    pub fn new() -> Result<Workbench> {
        let folder = TempDir::new()?;
        let tools = write_all(&folder.path().join("tools"), &TOOLS)?;
        let mut javac = Command::new(jdk_tool("java"))
            .args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"])
            .arg(&tools[0])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("could not start the JDK's java")?;
        let answers = BufReader::new(javac.stdout.take().context("javac has no output")?);
        let support = write_all(&folder.path().join("support"), &SUPPORT)?;
        let other_node = write_other_node(folder.path())?;
        let mut workbench = Workbench { folder, javac, answers };
        for files in [tools, support, other_node] {
            // The last option lets `Raw` name `Unsafe` without a warning. Later JDKs mark that and finalizers for removal.
            workbench.javac(&["-Xlint:all,-auxiliaryclass,-removal", "-Werror", "-XDignore.symbol.file"], &files)?;
        }
        let support = workbench.folder.path().join("support");
        write_all(&support, &[MANIFEST])?;
        ensure!(Command::new(jdk_tool("jar")).args(MAKE_AGENT).current_dir(support).status()?.success(), "jar failed");
        for name in ["support", OTHER_NODE] {
            let mut jar = Command::new(jdk_tool("jar"));
            jar.args(["cf", &format!("{name}.jar"), "-C", name, "."]).current_dir(workbench.folder.path());
            ensure!(jar.status()?.success(), "jar failed");
        }
        Ok(workbench)
    }

    fn javac(&mut self, options: &[&str], files: &[PathBuf]) -> Result<()> {
        let files = files.iter().map(|file| file.to_string_lossy());
        let arguments: Vec<_> = options.iter().map(|&option| option.into()).chain(files).collect();
        writeln!(self.javac.stdin.as_ref().context("javac has no input")?, "{}", arguments.join("\t"))?;
        let mut errors = String::new();
        ensure!(self.answers.read_line(&mut errors)? > 0, "javac has ended");
        ensure!(errors.trim().is_empty(), "{}", errors.replace('\t', "\n"));
        Ok(())
    }

    pub fn compile(&mut self, programs: &[Program]) -> Result<Compiled> {
        let folder = TempDir::new()?;
        let mut files = Vec::new();
        for program in programs {
            files.push(program.write(folder.path())?);
        }
        let path = format!("{}:{}", folder.path().display(), self.folder.path().join("support").display());
        self.javac(&["-nowarn", "-proc:none", "-implicit:none", "-XDstringConcat=inline", "-cp", &path], &files)?;
        fs::copy(self.folder.path().join("support").join(AGENT_JAR), folder.path().join(AGENT_JAR))?;
        Ok(Compiled(folder))
    }

    /// After the mode's earlier run, if it has one.
    pub fn run(
        &self,
        vm: &Path,
        mode: Mode,
        flags: &[String],
        compiled: &Compiled,
        programs: &[Program],
    ) -> Result<Run> {
        let [other_node, support] = [OTHER_NODE, "support"].map(|name| format!("{name}{}", mode.packaging()));
        if let Some(training) = mode.training() {
            _ = fs::remove_dir_all(compiled.0.path().join("jit-cache"));
            let flags: Vec<_> = flags.iter().map(String::as_str).chain(training.flags.iter().copied()).collect();
            let support: &[&str] = if training.has_other_node { &[&other_node, &support] } else { &[&support] };
            let earlier = self.start(vm, &flags, support, compiled, programs)?;
            if earlier.hashes.len() < programs.len() && mode == Mode::Warm {
                return Ok(earlier);
            }
            if let Some(script) = training.afterwards {
                let status = Command::new("bash").args(["-c", script]).current_dir(compiled.0.path()).status()?;
                ensure!(status.success(), "this has failed: {script}");
            }
        }
        self.start(vm, flags, &[&support], compiled, programs)
    }

    fn start(
        &self,
        vm: &Path,
        flags: &[impl AsRef<OsStr>],
        support: &[&str],
        compiled: &Compiled,
        programs: &[Program],
    ) -> Result<Run> {
        let support = support.iter().map(|name| self.folder.path().join(name));
        let class_path = std::env::join_paths([compiled.0.path().into()].into_iter().chain(support))?;
        let results = compiled.0.path().join("results");
        fs::write(&results, "")?;
        let crash_file = compiled.0.path().join("crash");
        let output = Command::new("timeout")
            .args(["--foreground", "--signal=KILL", DEADLOCK_SECONDS, "prlimit", "--core=0"])
            .arg(format!("--cpu={}", CPU_SECONDS_PER_PROGRAM * (programs.len() + 2)))
            .arg(vm)
            .args(flags)
            .args(["-XX:-UsePerfData", "-XX:ErrorFile=crash", "-cp"])
            .args([&self.folder.path().join("tools"), Path::new("Runner"), &results])
            .arg(class_path)
            .args(programs.iter().map(|program| program.seed.to_string()))
            .current_dir(compiled.0.path())
            .stdin(Stdio::null())
            .output()?;
        let crash_report = fs::read_to_string(&crash_file).unwrap_or_default();
        _ = fs::remove_file(crash_file);
        Ok(Run {
            hashes: fs::read_to_string(results)?.lines().map(Into::into).collect(),
            ending: format!("{}\n{}{crash_report}", output.status, String::from_utf8_lossy(&output.stderr)),
            log: String::from_utf8_lossy(&output.stdout).into(),
        })
    }

    pub fn run_reference(&self, agent: Option<&str>, compiled: &Compiled, programs: &[Program]) -> Result<Vec<String>> {
        let flags: Vec<_> = ["-Xint", "-XX:+UseSerialGC"].into_iter().chain(agent).collect();
        let run = self.start(&jdk_tool("java"), &flags, &["support"], compiled, programs)?;
        let unfinished = programs.get(run.hashes.len()).map(|program| program.seed);
        ensure!(unfinished.is_none(), "HotSpot did not finish the program of seed {unfinished:?}: {}", run.ending);
        Ok(run.hashes)
    }
}

impl Drop for Workbench {
    fn drop(&mut self) {
        // It ends with its input, which `wait` closes.
        _ = self.javac.wait();
    }
}

impl Run {
    /// Compiles that ended in a panic, invalid SSA or an error of LLVM's.
    pub fn failed_compiles(&self) -> impl Iterator<Item = &str> {
        let is_unfair = |line: &&str| !FAIR_REASONS.iter().any(|reason| line.contains(reason));
        self.log.lines().filter(|line| line.contains("COMPILE SKIPPED")).filter(is_unfair)
    }

    pub fn level_4_compiles(&self) -> usize {
        self.log.lines().filter(|line| line.contains(" 4       Fuzzed") && line.ends_with("bytes)")).count()
    }

    pub fn loaded_methods(&self) -> usize {
        self.log.lines().filter(|line| line.contains(" 4       Fuzzed") && line.ends_with("from JitCache")).count()
    }
}

pub fn write_other_node(parent: &Path) -> Result<Vec<PathBuf>> {
    let source = include_str!("../java/Node.java").replace("final int id;", "long unused;\n    final int id;");
    write_all(&parent.join(OTHER_NODE), &[("Node.java", &source.replace("i + id", "i - id"))])
}

pub fn write_all(folder: &Path, files: &[(&str, &str)]) -> Result<Vec<PathBuf>> {
    fs::create_dir_all(folder)?;
    for (name, text) in files {
        fs::write(folder.join(name), text)?;
    }
    Ok(files.iter().map(|(name, _)| folder.join(name)).collect())
}
