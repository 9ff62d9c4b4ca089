//! Runs a program once, and times it from the start of its VM to the exit.

use std::fs::File;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::vm::{self, Files, Recording, Vm};
use super::{death, jit_log};
use crate::request::column::Column;
use crate::request::program::Program;
use crate::results::{Allocation, Process};

/// `tick` is called while it waits.
pub fn run(
    column: &Column,
    program: &Program,
    timeout: Duration,
    recording: Recording,
    files: &Files,
    tick: impl Fn(),
) -> Result<Process> {
    let mut command = vm::command(column, &program.options, recording, files);
    command.args(&program.launch).stdin(Stdio::null());
    command.stdout(File::create(&files.output)?).stderr(File::create(&files.errors)?);
    let mut vm = Vm::start(&mut command)?;
    let has_ended = vm.wait_for(timeout, tick)?;
    let limit = timeout.as_secs_f64();
    ensure!(
        has_ended,
        "it did not exit within {limit} s. If it is only slow, raise --timeout, or leave this column out"
    );
    let end = vm.end()?;
    if !end.status.success() {
        return Err(death::cause(&end, files, "The program must exit with 0"));
    }
    let jit = (recording == Recording::Events).then(|| jit_log::summarize(&files.events, 0.0, 0.0)).transpose()?;
    let mut output = flate2::CrcReader::new(File::open(&files.output)?);
    std::io::copy(&mut output, &mut std::io::sink())?;
    Ok(Process {
        checksum: output.crc().sum().to_string(),
        peak: 1.0 / end.seconds,
        iterations: Some(1.0),
        is_steady: true,
        allocation: Allocation::NotCounted,
        resident_bytes: Some(end.resident_bytes),
        cpu_seconds: Some(end.cpu_seconds),
        jit,
        ..Process::default()
    })
}
