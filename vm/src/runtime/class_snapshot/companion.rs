//! The thread that serves a program's snapshot. It checks units before they are wanted. Later it saves, since a service
//! may be killed and never exit.

use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::Duration;

use lanner_host::limits;

use super::home::Scope;
use super::plan::Plan;
use super::recipe::Recipe;
use super::{STATE, save};
use crate::base::set_own_name;
use crate::model::stored::Shelf;
use crate::runtime::classes::define::DEFINED_CLASSES;
use crate::thread::safepoint;

/// It reads no more units than this beyond the number of classes defined, since a run may want only the first.
const LEAD: usize = 1024;
const NAP: Duration = Duration::from_millis(10);
/// A program that defines no class for this long has started.
const LULL: Duration = Duration::from_secs(5);

pub fn start() {
    // Without the thread, units are checked when they are wanted, and the snapshot is saved at exit.
    _ = std::thread::Builder::new().spawn(|| {
        set_own_name("Class snapshot");
        let Some((state, Ok(home))) = STATE.get().map(|state| (state, &state.home)) else { return };
        if let Ok((shelf, Scope::Program)) = &state.shelf
            && limits::processors() > 1
        {
            read_ahead(shelf);
        }
        while has_defined_more_within(LULL, LULL) {}
        let plan = Plan::gather(home.scope, &safepoint::exclude());
        save::save_if_worthwhile(state, home, plan);
    });
}

/// The units are in the order in which the last run defined them, and those that it did not come last.
fn read_ahead(shelf: &'static Shelf) {
    for index in 0..shelf.unit_count() {
        while index > DEFINED_CLASSES.load(Relaxed) + LEAD {
            if !has_defined_more_within(LULL, NAP) {
                return;
            }
        }
        if shelf.unit(index as u32).and_then(Recipe::of).is_some_and(|recipe| recipe.idleness > 0) {
            return;
        }
    }
}

fn has_defined_more_within(limit: Duration, step: Duration) -> bool {
    let before = DEFINED_CLASSES.load(Relaxed);
    (0..limit.as_millis() / step.as_millis()).any(|_| {
        sleep(step);
        DEFINED_CLASSES.load(Relaxed) != before
    })
}
