//! `java.lang.String`, and the table of interned ones.

use lanner_classfile::text;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::known::known;
use crate::Result;
use crate::heap::{self, Local, Weak};
use crate::thread::Thread;

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

static INTERNED: Mutex<Option<FxHashMap<Box<[u16]>, Weak>>> = Mutex::new(None);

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
        let mut table = INTERNED.lock();
        let table = table.get_or_insert_default();
        // Dead entries go when the table would otherwise grow.
        if table.len() == table.capacity() {
            table.retain(|_, string| string.raw().is_some());
            table.reserve(table.len());
        }
        let entry = table.entry(string.units().into()).or_insert_with(|| Weak::new(None));
        entry.get().unwrap_or_else(|| {
            entry.set(Some(&string));
            string
        })
    }

    pub(crate) fn intern_text(&self, text: &str) -> Result<Local> {
        let units = text::to_utf16(text);
        let known = INTERNED.lock().as_ref().and_then(|table| table.get(&units[..])?.get());
        known.map_or_else(|| Ok(self.intern(self.new_string_of_units(&units)?)), Ok)
    }
}
