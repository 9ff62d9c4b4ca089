//! What was measured, as `--json` stores it, and what follows from it: averages, intervals and regressions.
//!
//! It must not start a process, or know how a figure is shown.

pub mod baseline;
pub mod profile;
pub mod statistics;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use profile::Profiled;
use serde::{Deserialize, Serialize};
use statistics::Estimate;

use crate::request::column::Column;

pub const FORMAT: &str = "lanner-bench";
pub const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub format: String,
    pub version: u64,
    #[serde(default)]
    pub figure: Figure,
    pub machine: String,
    /// With `--quick`.
    pub is_rough: bool,
    /// False after Ctrl-C.
    pub is_complete: bool,
    pub workloads: Vec<Measured>,
}

/// What the processes' `peak` is.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    /// That of the files which do not say.
    #[default]
    MedianSlice,
    WorkOverTime,
}

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub name: String,
    #[serde(default)]
    pub kind: Kind,
    /// Why it could not be run at all.
    pub failure: Option<String>,
    pub cells: Vec<Cell>,
}

/// What one iteration is.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Kind {
    /// A call of `run()`.
    #[default]
    Workload,
    /// An operation, as JMH counts them.
    Jmh(Scoring),
    /// The life of a VM.
    Program,
}

/// How JMH would show a speed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Scoring {
    pub mode: Mode,
    /// Of time, in JMH's spelling.
    pub unit: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    #[serde(rename = "thrpt")]
    Throughput,
    #[serde(rename = "avgt")]
    AverageTime,
    #[serde(rename = "sample")]
    SampleTime,
    #[serde(rename = "ss")]
    SingleShot,
}

impl Scoring {
    /// The score, and its unit. A time is that of one of the threads.
    pub fn score(&self, speed: f64, threads: u32) -> Option<(f64, String)> {
        let units =
            [("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("hr", 3600.0), ("day", 86400.0)];
        let (unit, seconds) = units.into_iter().find(|unit| unit.0 == self.unit)?;
        Some(match self.mode {
            Mode::Throughput => (speed * seconds, format!("ops/{unit}")),
            _ => (f64::from(threads) / (speed * seconds), format!("{unit}/op")),
        })
    }
}

/// Whose bytes `bytes_per_iteration` counts.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Allocation {
    /// That of the files which do not say, and of VMs that have no total.
    #[default]
    CallingThread,
    AllThreads,
    NotCounted,
}

/// One workload in one column.
#[derive(Serialize, Deserialize)]
pub struct Cell {
    pub column: Column,
    pub failure: Option<String>,
    /// For other readers. Ours work it out from the processes.
    #[serde(skip_deserializing)]
    pub peak: Option<Estimate>,
    pub processes: Vec<Process>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profiled>,
    /// It takes nothing away from the speeds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile_failure: Option<String>,
}

/// Speeds are iterations per second, and times are seconds from the start of the first iteration.
#[derive(Default, Serialize, Deserialize)]
pub struct Process {
    /// As text, since not every reader of JSON has 64-bit integers.
    pub checksum: String,
    pub peak: f64,
    /// All that it ran, those of the warm-up too.
    pub iterations: Option<f64>,
    pub longest: Option<Longest>,
    pub is_steady: bool,
    /// A speed that seemed steady, and did not last.
    pub passing_speed: Option<f64>,
    pub seconds_to_90_percent: f64,
    pub bytes_per_iteration: f64,
    #[serde(default)]
    pub allocation: Allocation,
    /// Those on which JMH ran the benchmark.
    pub threads: Option<u32>,
    pub resident_bytes: Option<u64>,
    /// Of a program, on all its threads.
    pub cpu_seconds: Option<f64>,
    /// What the compiler threads used, which is known for a peer too. 0 for a program.
    pub compile_cpu_seconds: f64,
    /// Times and speeds.
    pub curve: Vec<(f64, f64)>,
    /// From Lanner's event log. Only the first of a program's processes has it, from a run that was not timed.
    pub jit: Option<Jit>,
}

/// The longest stretch of the window that was timed as one.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Longest {
    pub seconds: f64,
    /// More than one if they are too short to time singly.
    pub iterations: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Jit {
    /// The highest that was compiled while the workload ran.
    pub top_level: u8,
    /// For levels 1 to 4.
    pub compile_cpu_seconds: [f64; 4],
    pub deoptimizations: u64,
    /// The end and the level of each compile.
    pub compile_marks: Vec<(f64, u8)>,
    pub deoptimization_marks: Vec<f64>,
    /// In words, each method that cannot be compiled at some level.
    pub barred: BTreeSet<String>,
}

impl Cell {
    pub fn empty(column: Column) -> Cell {
        Cell { column, failure: None, peak: None, processes: Vec::new(), profile: None, profile_failure: None }
    }

    /// Empty if the column failed.
    pub fn speeds(&self) -> Vec<f64> {
        self.processes.iter().filter(|_| self.failure.is_none()).map(|process| process.peak).collect()
    }

    /// `None` unless all the processes have the same.
    pub fn checksum(&self) -> Option<&str> {
        let first = &self.processes.first()?.checksum;
        self.processes.iter().all(|process| process.checksum == *first).then_some(first)
    }

    pub fn median(&self, figure: impl Fn(&Process) -> Option<f64>) -> Option<f64> {
        statistics::median(self.processes.iter().filter_map(figure))
    }
}

impl Results {
    pub fn has_failures(&self) -> bool {
        let has_failed = |cell: &Cell| cell.failure.is_some() || cell.profile_failure.is_some();
        self.workloads.iter().any(|it| it.failure.is_some() || it.cells.iter().any(has_failed))
    }

    /// The names of each workload and column that has a speed.
    pub fn measured(&self) -> BTreeSet<(&str, &str)> {
        let cells = self.workloads.iter().flat_map(|workload| workload.cells.iter().map(move |cell| (workload, cell)));
        let measured = cells.filter(|(_, cell)| !cell.speeds().is_empty());
        measured.map(|(workload, cell)| (&*workload.name, &*cell.column.name)).collect()
    }

    pub fn to_json(&self) -> Result<Vec<u8>> {
        Ok([serde_json::to_vec(self)?, b"\n".into()].concat())
    }

    pub fn read(path: &Path) -> Result<Results> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(&bytes).with_context(|| format!("cannot use the results in {}", path.display()))
    }

    fn parse(bytes: &[u8]) -> Result<Results> {
        let value: serde_json::Value = serde_json::from_slice(bytes).context("the file is damaged, or is not JSON")?;
        ensure!(value["format"] == FORMAT, "`lanner-bench compare --json` did not write this file");
        if let Some(version) = value["version"].as_u64().filter(|&version| version > VERSION) {
            bail!("the file has version {version}, and this lanner-bench reads up to {VERSION}. Use a newer one");
        }
        let results: Results = serde_json::from_value(value).context("the file is damaged")?;
        let is_speed = |speed: f64| (1e-9..1e12).contains(&speed);
        let is_sound = |process: &Process| {
            is_speed(process.peak)
                && process.curve.iter().all(|&(time, speed)| (0.0..1e9).contains(&time) && is_speed(speed))
        };
        let cells = || results.workloads.iter().flat_map(|it| &it.cells);
        let mut processes = cells().flat_map(|cell| &cell.processes);
        ensure!(processes.all(is_sound), "the file is damaged: a speed or a time is out of range");
        let mut profiles = cells().flat_map(|cell| &cell.profile);
        ensure!(profiles.all(Profiled::is_sound), "the file is damaged: a profile is not whole");
        Ok(results)
    }
}
