//! Runs one VM on one workload, until its speed is steady or its time is up.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::warm_up::{self, Batch};
use super::{is_interrupted, jit_log};
use crate::request::column::Column;
use crate::request::workload::{self, Workload};
use crate::results::{Longest, Process};

pub const DRIVER: &str = "LannerBenchDriver";
pub const JIT_CACHE: &str = "jit-cache";
const POLL: Duration = Duration::from_millis(50);
/// For a VM to finish its logs.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);
const LINES_OF_ERRORS: usize = 12;
/// Of a process's time, the part that the iterations get however long the VM and the workload take to start.
const SHARE_FOR_ITERATIONS: f64 = 0.6;
/// A steady speed that differs by more than this from a later one did not last.
const LASTING: f64 = 0.1;

/// When a process stops.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// Once the iterations have had the whole length.
    AfterLength,
    /// When the process has had the length, start-up included.
    InTime,
    /// In time, or sooner if its speed is steady.
    OnceSteady,
}

pub struct Limits {
    /// The first iteration is always waited for.
    pub length: Duration,
    pub stop: Stop,
    /// For one iteration.
    pub timeout: Duration,
}

impl Limits {
    /// `reported` is how long the process had run when the last batch ended.
    fn is_due(&self, last: &Batch, reported: Duration, is_steady: bool) -> bool {
        let length = self.length.as_secs_f64();
        // A further batch that would not end in time is not worth waiting for.
        let is_out_of_time =
            reported.as_secs_f64() + last.seconds > length && last.end + last.seconds > length * SHARE_FOR_ITERATIONS;
        match self.stop {
            Stop::AfterLength => last.end >= length,
            Stop::InTime => is_out_of_time,
            Stop::OnceSteady => is_out_of_time || is_steady,
        }
    }
}

/// A VM and whatever it starts, which all end when this is dropped.
struct Group {
    leader: Child,
    is_reaped: bool,
}

impl Group {
    /// It is not reaped here, so that its id cannot be given to another before the group is killed.
    fn has_ended(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.leader)), options), Ok(None))
    }

    fn kill(&mut self) -> std::io::Result<std::process::ExitStatus> {
        if !std::mem::replace(&mut self.is_reaped, true) {
            _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
        }
        self.leader.wait()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        _ = self.kill();
    }
}

/// What the driver has written so far, and what the system says of its process.
#[derive(Default)]
struct Progress {
    unread: Vec<u8>,
    /// The process id, and the VM's uptime in milliseconds before and after the workload was initialized.
    header: Option<[i64; 3]>,
    batches: Vec<Batch>,
    checksum: i64,
    /// By thread, since HotSpot ends the idle ones.
    compiler_nanos: HashMap<PathBuf, u64>,
    compiling: Vec<(f64, f64)>,
    resident_bytes: Option<u64>,
}

impl Progress {
    /// Says whether there was news.
    fn read(&mut self, rows: &mut File) -> Result<bool> {
        rows.read_to_end(&mut self.unread)?;
        let (whole, rest) = self.unread.as_chunks::<40>();
        for row in whole {
            let [first, second, third, bytes, checksum] =
                std::array::from_fn(|at| i64::from_be_bytes(row.as_chunks().0[at]));
            if self.header.is_none() {
                self.header = Some([first, second, third]);
                continue;
            }
            let (end, seconds) = (first as f64 / 1e9, second as f64 / 1e9);
            self.batches.push(Batch { end, seconds, calls: third as f64, bytes: bytes as f64 });
            self.checksum = checksum;
        }
        let has_news = !whole.is_empty();
        self.unread = rest.into();
        if has_news {
            self.look_at_process();
        }
        Ok(has_news)
    }

    fn look_at_process(&mut self) -> Option<()> {
        let folder = PathBuf::from(format!("/proc/{}", self.header?[0]));
        let text = |path: PathBuf| std::fs::read_to_string(path).unwrap_or_default();
        let first_number = |text: &str| text.split_whitespace().next()?.parse::<u64>().ok();
        for thread in std::fs::read_dir(folder.join("task")).ok()?.flatten().map(|entry| entry.path()) {
            // Such as `LLVM compiler0` and `C2 CompilerThre`.
            if text(thread.join("comm")).to_lowercase().contains("compiler")
                && let Some(nanos) = first_number(&text(thread.join("schedstat")))
            {
                self.compiler_nanos.insert(thread, nanos);
            }
        }
        self.compiling.push((self.batches.last()?.end, self.compiler_seconds()));
        self.resident_bytes = Some(first_number(text(folder.join("status")).split_once("VmHWM:")?.1)? << 10);
        Some(())
    }

    fn compiler_seconds(&self) -> f64 {
        self.compiler_nanos.values().sum::<u64>() as f64 / 1e9
    }
}

/// `folder` holds the driver's class, and is for this run's files. `tick` is called while it waits.
pub fn run(column: &Column, workload: &Workload, limits: &Limits, folder: &Path, tick: impl Fn()) -> Result<Process> {
    let [rows_path, log_path, errors_path] = ["rows", "events", "errors"].map(|name| folder.join(name));
    std::fs::write(&rows_path, "")?;
    let (mut rows, mut command) = (File::open(&rows_path)?, column.vm());
    if !column.is_peer {
        command.arg(format!("-XX:JitEventLog={}", log_path.display()));
    }
    if column.is_cached {
        command.arg(format!("-XX:JitCache={}", folder.join(JIT_CACHE).display()));
    }
    command.arg("-cp").arg(workload::join_paths(&[&workload.class_path[..], &[folder.into()]].concat())?);
    command.args([DRIVER, &workload.class]).arg(&rows_path).process_group(0);
    let (control, controller) = std::io::pipe()?;
    command.stdin(control).stdout(Stdio::null()).stderr(File::create(&errors_path)?);
    let mut group = Group { leader: command.spawn().context("the VM cannot be started")?, is_reaped: false };

    let (start, mut progress, mut last_news) = (Instant::now(), Progress::default(), Instant::now());
    let mut first_steady_speed = None;
    let plateau = loop {
        std::thread::sleep(POLL);
        tick();
        if is_interrupted() {
            bail!("interrupted");
        }
        if group.has_ended() {
            return Err(failure(group.kill()?, &errors_path));
        }
        if progress.read(&mut rows)? {
            last_news = Instant::now();
        } else if last_news.elapsed() > limits.timeout {
            let limit = limits.timeout.as_secs_f64();
            bail!(
                "an iteration did not end within {limit} s. If it is only slow, raise --timeout, or leave this column out"
            );
        }
        let Some(plateau) = warm_up::plateau(&progress.batches, &progress.compiling) else { continue };
        first_steady_speed = first_steady_speed.or(plateau.is_steady.then_some(plateau.speed));
        if progress.batches.last().is_some_and(|last| limits.is_due(last, last_news - start, plateau.is_steady)) {
            break plateau;
        }
    };

    drop(controller);
    let asked = Instant::now();
    while !group.has_ended() && asked.elapsed() < EXIT_PATIENCE && !is_interrupted() {
        std::thread::sleep(POLL / 10);
    }
    let status = group.kill()?;
    if !status.success() {
        return Err(failure(status, &errors_path));
    }
    let [_, loading, running] = progress.header.unwrap_or_default().map(|millis| millis as f64 / 1e3);
    Ok(Process {
        checksum: progress.checksum.to_string(),
        peak: plateau.speed,
        longest: Some(Longest { seconds: plateau.longest.seconds, iterations: plateau.longest.calls as u64 }),
        is_steady: plateau.is_steady,
        passing_speed: first_steady_speed.filter(|speed| (speed / plateau.speed).ln().abs() > LASTING),
        seconds_to_90_percent: warm_up::time_to_reach(&progress.batches, 0.9 * plateau.speed),
        bytes_per_iteration: plateau.bytes_per_call,
        resident_bytes: progress.resident_bytes,
        compile_cpu_seconds: progress.compiler_seconds(),
        curve: warm_up::curve(&progress.batches),
        jit: (!column.is_peer).then(|| jit_log::summarize(&log_path, loading, running)).transpose()?,
    })
}

fn failure(status: std::process::ExitStatus, errors: &Path) -> anyhow::Error {
    let errors = String::from_utf8_lossy(&std::fs::read(errors).unwrap_or_default()).into_owned();
    let lines: Vec<_> = errors.lines().filter(|line| !line.contains(DRIVER)).collect();
    // The last trace is the one that ended the run.
    let is_heading = |line: &&str| !line.starts_with(['\t', ' ']) && !line.starts_with("Caused by:");
    let first = lines.iter().rposition(is_heading).unwrap_or(0).min(lines.len().saturating_sub(4));
    let remedy = match &errors {
        text if text.contains("ClassNotFoundException") => "A class is missing: add it with --class-path",
        text if text.contains("NoSuchMethodException") => "The class needs `public static long run()`",
        text if text.contains("OutOfMemoryError") => "Give it more memory, as with `-- -Xmx4g`",
        text if text.contains("the checksum changed") => "run() must return the same value each time",
        _ => "run() must return, and neither throw nor exit",
    };
    let shown: Vec<_> = lines[first..].iter().take(LINES_OF_ERRORS).copied().collect();
    anyhow!("the VM ended early ({status}). {remedy}.\n{}", shown.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With a length of 10 s, after a batch of `seconds` that was steady.
    fn is_due(stop: Stop, start_up: f64, end: f64, seconds: f64) -> bool {
        let limits = Limits { length: Duration::from_secs(10), stop, timeout: Duration::MAX };
        limits.is_due(&Batch { end, seconds, ..Batch::default() }, Duration::from_secs_f64(start_up + end), true)
    }

    #[test]
    fn a_slow_start_does_not_use_up_the_time_for_iterations() {
        assert!(!is_due(Stop::InTime, 1.0, 8.0, 0.5) && is_due(Stop::InTime, 1.0, 8.0, 1.5));
        assert!(!is_due(Stop::InTime, 20.0, 5.0, 0.5) && is_due(Stop::InTime, 20.0, 6.0, 0.5));
    }

    #[test]
    fn a_length_that_was_asked_for_is_run_however_steady_the_speed() {
        assert!(is_due(Stop::OnceSteady, 0.0, 2.0, 0.01) && !is_due(Stop::AfterLength, 0.0, 2.0, 0.01));
        assert!(!is_due(Stop::AfterLength, 20.0, 9.9, 1.5) && is_due(Stop::AfterLength, 0.0, 10.0, 0.01));
    }
}
