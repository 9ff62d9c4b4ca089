//! Reads a process's profile, and leaves out what is no part of an iteration.

use std::path::Path;

use anyhow::{Context, Result};
use lanner_profile::Profile;

use super::OWN_CLASSES;
use crate::results::profile::Profiled;
use crate::results::{Kind, Process};

/// The roots of the compilers' stacks.
const COMPILERS: [&str; 2] = ["[quick tier]", "[LLVM tier]"];
/// A workload runs below it. A benchmark of JMH's runs on threads that have no driver's frame at all.
const CALLER: &str = "LannerBenchDriver::call";

pub fn read(path: &Path, kind: &Kind, process: &Process) -> Result<Profiled> {
    let read = || anyhow::Ok(Profile::from_json(&std::fs::read_to_string(path)?)?);
    let mut profile = read().context("the VM's profile cannot be read")?;
    if *kind != Kind::Program {
        drop_overhead(&mut profile);
    }
    Ok(Profiled::new(profile, process.iterations.unwrap_or(1.0)))
}

/// What is paid once would seem dearer in a slower column, where fewer iterations share it.
fn drop_overhead(profile: &mut Profile) {
    // Each node comes after its caller.
    let mut is_overhead: Vec<bool> = Vec::new();
    for node in &mut profile.time {
        let name = profile.functions[profile.frames[node.frame].function].name.as_str();
        let verdict = match node.caller {
            _ if name == CALLER => false,
            Some(caller) => is_overhead[caller],
            None => COMPILERS.contains(&name) || name.starts_with(OWN_CLASSES),
        };
        is_overhead.push(verdict);
        if verdict {
            node.weight = 0;
        }
    }
}
