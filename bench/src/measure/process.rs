//! Runs one VM on one workload, until its speed is steady or its time is up.

use std::ffi::OsString;
use std::fs::File;
use std::io::{PipeWriter, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::vm::{self, Files, POLL, Recording, Usage, Vm};
use super::warm_up::{self, Batch, Plateau};
use super::{death, jit_log};
use crate::request::column::Column;
use crate::request::workload;
use crate::results::{Allocation, Longest, Process};

/// For a VM to finish its logs.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);
/// Of a process's time, the part that the iterations get however long the VM and the workload take to start.
const SHARE_FOR_ITERATIONS: f64 = 0.6;
/// A steady speed that differs by more than this from a later one did not last.
const LASTING: f64 = 0.1;

/// A driver, which calls something over and over and reports in rows.
pub struct Driven {
    /// The VM's options before the column's own, and after them.
    pub first_options: Vec<String>,
    pub last_options: Vec<String>,
    pub class_path: Vec<PathBuf>,
    pub driver: &'static str,
    /// What the driver is told to run.
    pub subject: OsString,
    /// Then a batch is one of JMH's iterations, and the driver is asked to finish, so that it can tear down.
    pub is_jmh: bool,
    /// The driver ends by itself, and this many of its last batches count.
    pub shots: Option<usize>,
}

impl Driven {
    fn rule(&self) -> &'static str {
        match self.is_jmh {
            true => "The benchmark must neither throw nor exit",
            false => "run() must return, and neither throw nor exit",
        }
    }
}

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

/// The driver's first row. The times are the VM's uptimes before and after the workload was set up.
#[derive(Clone, Copy)]
struct Header {
    process: i64,
    loading: f64,
    running: f64,
    counts_all_threads: bool,
    threads: u32,
}

/// What the driver has written so far, and what the system says of its process.
#[derive(Default)]
struct Progress {
    unread: Vec<u8>,
    header: Option<Header>,
    batches: Vec<Batch>,
    checksum: i64,
    usage: Usage,
    compiling: Vec<(f64, f64)>,
    first_steady_speed: Option<f64>,
}

impl Progress {
    /// Says whether there was news.
    fn read(&mut self, rows: &mut File) -> Result<bool> {
        rows.read_to_end(&mut self.unread)?;
        let (whole, rest) = self.unread.as_chunks::<40>();
        for row in whole {
            let row: [i64; 5] = std::array::from_fn(|at| i64::from_be_bytes(row.as_chunks().0[at]));
            if self.header.is_none() {
                let [process, loading, running, counts_all_threads, threads] = row;
                self.header = Some(Header {
                    process,
                    loading: loading as f64 / 1e3,
                    running: running as f64 / 1e3,
                    counts_all_threads: counts_all_threads != 0,
                    threads: threads as u32,
                });
                continue;
            }
            let [end, length, calls, bytes, checksum] = row;
            let (end, seconds) = (end as f64 / 1e9, length as f64 / 1e9);
            self.batches.push(Batch { end, seconds, calls: calls as f64, bytes: bytes as f64 });
            self.checksum = checksum;
        }
        let has_news = !whole.is_empty();
        self.unread = rest.into();
        if let (true, Some(header), Some(last)) = (has_news, self.header, self.batches.last()) {
            self.usage.update(header.process);
            self.compiling.push((last.end, self.usage.compiler_seconds()));
        }
        Ok(has_news)
    }

    /// With those that came after the stop, which count for nothing else.
    fn calls_in_all(&self, rest: &mut File) -> Result<f64> {
        let mut late = Progress { unread: self.unread.clone(), header: self.header, ..Progress::default() };
        late.read(rest)?;
        Ok(self.batches.iter().chain(&late.batches).map(|batch| batch.calls).sum())
    }

    /// Follows the driver until it is due to stop. `None` if its VM has ended first.
    fn follow(
        &mut self,
        vm: &mut Vm,
        run: &Driven,
        limits: &Limits,
        rows: &mut File,
        tick: impl Fn(),
    ) -> Result<Option<Plateau>> {
        let (start, mut last_news) = (Instant::now(), Instant::now());
        loop {
            let has_ended = vm.wait_for(POLL, &tick)?;
            if self.read(rows)? {
                last_news = Instant::now();
            }
            if has_ended {
                return Ok(None);
            }
            ensure!(
                last_news.elapsed() <= limits.timeout,
                "an iteration did not end within {} s. If it is only slow, raise --timeout, or leave this column out",
                limits.timeout.as_secs_f64()
            );
            let plateau = warm_up::plateau(&self.batches, &self.compiling).filter(|_| run.shots.is_none());
            let (Some(plateau), Some(last)) = (plateau, self.batches.last()) else { continue };
            self.first_steady_speed = self.first_steady_speed.or(plateau.is_steady.then_some(plateau.speed));
            if limits.is_due(last, last_news - start, plateau.is_steady) {
                return Ok(Some(plateau));
            }
        }
    }
}

/// `tick` is called while it waits.
pub fn run(
    column: &Column,
    run: &Driven,
    limits: &Limits,
    recording: Recording,
    files: &Files,
    tick: impl Fn(),
) -> Result<Process> {
    std::fs::write(&files.rows, "")?;
    let mut command = vm::command(column, &run.first_options, recording, files);
    command.args(&run.last_options).arg("-cp").arg(workload::join_paths(&run.class_path)?);
    command.arg(run.driver).arg(&run.subject).arg(&files.rows);
    let (control, controller) = std::io::pipe()?;
    command.stdin(control).stdout(Stdio::null()).stderr(File::create(&files.errors)?);
    let (mut vm, mut progress) = (Vm::start(&mut command)?, Progress::default());

    let mut rows = File::open(&files.rows)?;
    let plateau = progress.follow(&mut vm, run, limits, &mut rows, &tick)?;
    if plateau.is_some() {
        stop(&mut vm, controller, run, limits, &tick)?;
    }
    let end = vm.end()?;
    let plateau = plateau.or_else(|| warm_up::of_shots(&progress.batches, run.shots?)).filter(|_| end.status.success());
    let plateau = plateau.ok_or_else(|| death::cause(&end, files, run.rule()))?;
    let header = progress.header.context("the driver has not reported")?;
    let iterations = progress.calls_in_all(&mut rows)?;
    let longest = Longest { seconds: plateau.longest.seconds, iterations: plateau.longest.calls as u64 };
    Ok(Process {
        checksum: progress.checksum.to_string(),
        peak: plateau.speed,
        iterations: Some(iterations),
        longest: (!run.is_jmh).then_some(longest),
        is_steady: plateau.is_steady,
        passing_speed: progress.first_steady_speed.filter(|speed| (speed / plateau.speed).ln().abs() > LASTING),
        seconds_to_90_percent: warm_up::time_to_reach(&progress.batches, 0.9 * plateau.speed),
        bytes_per_iteration: plateau.bytes_per_call,
        allocation: match (header.counts_all_threads, run.is_jmh) {
            // What JMH and the set-up allocate would swamp one shot.
            _ if run.shots.is_some() => Allocation::NotCounted,
            (true, _) => Allocation::AllThreads,
            (false, false) => Allocation::CallingThread,
            // JMH's workers are not the driver's thread.
            (false, true) => Allocation::NotCounted,
        },
        threads: run.is_jmh.then_some(header.threads),
        resident_bytes: progress.usage.resident_bytes.filter(|_| run.shots.is_none()).or(Some(end.resident_bytes)),
        cpu_seconds: None,
        compile_cpu_seconds: progress.usage.compiler_seconds(),
        curve: warm_up::curve(&progress.batches),
        jit: (recording == Recording::Events)
            .then(|| jit_log::summarize(&files.events, header.loading, header.running))
            .transpose()?,
    })
}

/// The end of its stdin halts a driver at once. A byte lets JMH end the iteration that it is in, and run a last one.
fn stop(vm: &mut Vm, mut controller: PipeWriter, run: &Driven, limits: &Limits, tick: impl Fn()) -> Result<()> {
    let patience = if run.is_jmh {
        // If the VM has just died, its status says so.
        _ = controller.write_all(b"\n");
        2 * limits.timeout + EXIT_PATIENCE
    } else {
        drop(controller);
        EXIT_PATIENCE
    };
    let has_ended = vm.wait_for(patience, tick)?;
    ensure!(
        has_ended,
        "the VM did not exit within {} s of being asked to. A heap that a leak has filled can keep it that busy",
        patience.as_secs_f64()
    );
    Ok(())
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
