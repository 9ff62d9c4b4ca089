//! Writes the output files, and never at the cost of good results.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lanner_host::error_line;
use tempfile::NamedTempFile;

use super::{csv, results_page};
use crate::request::options::Compare;
use crate::results::Results;

/// A new file, and the one that it is to replace: `path`, or where that leads.
fn draft_for(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    let draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    if let Ok(old) = target.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok((draft, target))
}

/// Such as a pipe or a device, which is written to and not replaced.
fn is_special(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

/// The old file stays as it is until the new one is whole.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || {
        let (mut draft, target) = draft_for(path)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(target).map(drop).map_err(io::Error::from)
    };
    let outcome = if is_special(path) { fs::write(path, bytes) } else { replace() };
    outcome.with_context(|| format!("cannot write {}", path.display()))?;
    error_line!("Wrote {}", path.display());
    Ok(())
}

pub fn check_distinct(input: &Path, output: &Path) -> Result<()> {
    let is_same = input.canonicalize().is_ok_and(|input| output.canonicalize().is_ok_and(|output| output == input));
    ensure!(!is_same, "writing {} would destroy the results in it. Name another file", output.display());
    Ok(())
}

/// That each file can be written.
pub fn check(options: &Compare) -> Result<()> {
    let try_out = |path: &Path| {
        if path.exists() {
            File::options().append(true).open(path)?;
        }
        if is_special(path) { Ok(()) } else { draft_for(path).map(drop) }
    };
    for path in [&options.json, &options.csv, &options.html].into_iter().flatten() {
        try_out(path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    for path in [&options.csv, &options.html].into_iter().flatten() {
        options.baseline.iter().try_for_each(|baseline| check_distinct(baseline, path))?;
    }
    Ok(())
}

/// Whether the run was cut short, or a failure has cost it a figure that the `earlier` results have, or may have.
fn falls_short(results: &Results, earlier: Option<Results>) -> bool {
    let measured = results.measured();
    let lacks_one = |earlier: Results| !earlier.measured().is_subset(&measured);
    !results.is_complete || (results.has_failures() && (measured.is_empty() || earlier.is_none_or(lacks_one)))
}

/// The results of a run that falls short go beside the files that are there, as `NAME.partial.json` and so on.
pub fn save(options: &Compare, results: &Results) -> Result<()> {
    let keeps_old =
        falls_short(results, options.json.as_deref().filter(|it| it.is_file()).and_then(|it| Results::read(it).ok()));
    let place = |path: &Path| {
        if !keeps_old || !path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0) {
            return path.to_owned();
        }
        error_line!("Kept {} as it was, since not all of this run succeeded.", path.display());
        path.with_extension("partial").with_added_extension(path.extension().unwrap_or_default())
    };
    options.json.iter().try_for_each(|path| write(&place(path), &results.to_json()?))?;
    options.csv.iter().try_for_each(|path| write(&place(path), &csv::of_results(results)?))?;
    options.html.iter().try_for_each(|path| write(&place(path), results_page::render(results)?.as_bytes()))
}
