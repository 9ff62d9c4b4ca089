//! What a second compile takes from a study: for each context, the method's own profile as the study corrects it.

use std::collections::BTreeSet;
use std::sync::Arc;

use lanner_bytecode::Pc;
use lanner_policy::Cause;
use lanner_policy::studying::{STUDIED_WEIGHT, blend_edges, is_missing};
use parking_lot::Mutex;

use crate::base::flags;
use crate::code::{Task, site_of};
use crate::model::study::{Context, Study};
use crate::model::{MethodRef, Receivers};
use crate::tiering::methods::record_of;

/// Where a class has been seen less often, more are likely to come.
const MIN_COUNT_OF_CLASS: u64 = 4;
const MOST_CLASSES: usize = 8;

pub struct Reading {
    study: Arc<Mutex<Study>>,
    failures: BTreeSet<u64>,
}

impl Reading {
    pub fn for_task(task: &Task) -> Option<Reading> {
        let mut record = (task.cause == Cause::Studied).then(|| record_of(&task.body))?;
        Some(Reading { study: record.study.take()?, failures: record.history.studies.failures() })
    }

    pub fn callee(&self, caller: Context, pc: Pc, callee: MethodRef) -> Option<Context> {
        self.study.lock().callee(caller, pc, callee)
    }

    /// Whether to leave out a case that none of `runs` has met, and that has this share in the shared profile.
    fn leaves_out(&self, (context, method, pc): (Context, MethodRef, Pc), runs: u64, share: f64) -> bool {
        let is_sure = is_missing(runs, self.study.lock().bursts_of(context), share);
        (is_sure || flags().stress.studies) && share > 0.0 && !self.failures.contains(&site_of(method, pc))
    }

    /// `None` if the study has not seen the instruction run, or can tell nothing of it.
    pub fn edges(&self, place @ (context, method, pc): (Context, MethodRef, Pc), shared: &[u64]) -> Option<Vec<u64>> {
        // Which levels of a recursion are calls depends on what the first compile has inlined.
        if self.study.lock().is_recursive_subject(method) {
            return None;
        }
        let own = self.study.lock().edges(context, pc).to_vec();
        let runs = own.iter().sum();
        (runs > 0).then(|| blend_edges(&own, shared, |share| self.leaves_out(place, runs, share)))
    }

    /// The caller keeps a collection from unloading the classes meanwhile.
    pub fn receivers(&self, place @ (context, _, pc): (Context, MethodRef, Pc), shared: Receivers) -> Receivers {
        let mut seen = self.study.lock().receivers(context, pc);
        let (runs, total) = (seen.total(), shared.total() as f64);
        if runs < MIN_COUNT_OF_CLASS {
            return shared;
        }
        let is_settled =
            seen.classes.len() <= MOST_CLASSES && seen.classes.iter().all(|row| row.1 >= MIN_COUNT_OF_CLASS);
        let leaves_out = |count: u64| is_settled && self.leaves_out(place, runs, count as f64 / total);
        let mut unseen = shared.classes;
        unseen.retain(|row| seen.classes.iter().all(|own| own.0 != row.0));
        let narrows_classes = leaves_out(unseen.iter().map(|row| row.1).sum::<u64>() + shared.others);
        let narrows_null = seen.nulls == 0 && leaves_out(shared.nulls);

        seen.classes.iter_mut().for_each(|row| row.1 *= STUDIED_WEIGHT);
        seen.others = seen.classes.drain(seen.classes.len().min(MOST_CLASSES)..).map(|row| row.1).sum();
        seen.nulls = seen.nulls * STUDIED_WEIGHT + u64::from(shared.nulls > 0 && !narrows_null);
        seen.is_narrowed = narrows_classes || narrows_null;
        match () {
            _ if narrows_classes => {}
            _ if shared.others > 0 => seen.others += 1,
            _ => seen.classes.extend(unseen.iter().map(|row| (row.0, 1))),
        }
        seen
    }
}
