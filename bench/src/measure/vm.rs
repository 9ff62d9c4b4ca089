//! Starts a column's VM, watches what the system says of it, and ends it.

use std::collections::HashMap;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::is_interrupted;
use crate::request::column::Column;

pub const POLL: Duration = Duration::from_millis(50);

/// Those of the process that is running. The next one reuses them.
pub struct Files {
    /// It also has the classes that the drivers share.
    pub folder: PathBuf,
    pub rows: PathBuf,
    pub events: PathBuf,
    pub output: PathBuf,
    pub errors: PathBuf,
    pub jit_cache: PathBuf,
    pub profile: PathBuf,
}

impl Files {
    pub fn in_folder(folder: &Path) -> Files {
        let [rows, events, output, errors, jit_cache, profile] =
            ["rows", "events", "output", "errors", "jit-cache", "profile.json"].map(|name| folder.join(name));
        Files { folder: folder.into(), rows, events, output, errors, jit_cache, profile }
    }
}

/// What a process of Lanner's is asked to record.
#[derive(Clone, Copy, PartialEq)]
pub enum Recording {
    Nothing,
    Events,
    Profile,
}

/// The column's VM with the flags that measuring needs. Its own options come after `first_options`, and override them.
pub fn command(column: &Column, first_options: &[String], recording: Recording, files: &Files) -> Command {
    let mut command = column.vm_with(first_options);
    command.args(match recording {
        Recording::Nothing => None,
        Recording::Events => Some(format!("-XX:JitEventLog={}", files.events.display())),
        Recording::Profile => Some(format!("-XX:Profile={}", files.profile.display())),
    });
    if column.is_cached {
        let folder = files.jit_cache.join(column.library.as_deref().unwrap_or_default());
        command.arg(format!("-XX:JitCache={}", folder.display()));
    }
    command
}

/// A VM and whatever it starts, which all end when this is dropped.
pub struct Vm {
    leader: Pid,
    start: Instant,
    /// Gets the moment of the leader's exit.
    exit: Receiver<Instant>,
    exited: Option<Instant>,
    is_reaped: bool,
}

/// How a VM has ended, and what it and the processes that it waited for have used.
pub struct End {
    pub process: i32,
    pub status: ExitStatus,
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub resident_bytes: u64,
}

impl Vm {
    pub fn start(command: &mut Command) -> Result<Vm> {
        let start = Instant::now();
        let leader = Pid::from_child(&command.process_group(0).spawn().context("the VM cannot be started")?);
        let (sender, exit) = channel();
        std::thread::spawn(move || {
            // It is not reaped here, so that its id cannot be given to another before the group is killed.
            _ = retry_on_intr(|| waitid(WaitId::Pid(leader), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT));
            _ = sender.send(Instant::now());
        });
        Ok(Vm { leader, start, exit, exited: None, is_reaped: false })
    }

    /// Returns whether it has ended within the time, and fails at Ctrl-C. `tick` is called while it waits.
    pub fn wait_for(&mut self, time: Duration, tick: impl Fn()) -> Result<bool> {
        let asked = Instant::now();
        while self.exited.is_none() && asked.elapsed() < time {
            self.exited = self.exit.recv_timeout(POLL).ok();
            tick();
            ensure!(!is_interrupted(), "interrupted");
        }
        Ok(self.exited.is_some())
    }

    /// Kills what still runs.
    pub fn end(mut self) -> Result<End> {
        self.reap().context("the VM cannot be waited for")
    }

    fn reap(&mut self) -> std::io::Result<End> {
        self.is_reaped = true;
        _ = kill_process_group(self.leader, Signal::KILL);
        let exited = self.exited.or_else(|| self.exit.recv().ok()).unwrap_or_else(Instant::now);
        let (process, mut status, mut usage) = (self.leader.as_raw_pid(), 0, libc::rusage::default());
        // SAFETY: it writes only to these two. The process has exited, so it does not wait.
        if unsafe { libc::wait4(process, &mut status, 0, &mut usage) } < 0 {
            return Err(std::io::Error::last_os_error());
        }
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        Ok(End {
            process,
            status: ExitStatus::from_raw(status),
            seconds: (exited - self.start).as_secs_f64(),
            cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
            resident_bytes: (usage.ru_maxrss as u64) << 10,
        })
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        if !self.is_reaped {
            _ = self.reap();
        }
    }
}

/// What a running VM has used so far.
#[derive(Default)]
pub struct Usage {
    /// By thread, since HotSpot ends the idle ones.
    compiler_nanos: HashMap<PathBuf, u64>,
    pub resident_bytes: Option<u64>,
}

impl Usage {
    pub fn update(&mut self, process: i64) {
        let folder = PathBuf::from(format!("/proc/{process}"));
        let text = |path: PathBuf| std::fs::read_to_string(path).unwrap_or_default();
        let first_number = |text: &str| text.split_whitespace().next()?.parse::<u64>().ok();
        for thread in std::fs::read_dir(folder.join("task")).into_iter().flatten().flatten().map(|entry| entry.path()) {
            // Such as `LLVM compiler0` and `C2 CompilerThre`.
            if text(thread.join("comm")).to_lowercase().contains("compiler")
                && let Some(nanos) = first_number(&text(thread.join("schedstat")))
            {
                self.compiler_nanos.insert(thread, nanos);
            }
        }
        let kilobytes = text(folder.join("status")).split_once("VmHWM:").and_then(|(_, rest)| first_number(rest));
        self.resident_bytes = kilobytes.map(|count| count << 10).or(self.resident_bytes);
    }

    pub fn compiler_seconds(&self) -> f64 {
        self.compiler_nanos.values().sum::<u64>() as f64 / 1e9
    }
}
