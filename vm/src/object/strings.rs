//! Reads a `java.lang.String`.

use lanner_classfile::text;

use super::local::Local;
use crate::model::known;

pub const LATIN1: u8 = 0;

pub const UTF16: u8 = 1;

impl Local {
    /// A string's UTF-16 code units.
    pub fn units(&self) -> Vec<u16> {
        let bytes: Vec<u8> = self.get_ref(known().string_value).map(|value| value.to_vec()).unwrap_or_default();
        match self.get(known().string_coder) {
            LATIN1 => bytes.into_iter().map(u16::from).collect(),
            _ => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
        }
    }

    pub fn text(&self) -> String {
        text::from_utf16(&self.units())
    }
}
