//! Judges results against earlier ones.

use std::mem::discriminant;

use anyhow::{Result, ensure};

use super::statistics::{self, CONFIDENCE, Estimate};
use super::{Cell, Measured, Results};
use crate::request::column::Column;

pub struct Change {
    pub workload: String,
    pub column: String,
    /// The new speed over the old. `None` if the baseline has nothing to compare with.
    pub ratio: Option<Estimate>,
    pub is_regression: bool,
    /// Then the workload itself has changed.
    pub has_new_checksum: bool,
    /// Then its figure may be far below the peak, and hide a loss.
    pub has_unsteady_baseline: bool,
}

/// The column of the same name. If each side has only one of Lanner's, that one, whatever its name.
fn counterpart<'a>(old: &'a Measured, name: &str, is_alone: bool) -> Option<&'a Cell> {
    let ours: Vec<_> = old.cells.iter().filter(|cell| !cell.column.is_peer).collect();
    let found = ours.iter().find(|cell| cell.column.name == name || (is_alone && ours.len() == 1));
    found.copied().filter(|cell| cell.speeds().len() > 1)
}

pub fn check_columns(baseline: &Results, columns: &[Column], processes: usize) -> Result<()> {
    ensure!(processes > 1, "--baseline needs at least two processes, to know the noise");
    let has_one = baseline.workloads.iter().any(|old| has_column(old, columns));
    ensure!(has_one, "the baseline has none of these columns with at least two processes");
    Ok(())
}

pub fn check_workloads(baseline: &Results, workloads: &[&str], columns: &[Column]) -> Result<()> {
    let has_one = baseline.workloads.iter().any(|old| workloads.contains(&&*old.name) && has_column(old, columns));
    ensure!(has_one, "the baseline has none of these workloads in these columns");
    Ok(())
}

fn has_column(old: &Measured, columns: &[Column]) -> bool {
    let ours: Vec<_> = columns.iter().filter(|column| !column.is_peer).collect();
    ours.iter().any(|column| counterpart(old, &column.name, ours.len() == 1).is_some())
}

/// A regression is a loss of more than `tolerance`, even at the kindest end of its interval. The intervals hold
/// together, so that more workloads do not mean more false alarms.
pub fn compare(baseline: &Results, results: &Results, tolerance: f64) -> Result<Vec<Change>> {
    let mut pairs = Vec::new();
    for workload in &results.workloads {
        let is_alike = |old: &Measured| discriminant(&old.kind) == discriminant(&workload.kind);
        let old = baseline.workloads.iter().find(|old| old.name == workload.name && is_alike(old));
        let ours: Vec<_> = workload.cells.iter().filter(|cell| !cell.column.is_peer).collect();
        for &cell in ours.iter().filter(|cell| !cell.speeds().is_empty()) {
            pairs.push((workload, cell, old.and_then(|old| counterpart(old, &cell.column.name, ours.len() == 1))));
        }
    }
    let count = pairs.iter().filter(|pair| pair.2.is_some()).count();
    ensure!(count > 0, "the baseline has none of these workloads in these columns");
    let confidence = 1.0 - (1.0 - CONFIDENCE) / count as f64;
    let change = |(workload, cell, old): (&Measured, &Cell, Option<&Cell>)| {
        let ratio = old.map(|old| statistics::ratio(&cell.speeds(), &old.speeds(), confidence));
        Change {
            workload: workload.name.clone(),
            column: cell.column.name.clone(),
            ratio,
            is_regression: ratio.and_then(|ratio| ratio.interval).is_some_and(|(_, high)| high < 1.0 - tolerance),
            has_new_checksum: old.and_then(Cell::checksum).zip(cell.checksum()).is_some_and(|(old, new)| old != new),
            has_unsteady_baseline: old.is_some_and(|old| old.processes.iter().any(|process| !process.is_steady)),
        }
    };
    Ok(pairs.into_iter().map(change).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::{Figure, Kind, Process};

    fn results(columns: &[(&str, &[f64])]) -> Results {
        let cell = |&(name, speeds): &(&str, &[f64])| Cell {
            processes: speeds.iter().map(|&peak| Process { peak, ..Process::default() }).collect(),
            ..Cell::empty(Column { name: name.into(), ..Column::default() })
        };
        let workloads = vec![Measured {
            name: "W".into(),
            kind: Kind::Workload,
            failure: None,
            cells: columns.iter().map(cell).collect(),
        }];
        Results {
            format: String::new(),
            version: 1,
            figure: Figure::WorkOverTime,
            machine: String::new(),
            is_rough: false,
            is_complete: true,
            workloads,
        }
    }

    fn regressions(old: &[(&str, &[f64])], new: &[(&str, &[f64])]) -> Vec<bool> {
        compare(&results(old), &results(new), 0.05).unwrap().iter().map(|change| change.is_regression).collect()
    }

    const OLD: &[f64] = &[100.0, 101.0, 99.0, 100.0];

    #[test]
    fn only_a_sure_loss_beyond_the_tolerance_is_a_regression() {
        let new: [(&str, &[f64]); 4] = [
            ("sure", &[80.0, 81.0, 79.0, 80.0]),
            ("tolerated", &[97.0, 97.1, 96.9, 97.0]),
            ("noisy", &[60.0, 110.0, 70.0, 100.0]),
            ("faster", &[150.0, 151.0, 149.0, 150.0]),
        ];
        assert_eq!(regressions(&new.map(|(name, _)| (name, OLD)), &new), [true, false, false, false]);
    }

    #[test]
    fn lone_columns_match_whatever_their_names() {
        assert_eq!(regressions(&[("level 4", OLD)], &[("level 3", &[50.0, 51.0])]), [true]);
        assert!(compare(&results(&[("a", OLD), ("b", OLD)]), &results(&[("c", OLD)]), 0.05).is_err());
    }
}
