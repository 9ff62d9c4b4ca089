//! What `-Xlog` says about the collector.

use std::time::Duration;

use super::UnifiedLog;
use super::tags::{Level, Tags};
use crate::base::{flags, is_output_stable};
use crate::event::{Collection, Pause, total_used};
use crate::observe::logs::stable;
use crate::observe::memory::SPACES;

fn milliseconds(time: Duration) -> String {
    format!("{:.3}ms", time.as_secs_f64() * 1e3)
}

impl UnifiedLog {
    pub(super) fn read_collection(&self, collection: &Collection) {
        let Collection { number, cause, before, after, .. } = collection;
        let lines =
            |lines: &mut dyn Iterator<Item = String>| lines.map(|line| format!("GC({number}) {line}\n")).collect();
        let kind = match collection.kind {
            Pause::Young if collection.begins_marking => "Young (Concurrent Start)",
            Pause::Young => "Young",
            Pause::Remark if collection.has_freed_old => "Remark",
            Pause::Remark => "Remark (Unfinished)",
            Pause::Full => "Full",
        };
        let title = format!("GC({number}) Pause {kind} ({cause})");
        self.write(Level::Info, Tags::GcStart, || title.clone());
        if !is_output_stable() {
            self.write(Level::Info, Tags::GcTask, || {
                let most = flags().heap.parallel_gc_threads;
                format!("GC({number}) Using {} workers of {most} for evacuation", collection.threads)
            });
            self.write(Level::Info, Tags::GcPhases, || {
                lines(&mut collection.phases.iter().map(|&(name, time)| format!("  {name}: {}", milliseconds(time))))
            });
            self.write(Level::Info, Tags::GcHeap, || {
                lines(&mut SPACES.iter().zip(before.iter().zip(after)).map(|(name, (before, after))| {
                    let sizes = [before.used, before.committed, after.used, after.committed].map(|size| size >> 10);
                    format!("{name}: {}K({}K)->{}K({}K)", sizes[0], sizes[1], sizes[2], sizes[3])
                }))
            });
            let ([.., old_before], [_, survivors, old_after]) = (before, after);
            self.write(Level::Trace, Tags::GcAge, || {
                let (threshold, bytes) = (flags().heap.max_tenuring_threshold.min(1), survivors.used);
                format!(
                    "GC({number}) Age table with threshold {threshold} (max threshold {threshold})\n\
                     GC({number}) - age   1: {bytes:10} bytes, {bytes:10} total"
                )
            });
            if collection.kind == Pause::Young {
                let promoted = old_after.used.saturating_sub(old_before.used);
                self.write(Level::Trace, Tags::GcPromotion, || format!("GC({number}) Promoted {promoted} bytes"));
            }
        }
        self.write(Level::Info, Tags::Gc, || {
            let [before, after, capacity] =
                [total_used(before), total_used(after), collection.capacity].map(|it| it >> 20);
            let figures =
                stable::varying(format!(" {before}M->{after}M({capacity}M) {}", milliseconds(collection.time)));
            title.clone() + &figures.unwrap_or_default()
        });
    }

    pub(super) fn read_marking(&self, number: u64, time: Duration, is_finished: bool) {
        self.write(Level::Info, Tags::Gc, || {
            let (outcome, time) = (if is_finished { "Cycle" } else { "Abort" }, format!(" {}", milliseconds(time)));
            format!("GC({number}) Concurrent Mark {outcome}{}", stable::varying(time).unwrap_or_default())
        });
    }
}
