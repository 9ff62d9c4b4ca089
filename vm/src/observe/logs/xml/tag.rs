//! XML as JITWatch reads it: one tag on each line, with its attributes in single quotes.

use std::fmt::{Display, Write};

use crate::observe::logs::{names, stable};

#[must_use]
pub struct Tag(String);

pub fn tag(name: &str) -> Tag {
    Tag(format!("<{name}"))
}

pub fn escaped(text: impl Display) -> String {
    let text = names::plain(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('\'', "&apos;").replace('"', "&quot;")
}

impl Tag {
    pub fn with(mut self, name: &str, value: impl Display) -> Tag {
        _ = write!(self.0, " {name}='{}'", escaped(value));
        self
    }

    pub fn maybe(self, name: &str, value: Option<impl Display>) -> Tag {
        value.into_iter().fold(self, |tag, value| tag.with(name, value))
    }

    /// JITWatch needs the attribute, so stable output has it as 0.
    pub fn stamped(self) -> Tag {
        self.with("stamp", format_args!("{:.3}", stable::shown_uptime().unwrap_or_default().as_secs_f64()))
    }

    pub fn empty(self) -> String {
        self.0 + "/>\n"
    }

    pub fn open(self) -> String {
        self.0 + ">\n"
    }
}
