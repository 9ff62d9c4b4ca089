//! What has happened to a method's compiles, in order. A storm of invalidations is summed up in one line.

use std::collections::BTreeMap;

use super::lines::Lines;

/// So many invalidations for one cause are a storm.
const STORM: usize = 4;

#[derive(Default)]
pub struct History(Vec<Entry>);

struct Entry {
    compile: Option<u32>,
    text: String,
    kind: Kind,
}

#[derive(PartialEq)]
pub enum Kind {
    /// A step that every compile takes, which a summary may leave out.
    Routine,
    Notable,
    /// With its cause, in words that are the same each time.
    Invalidation(String),
    /// An assumption broke before the code was installed.
    LostRace,
}

impl History {
    pub fn add(&mut self, compile: Option<u32>, kind: Kind, text: String) {
        self.0.push(Entry { compile, text, kind });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each cause with its count.
    pub fn storms(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        for entry in &self.0 {
            if let Kind::Invalidation(cause) = &entry.kind {
                *counts.entry(cause.as_str()).or_default() += 1;
            }
        }
        counts.retain(|_, count| *count >= STORM);
        counts
    }

    pub fn lines(&self) -> Vec<String> {
        let storms = self.storms();
        let is_of_storm = |entry: &Entry| match &entry.kind {
            Kind::Invalidation(cause) => storms.contains_key(cause.as_str()),
            kind => *kind == Kind::LostRace && !storms.is_empty(),
        };
        let first_lost = self.0.iter().find(|entry| is_of_storm(entry)).map(|entry| entry.compile);
        let start = self.0.iter().position(|entry| Some(entry.compile) == first_lost).unwrap_or(self.0.len());
        let end = self.0.iter().rposition(is_of_storm).map_or(start, |last| last + 1);
        let last_lost = self.0[start..end].iter().filter(|entry| is_of_storm(entry)).filter_map(|it| it.compile).max();

        let mut lines = Lines::default();
        for (index, entry) in self.0.iter().enumerate() {
            if index == start {
                self.sum_up(&storms).into_iter().for_each(|line| lines.add(line));
            }
            let is_summed_up = is_of_storm(entry)
                || (entry.kind == Kind::Routine && index >= start && (index < end || entry.compile <= last_lost));
            if !is_summed_up {
                lines.add(entry.text.clone());
            }
        }
        lines.with_counts()
    }

    fn sum_up(&self, storms: &BTreeMap<&str, usize>) -> Vec<String> {
        let lost = self.0.iter().filter(|entry| entry.kind == Kind::LostRace).count();
        let storms = storms.iter().map(|(cause, count)| format!("Its code was invalidated {count} times by {cause}"));
        let lost = (lost > 0).then(|| format!("An assumption broke before the code was ready in {lost} more compiles"));
        storms.chain(lost).collect()
    }
}
