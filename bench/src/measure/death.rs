//! Says why a VM has died.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use anyhow::{Error, anyhow};

use super::OWN_CLASSES;
use super::vm::{End, Files};

const LINES_SHOWN: usize = 12;

fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

/// `rule` is what to say if nothing points to a cause.
pub fn cause(end: &End, files: &Files, rule: &str) -> Error {
    let errors = text_of(&files.errors);
    let when = format!("after {:.1} s, with {} MB resident", end.seconds, end.resident_bytes >> 20);
    if let Some(report) = crash_report(end, &errors) {
        return anyhow!("the VM crashed ({}) {when}.\n{report}", end.status);
    }
    if end.status.signal() == Some(libc::SIGKILL) {
        return anyhow!(
            "the VM was killed ({}) {when}. The kernel does that when the machine or the container runs out of memory: \
             look for a leak, or make the heap fit, as with `-- -Xmx2g`.",
            end.status
        );
    }
    if errors.contains("java.lang.OutOfMemoryError") {
        return anyhow!(
            "the VM ran out of memory {when}. Either it has a leak, which keeps what it allocates, or it needs a \
             larger heap, as with `-- -Xmx4g`.\n{}",
            last_trace(&errors, "java.lang.OutOfMemoryError:")
        );
    }
    let remedy = match &errors {
        text if text.contains("ClassNotFoundException") => "A class is missing: add it with --class-path",
        text if text.contains("the checksum changed") => "run() must return the same value each time",
        text if text.contains("NoSuchMethodException") && text.contains(".run()") => {
            "The class needs `public static long run()`"
        }
        _ => rule,
    };
    anyhow!("the VM ended early ({}). {remedy}.\n{}", end.status, last_trace(&errors, ""))
}

/// Lanner puts the start of its report on stderr. HotSpot puts it on stdout, which is not kept, and in a file.
fn crash_report(end: &End, errors: &str) -> Option<String> {
    let summary = |text: &str| {
        let lines = text.lines().filter(|line| line.starts_with("# ")).take(LINES_SHOWN);
        lines.collect::<Vec<_>>().join("\n")
    };
    if let Some(start) = errors.find("# Lanner ").filter(|_| errors.contains(" has crashed: ")) {
        return Some(summary(&errors[start..]));
    }
    let file = format!("hs_err_pid{}.log", end.process);
    let report = std::fs::read(&file).ok().filter(|_| end.status.signal().is_some() || end.status.code() == Some(1))?;
    Some(format!("{}\n# The full report is in {file}", summary(&String::from_utf8_lossy(&report))))
}

/// The trace that ended the run: the last, or else the first with `heading`, since others may follow from that.
fn last_trace(errors: &str, heading: &str) -> String {
    let lines: Vec<_> = errors.lines().filter(|line| !line.is_empty() && !line.contains(OWN_CLASSES)).collect();
    let is_heading = |line: &&str| !line.starts_with(['\t', ' ']) && !line.starts_with("Caused by:");
    let last = lines.iter().rposition(is_heading).unwrap_or(0).min(lines.len().saturating_sub(4));
    let first = lines.iter().position(|line| !heading.is_empty() && line.contains(heading)).unwrap_or(last);
    lines[first..].iter().take(LINES_SHOWN).copied().collect::<Vec<_>>().join("\n")
}
