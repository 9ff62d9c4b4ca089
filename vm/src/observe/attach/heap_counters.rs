//! The heap's figures, under the names that `jstat` knows.

use std::time::Duration;

use crate::base::{metadata_used, uptime};
use crate::event::{Pause, Usage};
use crate::heap::heap;
use crate::runtime::metadata_limit;

/// No cause has a longer name.
const CAUSE_ROOM: usize = 79;

pub enum Counter {
    Number(u64),
    /// `room` is the length that it may come to have.
    Text {
        text: String,
        room: usize,
    },
}

/// Always the same names, in the same order.
pub fn all() -> Vec<(String, Counter)> {
    let (statistics, mut all) = (heap().statistics(), Vec::new());
    let mut add = |name: &str, value: usize| all.push((format!("sun.{name}"), Counter::Number(value as u64)));
    let ticks = |time: Duration| time.as_nanos() as usize;
    add("os.hrt.frequency", ticks(Duration::from_secs(1)));
    add("os.hrt.ticks", ticks(uptime()));

    let [eden, survivors, old] = statistics.now;
    let spare = Usage { used: 0, ..survivors };
    let young = Usage {
        used: eden.used + survivors.used,
        committed: eden.committed + 2 * survivors.committed,
        max: eden.max + 2 * survivors.max,
    };
    let metadata = metadata_used();
    let spaces = [
        ("generation.0", young),
        ("generation.0.space.0", eden),
        ("generation.0.space.1", spare),
        ("generation.0.space.2", survivors),
        ("generation.1", old),
        ("generation.1.space.0", old),
        ("metaspace", Usage { used: metadata, committed: metadata, max: metadata_limit() }),
        ("compressedclassspace", Usage::default()),
    ];
    for (space, Usage { used, committed, max }) in spaces {
        for (figure, value) in [("used", used), ("capacity", committed), ("minCapacity", 0), ("maxCapacity", max)] {
            add(&format!("gc.{space}.{figure}"), value);
        }
    }
    for (index, (count, time)) in Pause::ALL.map(|kind| statistics.collections[kind as usize]).into_iter().enumerate() {
        add(&format!("gc.collector.{index}.invocations"), count as usize);
        add(&format!("gc.collector.{index}.time"), ticks(time));
    }
    add("gc.policy.tenuringThreshold", 1);
    add("gc.policy.maxTenuringThreshold", 1);
    add("gc.policy.desiredSurvivorSize", survivors.committed);
    for (name, cause) in [("cause", None), ("lastCause", statistics.last_cause)] {
        all.push((format!("sun.gc.{name}"), Counter::Text { text: cause.unwrap_or("No GC").into(), room: CAUSE_ROOM }));
    }
    all
}
