//! Text with marks around the parts that the shrinker may replace. Parts nest.

use std::ops::Range;

const OPEN: char = '\u{1}';
const BODY: char = '\u{2}';
const CLOSE: char = '\u{3}';

/// Parts with the same `simplest` can stand in for each other.
pub fn replaceable(simplest: &str, text: &str) -> String {
    format!("{OPEN}{simplest}{BODY}{text}{CLOSE}")
}

pub fn removable(text: &str) -> String {
    replaceable("", text)
}

pub fn plain(marked: &str) -> String {
    let (mut text, mut is_hidden) = (String::new(), false);
    for character in marked.chars() {
        match character {
            OPEN => is_hidden = true,
            BODY => is_hidden = false,
            CLOSE => {}
            _ if is_hidden => {}
            _ => text.push(character),
        }
    }
    text
}

pub struct Part<'a> {
    /// With its marks.
    pub range: Range<usize>,
    pub simplest: &'a str,
}

/// In the order of their starts, so each comes before those within it.
pub fn parts(marked: &str) -> Vec<Part<'_>> {
    let (mut all, mut open) = (Vec::new(), Vec::new());
    for (at, character) in marked.char_indices() {
        if character == OPEN {
            open.push(all.len());
            all.push(Part { range: at..at, simplest: marked[at + 1..].split(BODY).next().unwrap_or_default() });
        } else if character == CLOSE
            && let Some(index) = open.pop()
        {
            all[index].range.end = at + 1;
        }
    }
    all
}
