//! Stops the world at random times, to collect and to deoptimize at whatever poll or call each thread has reached.
//!
//! This is the one part of the stress modes that a seed does not repeat exactly.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use fastrand::Rng;
use lanner_policy::Level;

use crate::base::{FORCED_AT_POLLS, FORCED_COLLECTIONS, FORCED_DEOPTIMIZATIONS, dice_for, fatal, flags};
use crate::heap;
use crate::heap::Cause;
use crate::thread::{PhysicalFrame, Thread, fiber, physical_frames, safepoint, spawn_hidden};

const SHORTEST_PAUSE: Duration = Duration::from_micros(50);
const IDLE_PAUSE: Duration = Duration::from_millis(1);
/// Each stop lengthens the pauses. After this many, a pause is as long as a stop takes.
const STOPS_TO_BREAK_EVEN: u32 = 500;

pub fn start() {
    if flags().stress.deoptimize_a_lot || flags().heap.scavenge_a_lot {
        spawn_hidden("Stress timer", run).unwrap_or_else(|error| fatal(format!("no stress timer: {error}")));
    }
}

fn run(thread: &Thread) {
    let (flags, mut dice, mut cost) = (flags(), dice_for("timer"), Duration::ZERO);
    for stops in 0.. {
        let mean = SHORTEST_PAUSE + (cost + SHORTEST_PAUSE) * stops / STOPS_TO_BREAK_EVEN;
        let pause = mean.mul_f64(2.0 * dice.f64());
        thread.blocking(|| {
            std::thread::sleep(pause);
            while !safepoint::is_any_running() {
                std::thread::sleep(IDLE_PAUSE);
            }
        });
        let start = Instant::now();
        if flags.stress.deoptimize_a_lot {
            doom_frames(thread, &mut dice);
        }
        if flags.heap.scavenge_a_lot {
            FORCED_COLLECTIONS.fetch_add(1, Relaxed);
            FORCED_AT_POLLS.fetch_add(1, Relaxed);
            heap::collect(thread, Cause::Stress);
        }
        cost = start.elapsed();
    }
}

/// The code stays in use, so that nothing has to be compiled again.
fn doom_frames(thread: &Thread, dice: &mut Rng) {
    safepoint::stop_the_world(thread, "DeoptimizeALot", |world| {
        for owner in world.threads().chain(fiber::parked(world)) {
            for frame in physical_frames(owner) {
                if let PhysicalFrame::Compiled(frame) = frame
                    && frame.compiled.task.level == Level::Optimized
                    && !frame.is_doomed
                    && dice.bool()
                {
                    frame.doom(owner);
                    FORCED_DEOPTIMIZATIONS.fetch_add(1, Relaxed);
                }
            }
        }
    });
}
