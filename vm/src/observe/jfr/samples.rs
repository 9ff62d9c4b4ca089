//! The sampler's samples, as the JDK's events.

use std::time::Duration;

use lanner_policy::Level;

use super::datum::{Datum, fields};
use super::recorder::{is_recording, recorder};
use super::{datum, schema};
use crate::base::{Activity, timers};
use crate::event::{Sample, SampledFrame};
use crate::observe::sampler::{self, Client, Wish};

const IN_JAVA: &str = "jdk.ExecutionSample";
const IN_NATIVE: &str = "jdk.NativeMethodSample";
const ALLOCATION: &str = "jdk.ObjectAllocationSample";
/// In place of a throttle that is off.
const MOST_ALLOCATIONS_PER_SECOND: u64 = 2000;
/// So many threads' times of their last samples are kept.
const MOST_THREADS: usize = 4096;

/// After a recording has begun or ended, or its settings have changed.
pub fn follow_settings() {
    let [in_java, in_native, allocation] = [IN_JAVA, IN_NATIVE, ALLOCATION].map(|name| {
        let settings = recorder().settings.get(&schema::find(name)?.id).copied();
        settings.filter(|settings| settings.is_enabled && is_recording())
    });
    let period = [in_java, in_native].into_iter().filter_map(|settings| settings?.period).min();
    let rate = allocation.map(|settings| settings.most_per_second.unwrap_or(u64::MAX).min(MOST_ALLOCATIONS_PER_SECOND));
    sampler::set_wish(Client::Recording, Wish { period, allocations_per_second: rate.filter(|&rate| rate > 0) });
}

/// As on HotSpot, only the program's threads are recorded, and not while they collect.
pub fn write(sample: &Sample) {
    let (Some(java_id), Some(top), Activity::Ordinary) = (sample.java_id, sample.frames.first(), sample.activity)
    else {
        return;
    };
    let name = match sample.allocation {
        Some(_) => ALLOCATION,
        None if top.level.is_none() => IN_NATIVE,
        None => IN_JAVA,
    };
    let (Some(ty), mut recorder) = (schema::find(name), recorder()) else { return };
    let Some(settings) = recorder.settings.get(&ty.id).copied().filter(|settings| settings.is_enabled) else { return };
    if recorder.excluded_threads.contains(&java_id) {
        return;
    }
    if sample.allocation.is_none() {
        // Another client may have the timers run faster. A tick can bring a signal early, relative to the last.
        let Some(gap) = settings.period.map(|period| period * 3 / 4) else { return };
        if recorder.last_samples.len() > MOST_THREADS {
            recorder.last_samples.clear();
        }
        let last = recorder.last_samples.entry(java_id).or_insert(Duration::ZERO);
        if sample.time.abs_diff(*last) < gap {
            return;
        }
        *last = sample.time;
    }
    let thread_name = timers::name_of(sample.thread_id);
    let thread = fields![osName: thread_name.clone(), osThreadId: sample.thread_id, javaName: thread_name, javaThreadId: java_id];
    let stack = stack_trace(sample, recorder.stack_depth);
    let values = match sample.allocation {
        Some((class, weight)) => {
            let stack = settings.has_stack_trace.then_some(stack);
            fields![startTime: sample.time, eventThread: thread, stackTrace: stack, objectClass: class, weight: weight]
        }
        None => fields![startTime: sample.time, sampledThread: thread, stackTrace: stack, state: "STATE_RUNNABLE"],
    };
    recorder.write(ty, &values);
}

fn stack_trace(sample: &Sample, depth: usize) -> Datum {
    let describe = |&SampledFrame { method, pc, level, is_inlined }: &SampledFrame| {
        let kind = match level {
            None => "Native",
            Some(Level::Interpreted) => "Interpreted",
            Some(_) if is_inlined => "Inlined",
            Some(_) => "JIT compiled",
        };
        datum::frame(method, method.bci(pc), kind)
    };
    let frames = Datum::List(sample.frames.iter().take(depth).map(describe).collect());
    fields![frames: frames, truncated: sample.is_truncated || sample.frames.len() > depth].into()
}
