//! The sampler's samples, as the JDK's events.

use lanner_policy::Level;

use super::datum::{Datum, fields};
use super::recorder::{Recorder, is_recording, recorder};
use super::{datum, schema};
use crate::base::{Activity, timers};
use crate::event::{Sample, SampledFrame, Weight};
use crate::observe::sampler::{self, Client, Wish};

const IN_JAVA: &str = "jdk.ExecutionSample";
const IN_NATIVE: &str = "jdk.NativeMethodSample";
const ALLOCATION: &str = "jdk.ObjectAllocationSample";
/// In place of a throttle that is off.
const MOST_ALLOCATIONS_PER_SECOND: u64 = 2000;
/// So many threads' unrecorded times are kept.
const MOST_THREADS: usize = 4096;
/// A late sample is written once for each period that it stands for, up to this.
const MOST_COPIES: u64 = 16;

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
    let name = match sample.weight {
        Weight::Bytes(..) => ALLOCATION,
        Weight::Millis(_) if top.level.is_none() => IN_NATIVE,
        Weight::Millis(_) => IN_JAVA,
    };
    let (Some(ty), mut recorder) = (schema::find(name), recorder()) else { return };
    let Some(settings) = recorder.settings.get(&ty.id).copied().filter(|settings| settings.is_enabled) else { return };
    if recorder.excluded_threads.contains(&java_id) {
        return;
    }
    let copies = match (sample.weight, settings.period) {
        (Weight::Millis(millis), Some(period)) => {
            periods_due(&mut recorder, (java_id, ty.id), millis, period.as_millis() as u64)
        }
        _ => 1,
    };
    if copies == 0 {
        return;
    }
    let thread_name = timers::name_of(sample.thread_id);
    let thread = fields![osName: thread_name.clone(), osThreadId: sample.thread_id, javaName: thread_name, javaThreadId: java_id];
    let stack = stack_trace(sample, recorder.stack_depth);
    let values = match sample.weight {
        Weight::Bytes(weight, class) => {
            let stack = settings.has_stack_trace.then_some(stack);
            fields![startTime: sample.time, eventThread: thread, stackTrace: stack, objectClass: class, weight: weight]
        }
        Weight::Millis(_) => {
            fields![startTime: sample.time, sampledThread: thread, stackTrace: stack, state: "STATE_RUNNABLE"]
        }
    };
    (0..copies.min(MOST_COPIES)).for_each(|_| recorder.write(ty, &values));
}

/// The timers may run faster than this event's period, for another event or for `-XX:Profile`.
fn periods_due(recorder: &mut Recorder, thread_and_type: (i64, u64), millis: u64, period: u64) -> u64 {
    if recorder.unrecorded_millis.len() > MOST_THREADS {
        recorder.unrecorded_millis.clear();
    }
    let unrecorded = recorder.unrecorded_millis.entry(thread_and_type).or_insert_with(|| fastrand::u64(..period));
    let all = *unrecorded + millis;
    *unrecorded = all % period;
    all / period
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
