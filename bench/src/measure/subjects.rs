//! Turns each request into the things that are measured: one, or for a jar of JMH's one for each benchmark.

use std::path::Path;

use anyhow::{Result, ensure};

use super::process::Driven;
use super::vm::Files;
use super::{is_interrupted, jmh};
use crate::request::column::Column;
use crate::request::options::{Compare, Length};
use crate::request::program::Program;
use crate::request::selection::Request;
use crate::request::workload;
use crate::results::{Kind, Mode};

const DRIVER: &str = "LannerBenchDriver";
const SOURCES: [(&str, &str); 3] = [
    (DRIVER, include_str!("LannerBenchDriver.java")),
    ("LannerBenchControl", include_str!("LannerBenchControl.java")),
    ("LannerBenchRows", include_str!("LannerBenchRows.java")),
];

pub enum Runs {
    Alike(Driven),
    /// In the order of the columns.
    ByColumn(Vec<Driven>),
    Program(Program),
}

pub struct Subject {
    pub kind: Kind,
    pub length: Length,
    pub runs: Runs,
}

pub struct Prepared {
    pub name: String,
    /// One that cannot be run does not keep the others from running.
    pub subject: Result<Subject>,
}

pub fn prepare(requests: &[Request], options: &Compare, columns: &[Column], files: &Files) -> Result<Vec<Prepared>> {
    if !options.has_only_programs() {
        workload::compile_own(&SOURCES, std::slice::from_ref(&files.folder), &files.folder)?;
    }
    let mut all: Vec<Prepared> = Vec::new();
    for (index, request) in requests.iter().enumerate().take_while(|_| !is_interrupted()) {
        let (name, folder) = (request.name(), files.folder.join(index.to_string()));
        match request {
            Request::Workload(text) => all.push(Prepared { name, subject: of_workload(text, options, files, &folder) }),
            Request::Program(line) => {
                let program = line.prepare(options.class_path.as_deref(), &folder);
                let subject =
                    program.map(|it| Subject { kind: Kind::Program, length: Length::Own, runs: Runs::Program(it) });
                all.push(Prepared { name, subject });
            }
            Request::Jmh { jar, patterns } => {
                match jmh::benchmarks(jar, patterns, options, columns, (files, &folder)) {
                    Ok(benchmarks) => all.extend(benchmarks.into_iter().map(of_benchmark)),
                    Err(error) => all.push(Prepared { name, subject: Err(error) }),
                }
            }
        }
    }
    for (index, Prepared { name, .. }) in all.iter().enumerate() {
        ensure!(all[..index].iter().all(|other| other.name != *name), "two workloads are named '{name}'");
    }
    Ok(all)
}

fn of_workload(request: &str, options: &Compare, files: &Files, folder: &Path) -> Result<Subject> {
    let workload = workload::prepare(request, options.class_path.as_deref(), folder)?;
    let run = Driven {
        first_options: Vec::new(),
        last_options: Vec::new(),
        class_path: [workload.class_path, vec![files.folder.clone()]].concat(),
        driver: DRIVER,
        subject: workload.class.into(),
        is_jmh: false,
        shots: None,
    };
    let length = if workload.is_application { Length::Application } else { Length::Workload };
    Ok(Subject { kind: Kind::Workload, length, runs: Runs::Alike(run) })
}

fn of_benchmark(jmh::Benchmark { name, scoring, runs }: jmh::Benchmark) -> Prepared {
    let length = if scoring.mode == Mode::SingleShot { Length::Own } else { Length::Benchmark };
    Prepared { name, subject: Ok(Subject { kind: Kind::Jmh(scoring), length, runs: Runs::ByColumn(runs) }) }
}
