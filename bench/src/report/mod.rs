//! Shows results as a table, as CSV and as a page, and an event log as a page, and saves them.
//!
//! It must not run or measure anything: each figure comes from `Results` or from the log.

mod csv;
mod grid;
mod log_page;
mod page;
mod plots;
mod profiles;
mod results_page;
mod rows;
pub mod saving;
mod stories;
pub mod table;

use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result};

use crate::results::Results;

/// Of saved results, or of an event log.
pub fn page_from_file(path: &Path) -> Result<String> {
    let mut first_line = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| BufReader::new(file).read_until(b'\n', &mut first_line));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    let is_log = serde_json::from_slice(&first_line).is_ok_and(|record: serde_json::Value| record["event"].is_string());
    if is_log { log_page::render(path) } else { results_page::render(&Results::read(path)?) }
}
