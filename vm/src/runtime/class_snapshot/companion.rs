//! The thread that works beside a run. On a spare processor it reads units, and has the system provide the heap's pages,
//! before they are wanted. Later it saves a program's snapshot, since a service may be killed and never exit.

use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::{Duration, Instant};

use lanner_host::limits;

use super::home::Scope;
use super::plan::Plan;
use super::recipe::Recipe;
use super::{State, save};
use crate::base::set_own_name;
use crate::heap::heap;
use crate::model::stored::Shelf;
use crate::runtime::classes::define::DEFINED_CLASSES;
use crate::thread::safepoint;

/// The run wants those before it at once, and would only wait for this thread.
const FIRST_UNIT: u32 = 48;
/// It reads no more units than this beyond the number of classes defined, since a run may want only the first.
const LEAD: usize = 512;
/// The bytes of eden that it keeps ready.
const HEAP_LEAD: usize = 16 << 20;
const NAP: Duration = Duration::from_millis(4);
/// It stops once the program has wanted no new class and no new page for this long.
const PATIENCE: Duration = Duration::from_millis(500);
/// A program that defines no class for this long has started.
const LULL: Duration = Duration::from_secs(5);

pub fn start(state: &'static State) {
    let shelf = state.shelf.as_ref().ok().filter(|_| limits::processors() > 1);
    let home = state.home.as_ref().ok().filter(|home| home.scope == Scope::Program);
    let run = move || {
        set_own_name("Class snapshot");
        if let Some((shelf, scope)) = shelf {
            (FIRST_UNIT..shelf.common_units()).for_each(|index| _ = shelf.unit(index));
            if *scope == Scope::Program {
                work_ahead(shelf);
            }
        }
        if let Some(home) = home {
            await_lull();
            if let Ok((shelf, Scope::Program)) = &state.shelf {
                shelf.expect_long_run();
            }
            let plan = Plan::gather(home.scope, &safepoint::exclude());
            save::save_if_worthwhile(state, home, plan);
        }
    };
    if shelf.is_some() || home.is_some() {
        // Without the thread, units are read when they are wanted, and the snapshot is saved at exit.
        _ = std::thread::Builder::new().spawn(run);
    }
}

fn await_lull() {
    let mut last_count = None;
    while last_count.replace(DEFINED_CLASSES.load(Relaxed)) != last_count {
        sleep(LULL);
    }
}

/// The units are in the order in which the last run defined them, and those that it did not come last.
fn work_ahead(shelf: &'static Shelf) {
    let is_likely = |&index: &usize| shelf.unit(index as u32).and_then(Recipe::of).is_none_or(|it| it.idleness == 0);
    let mut likely = (0..shelf.unit_count()).take_while(is_likely).fuse();
    let (mut read, mut defined, mut last_progress) = (0, 0, Instant::now());
    while last_progress.elapsed() < PATIENCE {
        let has_defined = std::mem::replace(&mut defined, DEFINED_CLASSES.load(Relaxed)) != defined;
        read += likely.by_ref().take((defined + LEAD).saturating_sub(read)).count();
        if heap().populate_eden(HEAP_LEAD) || has_defined {
            last_progress = Instant::now();
        }
        sleep(NAP);
    }
}
