//! A column's profile, and the methods that make one column's iterations cost more than another's.

use std::collections::BTreeMap;

use lanner_profile::{Profile, rank};
use serde::{Deserialize, Serialize};

/// A difference counts if it is this many times what sampling alone would scatter by,
const DEVIATIONS: f64 = 3.0;
/// and this share of the dearer column's iteration.
const LEAST_SHARE: f64 = 0.01;

/// Of one process that was not timed. Only a program's has the compilers' samples.
#[derive(Serialize, Deserialize)]
pub struct Profiled {
    /// Those of the warm-up too.
    pub iterations: f64,
    pub profile: Profile,
}

/// Of one method, in seconds of its own CPU time for each iteration.
pub struct Difference {
    pub method: String,
    pub reference: f64,
    pub other: f64,
}

/// A hidden class, such as a lambda's, has an address in its name that differs from run to run.
fn lasting_name(name: &str) -> String {
    match name.split_once("/0x") {
        Some((class, rest)) => class.to_owned() + rest.trim_start_matches(|letter: char| letter.is_ascii_hexdigit()),
        None => name.into(),
    }
}

impl Profiled {
    /// Keeps the samples of time, which are all that a comparison shows.
    pub fn new(mut profile: Profile, iterations: f64) -> Profiled {
        (profile.allocation, profile.listings) = Default::default();
        profile.functions.iter_mut().for_each(|function| function.story = None);
        Profiled { iterations, profile }
    }

    pub fn is_sound(&self) -> bool {
        self.iterations > 0.0 && self.profile.is_whole() && self.profile.time.iter().all(|node| node.weight < 1 << 40)
    }

    /// Of CPU time.
    pub fn seconds_per_iteration(&self) -> f64 {
        self.per_iteration(self.profile.time.iter().map(|node| node.weight).sum())
    }

    fn per_iteration(&self, millis: u64) -> f64 {
        millis as f64 / 1e3 / self.iterations
    }

    fn own_seconds(&self) -> BTreeMap<String, f64> {
        let mut seconds = BTreeMap::new();
        for cost in rank(&self.profile, &self.profile.time) {
            let name = lasting_name(&self.profile.functions[cost.function].name);
            *seconds.entry(name).or_default() += self.per_iteration(cost.own);
        }
        seconds
    }

    /// That of a figure which rests on a count of samples.
    fn variance(&self, seconds: f64) -> f64 {
        let per_sample = self.profile.cpu_seconds / self.profile.samples.max(1) as f64 / self.iterations;
        seconds.max(per_sample) * per_sample
    }

    /// The largest first.
    pub fn differences_from(&self, reference: &Profiled) -> Vec<Difference> {
        let (theirs, ours) = (reference.own_seconds(), self.own_seconds());
        let least = LEAST_SHARE * self.seconds_per_iteration().max(reference.seconds_per_iteration());
        let methods = theirs.keys().chain(ours.keys().filter(|method| !theirs.contains_key(*method)));
        let mut differences = Vec::new();
        for method in methods {
            let [before, after] = [&theirs, &ours].map(|side| side.get(method).copied().unwrap_or(0.0));
            let noise = (reference.variance(before) + self.variance(after)).sqrt();
            if (after - before).abs() > least.max(DEVIATIONS * noise) {
                differences.push(Difference { method: method.clone(), reference: before, other: after });
            }
        }
        differences.sort_by(|a, b| (b.other - b.reference).abs().total_cmp(&(a.other - a.reference).abs()));
        differences
    }
}

#[cfg(test)]
mod tests {
    use lanner_profile::{Frame, Function, Kind, Node};

    use super::*;

    /// With one sample for each millisecond.
    fn profiled(iterations: f64, methods: &[(&str, u64)]) -> Profiled {
        let mut profile = Profile::default();
        for (index, &(name, weight)) in methods.iter().enumerate() {
            let function = Function { name: name.into(), kind: Kind::Java, file: None, is_small: false, story: None };
            profile.functions.push(function);
            profile.frames.push(Frame { function: index, line: None, level: None, is_inlined: false });
            profile.time.push(Node { caller: None, frame: index, weight });
            profile.samples += weight;
            profile.cpu_seconds += weight as f64 / 1e3;
        }
        Profiled::new(profile, iterations)
    }

    #[test]
    fn only_a_change_in_the_cost_of_an_iteration_is_a_difference() {
        let first = profiled(1000.0, &[("same", 900), ("noisy", 50), ("A$$Lambda$1/0x0a::f", 400), ("gone", 300)]);
        let second = profiled(500.0, &[("same", 450), ("noisy", 35), ("A$$Lambda$1/0x1b::f", 200), ("new", 500)]);
        let differences = second.differences_from(&first);
        let found: Vec<_> = differences.iter().map(|it| (it.method.as_str(), it.reference, it.other)).collect();
        assert_eq!(found, [("new", 0.0, 0.001), ("gone", 0.0003, 0.0)]);
    }
}
