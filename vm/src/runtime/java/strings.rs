//! Makes a `java.lang.String`, and keeps the table of interned ones.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use lanner_classfile::text;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::arrays::MakeArrays;
use super::objects;
use crate::model::known;
use crate::object::{LATIN1, Local, UTF16, Weak};
use crate::thread::{Result, Thread};

/// The text is only in the heap, so the entry of a string that has died holds little memory.
struct Interned {
    hash: u64,
    string: Weak,
}

static INTERNED: Mutex<HashTable<Interned>> = Mutex::new(HashTable::new());

fn find_interned(thread: &Thread, table: &HashTable<Interned>, units: &[u16]) -> Option<Local> {
    let hash = FxBuildHasher.hash_one(units);
    let candidates = table.iter_hash(hash).filter(|entry| entry.hash == hash);
    candidates.filter_map(|entry| entry.string.get(thread)).find(|string| string.units() == units)
}

/// Makes and interns strings.
pub trait MakeStrings {
    fn new_string_of_units(&self, units: &[u16]) -> Result<Local>;

    fn new_string(&self, text: &str) -> Result<Local>;

    fn intern(&self, string: Local) -> Local;

    fn intern_text(&self, text: &str) -> Result<Local>;
}

impl MakeStrings for Thread {
    fn new_string_of_units(&self, units: &[u16]) -> Result<Local> {
        let (coder, bytes) =
            match units.iter().map(|&unit| u8::try_from(unit)).collect::<std::result::Result<Vec<u8>, _>>() {
                Ok(bytes) => (LATIN1, bytes),
                Err(_) => (UTF16, units.iter().flat_map(|unit| unit.to_ne_bytes()).collect()),
            };
        new_string_of_bytes(self, coder, &bytes)
    }

    fn new_string(&self, text: &str) -> Result<Local> {
        match text.is_ascii() {
            true => new_string_of_bytes(self, LATIN1, text.as_bytes()),
            false => self.new_string_of_units(&text::to_utf16(text)),
        }
    }

    fn intern(&self, string: Local) -> Local {
        let (units, mut table) = (string.units(), INTERNED.lock());
        if let Some(known) = find_interned(self, &table, &units) {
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

    fn intern_text(&self, text: &str) -> Result<Local> {
        let units = text::to_utf16(text);
        let known = find_interned(self, &INTERNED.lock(), &units);
        known.map_or_else(|| Ok(self.intern(self.new_string_of_units(&units)?)), Ok)
    }
}

fn new_string_of_bytes(thread: &Thread, coder: u8, bytes: &[u8]) -> Result<Local> {
    let (value, string) = (thread.new_primitive_array(bytes)?, objects::new_object(thread, known().string)?);
    string.set_ref(known().string_value, &value);
    string.set(known().string_coder, coder);
    Ok(string)
}
