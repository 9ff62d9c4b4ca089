//! For the tests of what one run leaves for the next.

use std::path::{Path, PathBuf};

/// A run's `PrintCacheSummary`.
pub struct Summary(pub String);

impl Summary {
    #[track_caller]
    pub fn of(stderr: &str) -> Summary {
        Summary(stderr.lines().find_map(|line| line.strip_prefix("Caches: ")).expect(stderr).into())
    }

    /// The number before these words in the part about `subject`, or 0 if it has no such clause.
    #[track_caller]
    pub fn count(&self, subject: &str, words: &str) -> usize {
        let part = self.0.split("; ").find_map(|part| part.strip_prefix(&format!("{subject}: "))).expect(&self.0);
        let clauses = part.split(", ").filter_map(|clause| clause.split_once(' '));
        clauses.filter(|(_, rest)| rest.starts_with(words)).find_map(|(number, _)| number.parse().ok()).unwrap_or(0)
    }

    #[track_caller]
    pub fn assert_has(&self, text: &str) {
        assert!(self.0.contains(text), "no {text:?} in {}", self.0);
    }
}

pub fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let all = folder.read_dir().into_iter().flatten().map(|file| file.unwrap().path());
    all.filter(|file| file.extension().is_some_and(|it| it == extension)).collect()
}
