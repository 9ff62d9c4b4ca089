//! Finds out from JMH which benchmarks a jar has, and how each column's VM must be started for them.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::death;
use super::process::Driven;
use super::vm::{Files, Vm};
use crate::request::column::Column;
use crate::request::options::Compare;
use crate::request::workload;
use crate::results::{Mode, Scoring};

const PLANNER: &str = "LannerBenchJmhPlan";
const DRIVER: &str = "LannerBenchJmhDriver";
const SOURCES: [(&str, &str); 2] =
    [(PLANNER, include_str!("LannerBenchJmhPlan.java")), (DRIVER, include_str!("LannerBenchJmhDriver.java"))];
/// JMH starts two more VMs to see whether there are compiler blackholes.
const PLANNING_PATIENCE: Duration = Duration::from_secs(300);
/// Its lock is against a second JMH, and fails the run. No other workload minds what else runs.
const WITHOUT_LOCK: &str = "-Djmh.ignoreLock=true";

/// One method in one mode, with one value for each parameter.
pub struct Benchmark {
    pub name: String,
    pub scoring: Scoring,
    /// For each column, in their order.
    pub runs: Vec<Driven>,
}

/// `folder` is the jar's own, and `files.folder` has the classes that all drivers share.
pub fn benchmarks(
    jar: &str,
    patterns: &[String],
    options: &Compare,
    columns: &[Column],
    (files, folder): (&Files, &Path),
) -> Result<Vec<Benchmark>> {
    let given = options.class_path.iter().flat_map(|path| path.split(':'));
    let own = [folder.into(), files.folder.clone()];
    let class_path: Vec<PathBuf> = [jar].into_iter().chain(given).map(PathBuf::from).chain(own).collect();
    compile(&class_path, folder)?;

    let mut benchmarks: Vec<Benchmark> = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let plan = folder.join(format!("plan-{index}"));
        std::fs::create_dir(&plan)?;
        write_texts(&plan.join("patterns"), patterns)?;
        write_texts(&plan.join("arguments"), &options.jmh_arguments()?)?;
        run_planner(column, &class_path, &plan, files)?;
        let cases = (0..).map(|number| plan.join(format!("{number}.case"))).take_while(|case| case.exists());
        for (number, case) in cases.enumerate() {
            let (name, scoring, run) = read_case(&case, &class_path)?;
            if index == 0 {
                benchmarks.push(Benchmark { name, scoring, runs: Vec::new() });
            }
            benchmarks.get_mut(number).context("its benchmarks differ from VM to VM")?.runs.push(run);
        }
    }
    ensure!(benchmarks.iter().all(|it| it.runs.len() == columns.len()), "its benchmarks differ from VM to VM");
    Ok(benchmarks)
}

/// Against the jar's own JMH.
fn compile(class_path: &[PathBuf], folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let compiled = workload::compile_own(&SOURCES, class_path, folder);
    if compiled.as_ref().is_err_and(|error| error.to_string().contains("org.openjdk.jmh.runner does not exist")) {
        bail!("it has benchmarks, but not JMH itself. Add jmh-core and what that needs with --class-path");
    }
    compiled.context("its version of JMH cannot be used")
}

fn run_planner(column: &Column, class_path: &[PathBuf], plan: &Path, files: &Files) -> Result<()> {
    let mut command = column.vm();
    command.arg("-cp").arg(workload::join_paths(class_path)?).arg(PLANNER).arg(plan);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&files.errors)?);
    let mut vm = Vm::start(&mut command)?;
    let has_ended = vm.wait_for(PLANNING_PATIENCE, || {})?;
    ensure!(has_ended, "JMH did not list its benchmarks in column '{}'", column.name);
    let end = vm.end()?;
    if let Ok(refusal) = std::fs::read_to_string(plan.join("refusal")) {
        bail!("{refusal}");
    }
    if !end.status.success() {
        let cause = death::cause(&end, files, "JMH could not list its benchmarks");
        return Err(cause.context(format!("in column '{}'", column.name)));
    }
    Ok(())
}

fn read_case(case: &Path, class_path: &[PathBuf]) -> Result<(String, Scoring, Driven)> {
    let texts = <[String; 4]>::try_from(read_texts(case)?);
    let [name, mode, unit, shots] = texts.ok().context("JMH's plan is damaged")?;
    let mode: Mode = serde_json::from_value(mode.into()).with_context(|| format!("{name} has an unknown mode"))?;
    let run = Driven {
        first_options: read_texts(&case.with_extension("fork"))?,
        last_options: [read_texts(&case.with_extension("hints"))?, vec![WITHOUT_LOCK.into()]].concat(),
        class_path: class_path.into(),
        driver: DRIVER,
        subject: case.with_extension("options").into(),
        is_jmh: true,
        shots: Some(shots.parse()?).filter(|_| mode == Mode::SingleShot),
    };
    Ok((name, Scoring { mode, unit }, run))
}

/// Through files, a text gets across whatever the locale is.
fn write_texts(path: &Path, texts: &[String]) -> Result<()> {
    Ok(std::fs::write(path, texts.iter().map(|text| format!("{text}\0")).collect::<String>())?)
}

fn read_texts(path: &Path) -> Result<Vec<String>> {
    Ok(std::fs::read_to_string(path)?.split_terminator('\0').map(String::from).collect())
}
