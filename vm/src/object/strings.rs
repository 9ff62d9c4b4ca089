//! Reads a `java.lang.String`.

use std::hash::BuildHasher;
use std::ops::Range;

use lanner_classfile::text;
use rustc_hash::FxBuildHasher;

use super::local::Local;
use crate::model::known;

pub const LATIN1: u8 = 0;

pub const UTF16: u8 = 1;

fn to_units(coder: u8, bytes: Vec<u8>) -> Vec<u16> {
    match coder {
        LATIN1 => bytes.into_iter().map(u16::from).collect(),
        _ => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
    }
}

/// A string's contents as the library keeps them. Equal strings have the same, since UTF-16 is used only where needed.
#[derive(Clone, Copy, Hash, PartialEq, Eq)]
pub struct Spelling<'a> {
    pub coder: u8,
    pub bytes: &'a [u8],
}

impl Spelling<'_> {
    pub fn digest(self) -> u64 {
        FxBuildHasher.hash_one(self)
    }
}

impl Local {
    /// `read` must reach no safepoint.
    fn read_spelling<R>(&self, read: impl FnOnce(Spelling) -> R) -> R {
        let coder = self.get(known().string_coder);
        match self.get_ref(known().string_value) {
            Some(value) => value.here().read_elements(|bytes| read(Spelling { coder, bytes })),
            None => read(Spelling { coder, bytes: &[] }),
        }
    }

    /// The `digest` of a string's spelling.
    pub fn spelling_digest(&self) -> u64 {
        self.read_spelling(|own| own.digest())
    }

    pub fn is_spelled(&self, spelling: Spelling) -> bool {
        self.read_spelling(|own| own == spelling)
    }

    pub fn is_spelled_as(&self, other: &Local) -> bool {
        other.read_spelling(|other| self.is_spelled(other))
    }

    /// A string's UTF-16 code units.
    pub fn units(&self) -> Vec<u16> {
        let bytes: Vec<u8> = self.get_ref(known().string_value).map(|value| value.to_vec()).unwrap_or_default();
        to_units(self.get(known().string_coder), bytes)
    }

    /// How many there are.
    pub fn unit_count(&self) -> usize {
        self.get_ref(known().string_value).map_or(0, |value| value.len() >> self.get::<u8>(known().string_coder))
    }

    /// Some of them, at a cost that does not grow with the rest. `None` if the string does not have them all.
    pub fn units_in(&self, range: Range<usize>) -> Option<Vec<u16>> {
        if range.end > self.unit_count() {
            return None;
        }
        let Some(value) = self.get_ref(known().string_value) else { return Some(Vec::new()) };
        let coder = self.get::<u8>(known().string_coder);
        Some(to_units(coder, value.here().range_to_vec(range.start << coder..range.end << coder)))
    }

    pub fn text(&self) -> String {
        text::from_utf16(&self.units())
    }
}
