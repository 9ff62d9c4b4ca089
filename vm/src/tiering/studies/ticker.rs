//! The thread that asks each running thread, every few milliseconds, what it is doing.

use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use crate::thread::safepoint;

const PERIOD: Duration = Duration::from_millis(4);
/// During a study.
const HURRIED_PERIOD: Duration = Duration::from_micros(700);
/// Once nothing has been worth a study for so many ticks, they come less often.
const ALERT_TICKS: u64 = 1000;
const RELAXED_PERIOD: Duration = Duration::from_millis(32);
/// While no thread runs, the period grows up to this.
const IDLE_PERIOD: Duration = Duration::from_secs(1);

static TICKS: AtomicU64 = AtomicU64::new(0);
static LAST_ALERT: AtomicU64 = AtomicU64::new(0);
static IS_HURRIED: AtomicBool = AtomicBool::new(false);

/// Those of the usual period.
pub fn ticks() -> u64 {
    TICKS.load(Relaxed)
}

/// The next tick is to come soon.
pub fn hurry() {
    IS_HURRIED.store(true, Relaxed);
    stay_alert();
}

fn stay_alert() {
    LAST_ALERT.store(ticks(), Relaxed);
}

/// If the system refuses the thread, code keeps its first compile.
pub fn start() {
    static START: Once = Once::new();
    stay_alert();
    START.call_once(|| _ = std::thread::Builder::new().name("JIT ticker".into()).spawn(run));
}

fn run() {
    let mut period = PERIOD;
    loop {
        std::thread::sleep(period);
        period = match safepoint::tick_running_threads() {
            _ if IS_HURRIED.swap(false, Relaxed) => HURRIED_PERIOD,
            Some(0) => (period + period / 8).min(IDLE_PERIOD),
            Some(_) if TICKS.fetch_add(1, Relaxed) > LAST_ALERT.load(Relaxed) + ALERT_TICKS => RELAXED_PERIOD,
            _ => PERIOD,
        };
    }
}
