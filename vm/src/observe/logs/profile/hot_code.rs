//! Adds up the time at each instruction of compiled code, and lists the code around the sampled ones before it is freed.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use lanner_policy::Level;
use lanner_profile::Instruction;
use rustc_hash::FxHashMap;

use crate::code::{CompiledMethod, Listing, Position, Task, Wanted, code_cache};
use crate::event::SampledFrame;
use crate::observe::logs::tally::Tally;
use crate::observe::logs::views::assembly;
use crate::observe::logs::{names, stable};

/// Code with less time is not listed.
const FEWEST_MILLIS: u64 = 10;
/// So many instructions are kept on each side of one that was sampled.
const SURROUNDINGS: usize = 4;

#[derive(Default)]
pub struct HotCode {
    /// By the compile's id.
    counts: FxHashMap<u32, Counts>,
    listings: FxHashMap<u32, Listing>,
    finished: Vec<lanner_profile::Listing>,
}

#[derive(Default)]
struct Counts {
    start: usize,
    by_offset: BTreeMap<u32, u64>,
}

impl HotCode {
    /// Only level 4 has names to give that its bytecode does not.
    pub fn want(task: &Task, wanted: &mut Wanted) {
        wanted.listing |= task.level == Level::Optimized;
    }

    pub fn keep_listing(&mut self, task: &Task, Listing { data, symbols, .. }: &Listing) {
        if !data.is_empty() || !symbols.is_empty() {
            self.listings.insert(task.id, Listing { marks: Vec::new(), data: data.clone(), symbols: symbols.clone() });
        }
    }

    pub fn forget(&mut self, task: &Task) {
        self.listings.remove(&task.id);
        self.counts.remove(&task.id);
    }

    pub fn count(&mut self, pc: usize, millis: u64) {
        let Some((id, start)) = code_cache().with_code_at(pc, |code| (code.task.id, code.space.start())) else {
            return;
        };
        let counts = self.counts.entry(id).or_insert_with(|| Counts { start, ..Counts::default() });
        *counts.by_offset.entry((pc - start) as u32).or_default() += millis;
    }

    pub fn list_retired(&mut self, tally: &mut Tally) {
        self.list(tally, |code| code.is_retired.load(Relaxed));
    }

    pub fn finish(&mut self, tally: &mut Tally) -> Vec<lanner_profile::Listing> {
        self.list(tally, |_| true);
        std::mem::take(&mut self.finished)
    }

    /// Retired code that still runs is listed again later, with its later samples.
    fn list(&mut self, tally: &mut Tally, is_due: impl Fn(&CompiledMethod) -> bool) {
        let (listings, none) = (&self.listings, Listing::default());
        self.counts.retain(|id, counts| {
            let list = |code: &CompiledMethod| {
                let is_worth_it = is_due(code) && counts.by_offset.values().sum::<u64>() >= FEWEST_MILLIS;
                is_worth_it.then(|| list_code(code, listings.get(id).unwrap_or(&none), &counts.by_offset, tally))
            };
            let listed = code_cache().with_code_at(counts.start, list).flatten();
            listed.map(|listing| self.finished.push(listing)).is_none()
        });
    }
}

fn list_code(
    code: &CompiledMethod,
    listing: &Listing,
    counts: &BTreeMap<u32, u64>,
    tally: &mut Tally,
) -> lanner_profile::Listing {
    let (task, all) = (&code.task, assembly::instructions_of(code, listing));
    let starts: Vec<(u32, Position)> = code.code.positions.starts(task.body.method).collect();
    let millis_at = |number: usize| {
        let end = all.get(number + 1).map_or(u32::MAX, |next| next.0);
        counts.range(all[number].0..end).map(|(_, count)| count).sum::<u64>()
    };
    let sampled: Vec<usize> = (0..all.len()).filter(|&number| millis_at(number) > 0).collect();
    let is_near = |&number: &usize| sampled.iter().any(|hot| hot.abs_diff(number) <= SURROUNDINGS);
    let describe = |number: usize| {
        let (offset, text) = all[number].clone();
        let position = starts[..starts.partition_point(|start| start.0 <= offset)].last().map(|start| start.1);
        let position = position.unwrap_or(Position::outermost(task.body.method, task.osr_entry.unwrap_or(0)));
        let frame = tally.frame(SampledFrame::compiled(position, task.level));
        let callers = code.code.positions.with_callers(task.body.method, position);
        let owner = tally.owner(callers.map(|it| SampledFrame::compiled(it, task.level)))?;
        Some(Instruction { number, offset, text, frame, owner, millis: millis_at(number) })
    };
    let title = format!("{} (compile {}, level {})", names::subject(task), stable::id(task), task.level as u8);
    lanner_profile::Listing { title, instructions: (0..all.len()).filter(is_near).filter_map(describe).collect() }
}
