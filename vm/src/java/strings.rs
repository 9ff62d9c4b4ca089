//! `java.lang.String`, and the table of interned ones.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use lanner_classfile::text;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::known::known;
use crate::Result;
use crate::heap::{self, Local, Weak};
use crate::thread::Thread;

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

/// The text is only in the heap, so the entry of a string that has died holds little memory.
struct Interned {
    hash: u64,
    string: Weak,
}

static INTERNED: Mutex<HashTable<Interned>> = Mutex::new(HashTable::new());

fn find_interned(table: &HashTable<Interned>, units: &[u16]) -> Option<Local> {
    let hash = FxBuildHasher.hash_one(units);
    let candidates = table.iter_hash(hash).filter(|entry| entry.hash == hash);
    candidates.filter_map(|entry| entry.string.get()).find(|string| string.units() == units)
}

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

impl Thread {
    pub(crate) fn new_string_of_units(&self, units: &[u16]) -> Result<Local> {
        let (coder, bytes) =
            match units.iter().map(|&unit| u8::try_from(unit)).collect::<std::result::Result<Vec<u8>, _>>() {
                Ok(bytes) => (LATIN1, bytes),
                Err(_) => (UTF16, units.iter().flat_map(|unit| unit.to_ne_bytes()).collect()),
            };
        self.new_string_of_bytes(coder, &bytes)
    }

    fn new_string_of_bytes(&self, coder: u8, bytes: &[u8]) -> Result<Local> {
        let (value, string) = (self.new_primitive_array(bytes)?, heap::new_object(self, known().string)?);
        string.set_ref(known().string_value, &value);
        string.set(known().string_coder, coder);
        Ok(string)
    }

    pub(crate) fn new_string(&self, text: &str) -> Result<Local> {
        match text.is_ascii() {
            true => self.new_string_of_bytes(LATIN1, text.as_bytes()),
            false => self.new_string_of_units(&text::to_utf16(text)),
        }
    }

    pub(crate) fn intern(&self, string: Local) -> Local {
        let (units, mut table) = (string.units(), INTERNED.lock());
        if let Some(known) = find_interned(&table, &units) {
            return known;
        }
        // Dead entries go when the table would otherwise grow.
        if table.len() == table.capacity() {
            table.retain(|entry| !entry.string.is_cleared());
            let alive = table.len();
            table.reserve(alive, |entry| entry.hash);
        }
        let hash = FxBuildHasher.hash_one(&units[..]);
        table.insert_unique(hash, Interned { hash, string: Weak::new(&string) }, |entry| entry.hash);
        string
    }

    pub(crate) fn intern_text(&self, text: &str) -> Result<Local> {
        let units = text::to_utf16(text);
        let known = find_interned(&INTERNED.lock(), &units);
        known.map_or_else(|| Ok(self.intern(self.new_string_of_units(&units)?)), Ok)
    }
}
