//! Lists of sentences, without repeats.

use indexmap::IndexMap;

/// Each line once, with how often it was added.
#[derive(Default)]
pub struct Lines(IndexMap<String, usize>);

impl Lines {
    pub fn add(&mut self, line: String) {
        *self.0.entry(line).or_default() += 1;
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn with_counts(self) -> Vec<String> {
        let counted = |(line, times)| if times > 1 { format!("{line} ({times} times)") } else { line };
        self.0.into_iter().map(counted).collect()
    }
}
