//! Splits argument files and option variables into words, as `java` does.

use std::iter::Peekable;
use std::str::Chars;

const BLANKS: [char; 4] = [' ', '\t', '\x0C', '\n'];

/// An `@file`. A `#` starts a comment. Within quotes a backslash escapes, or joins two lines; a line's end closes them.
pub fn of_argument_file(text: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '#' => {
                word = None;
                while chars.next_if(|&c| c != '\n').is_some() {}
            }
            '"' | '\'' => read_quoted(&mut chars, c, word.get_or_insert_default()),
            _ if BLANKS.contains(&c) => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

fn read_quoted(chars: &mut Peekable<Chars>, quote: char, word: &mut String) {
    while let Some(c) = chars.next_if(|&c| c != '\n').filter(|&c| c != quote) {
        let escaped = if c == '\\' { chars.next() } else { None };
        match escaped {
            None => word.push(c),
            Some('\n') => while chars.next_if(|c| BLANKS.contains(c)).is_some() {},
            Some('n') => word.push('\n'),
            Some('r') => word.push('\r'),
            Some('t') => word.push('\t'),
            Some('f') => word.push('\x0C'),
            Some(other) => word.push(other),
        }
    }
}

/// An environment variable, which has quotes but no escapes or comments. `None` if a quote is not closed.
pub fn of_variable(text: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for c in text.chars() {
        match (c, quote) {
            (_, Some(open)) if c == open => quote = None,
            ('"' | '\'', None) => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (_, None) if c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}
