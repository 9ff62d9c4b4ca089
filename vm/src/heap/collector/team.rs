//! The collector's helper threads. A job starts on one thread, and calls the others only once it has proved long: waking
//! them would cost a short one more than they save.

use std::cell::Cell;
use std::time::{Duration, Instant};

use lanner_crew::Crew;
use once_cell::sync::Lazy;
use parking_lot::Mutex;

use crate::base::{Activity, flags, is_output_stable, set_own_name, spawn_thread};

const SOLO_TIME: Duration = Duration::from_micros(700);
const STACK_SIZE: usize = 256 << 10;

static CREW: Lazy<Crew> = Lazy::new(Crew::default);
static MEMBERS: Mutex<usize> = Mutex::new(0);

/// A leader's right to call for help.
pub struct Team {
    helpers: usize,
    start: Instant,
    is_summoned: Cell<bool>,
}

/// Runs `lead` here, and `help` on up to `threads - 1` others from when `lead` summons them.
pub fn with_team<T>(threads: u32, help: &(dyn Fn() + Sync), lead: impl FnOnce(&Team) -> T) -> T {
    let helpers = if is_output_stable() { 0 } else { threads.saturating_sub(1) as usize };
    let team = Team { helpers, start: Instant::now(), is_summoned: false.into() };
    CREW.lead(help, || lead(&team))
}

impl Team {
    /// Says whether helpers may be at work from now on.
    pub fn summon_if_long(&self) -> bool {
        let is_long = || flags().heap.stress_concurrent_mark || self.start.elapsed() > SOLO_TIME;
        if !self.is_summoned.get() && self.helpers > 0 && is_long() {
            self.is_summoned.set(true);
            hire(self.helpers);
            CREW.summon(self.helpers);
        }
        self.is_summoned.get()
    }
}

/// If the system refuses a thread, the job is done by fewer.
fn hire(count: usize) {
    let mut members = MEMBERS.lock();
    while *members < count {
        let name = format!("GC Thread#{}", *members + 1);
        let serve = move || {
            set_own_name(&name);
            Activity::Collection.during(|| CREW.serve());
        };
        if spawn_thread(STACK_SIZE, serve).is_err() {
            return;
        }
        *members += 1;
    }
}
