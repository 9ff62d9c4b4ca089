//! What has happened to a method's compiles, in order. A storm of invalidations is summed up in one line.

use std::collections::BTreeMap;

use super::lines::Lines;

/// So many losses of one kind, for one cause, are a storm.
const STORM: usize = 4;

#[derive(Default)]
pub struct History(Vec<Entry>);

struct Entry {
    compile: Option<u32>,
    text: String,
    kind: Kind,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A step that every compile takes, which a summary may leave out.
    Routine,
    Notable,
    /// With its cause, in words that are the same each time.
    Invalidation(String),
    /// The same, before the code was installed.
    LostRace(String),
}

impl History {
    pub fn add(&mut self, compile: Option<u32>, kind: Kind, text: String) {
        self.0.push(Entry { compile, text, kind });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each kind of loss with its count. Once there is a storm, all lost races are part of it.
    fn storms(&self) -> BTreeMap<&Kind, usize> {
        let mut counts = BTreeMap::new();
        for entry in self.0.iter().filter(|entry| entry.kind.cause().is_some()) {
            *counts.entry(&entry.kind).or_default() += 1;
        }
        let has_storm = counts.values().any(|&count| count >= STORM);
        counts.retain(|kind, count| *count >= STORM || (has_storm && matches!(kind, Kind::LostRace(_))));
        counts
    }

    /// That of an invalidation, if any, since it also knows who made the change.
    pub fn cause_of_storm(&self) -> Option<&str> {
        self.storms().into_keys().next()?.cause()
    }

    pub fn lines(&self) -> Vec<String> {
        let storms = self.storms();
        let is_of_storm = |entry: &Entry| storms.contains_key(&entry.kind);
        let first_lost = self.0.iter().find(|entry| is_of_storm(entry)).map(|entry| entry.compile);
        let start = self.0.iter().position(|entry| Some(entry.compile) == first_lost).unwrap_or(self.0.len());
        let end = self.0.iter().rposition(is_of_storm).map_or(start, |last| last + 1);
        let last_lost = self.0[start..end].iter().filter(|entry| is_of_storm(entry)).filter_map(|it| it.compile).max();

        let mut lines = Lines::default();
        for (index, entry) in self.0.iter().enumerate() {
            if index == start {
                storms.iter().filter_map(|(kind, &count)| kind.sum_up(count)).for_each(|line| lines.add(line));
            }
            let is_summed_up = is_of_storm(entry)
                || (entry.kind == Kind::Routine && index >= start && (index < end || entry.compile <= last_lost));
            if !is_summed_up {
                lines.add(entry.text.clone());
            }
        }
        lines.with_counts()
    }
}

impl Kind {
    fn cause(&self) -> Option<&str> {
        match self {
            Kind::Invalidation(cause) | Kind::LostRace(cause) => Some(cause),
            Kind::Routine | Kind::Notable => None,
        }
    }

    fn sum_up(&self, count: usize) -> Option<String> {
        match self {
            Kind::Invalidation(cause) => Some(format!("Its code was invalidated {count} times by {cause}")),
            Kind::LostRace(cause) => {
                Some(format!("Its code was outdated before it was ready {count} times by {cause}"))
            }
            Kind::Routine | Kind::Notable => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_lost_races(count: u32) -> Vec<String> {
        let mut history = History::default();
        for id in 0..count {
            history.add(Some(id), Kind::Routine, format!("{id} queued"));
            history.add(Some(id), Kind::LostRace("a change".into()), format!("{id} failed"));
        }
        history.lines()
    }

    #[test]
    fn lost_races_are_a_storm_even_if_no_code_was_ever_installed() {
        assert_eq!(after_lost_races(2), ["0 queued", "0 failed", "1 queued", "1 failed"]);
        assert_eq!(after_lost_races(300), ["Its code was outdated before it was ready 300 times by a change"]);
    }
}
