//! What each method costs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use crate::data::{Node, Profile, total};

/// In the weights of its tree.
#[derive(Clone, Debug, Default)]
pub struct Cost {
    pub function: usize,
    /// Where it was the innermost frame, but for details.
    pub own: u64,
    /// Where it was anywhere on the stack.
    pub total: u64,
    /// How `own` divides, the largest part first: among lines, among levels, and among the details below it.
    pub lines: Vec<(Option<u16>, u64)>,
    pub levels: Vec<(Option<u8>, u64)>,
    pub details: Vec<(usize, u64)>,
}

fn add<K: PartialEq>(parts: &mut Vec<(K, u64)>, key: K, weight: u64) {
    match parts.iter_mut().find(|part| part.0 == key) {
        Some(part) => part.1 += weight,
        None => parts.push((key, weight)),
    }
}

/// The greatest cost of its own comes first.
pub fn rank(profile: &Profile, tree: &[Node]) -> Vec<Cost> {
    let mut costs: BTreeMap<usize, Cost> = BTreeMap::new();
    for node in tree.iter().filter(|node| node.weight > 0) {
        let (leaf, mut seen, mut has_owner) = (profile.frames[node.frame].function, HashSet::new(), false);
        for (depth, frame) in profile.stack(tree, node).enumerate() {
            let cost =
                costs.entry(frame.function).or_insert_with(|| Cost { function: frame.function, ..Cost::default() });
            if !has_owner && !profile.functions[frame.function].is_detail(frame.is_inlined) {
                has_owner = true;
                cost.own += node.weight;
                add(&mut cost.lines, frame.line, node.weight);
                add(&mut cost.levels, frame.level, node.weight);
                if depth > 0 {
                    add(&mut cost.details, leaf, node.weight);
                }
            }
            if seen.insert(frame.function) {
                cost.total += node.weight;
            }
        }
    }
    let mut costs: Vec<Cost> = costs.into_values().collect();
    for cost in &mut costs {
        cost.lines.sort_by_key(|part| Reverse(part.1));
        cost.levels.sort_by_key(|part| Reverse(part.1));
        cost.details.sort_by_key(|part| Reverse(part.1));
    }
    costs.sort_by_key(|cost| Reverse((cost.own, cost.total)));
    costs
}

impl Cost {
    /// `B.java:7`, for the line that has most of its own cost.
    pub fn hottest_place(&self, profile: &Profile) -> Option<String> {
        profile.functions[self.function].place(self.lines.first()?.0)
    }

    /// The level at which it has most of its own cost.
    pub fn level(&self) -> Option<u8> {
        self.levels.first()?.0
    }
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// A table of the `count` methods that take the most time, for a terminal.
pub fn summary(profile: &Profile, count: usize) -> String {
    let (all, mut text) = (total(&profile.time), String::from("   own   total  level  method\n"));
    for cost in rank(profile, &profile.time).iter().take(count).filter(|cost| cost.own > 0) {
        let (own, total, name) =
            (percent(cost.own, all), percent(cost.total, all), &profile.functions[cost.function].name);
        let level = cost.level().map(|level| level.to_string()).unwrap_or_default();
        let place = cost.hottest_place(profile).map(|place| format!(" ({place})")).unwrap_or_default();
        _ = writeln!(text, "{own:>6}  {total:>6}  {level:>5}  {name}{place}");
    }
    text
}
