//! Makes a `java.lang.String`, and keeps the table of interned ones.

use hashbrown::HashTable;
use lanner_classfile::text;
use parking_lot::Mutex;

use super::arrays::MakeArrays;
use super::objects;
use crate::model::known;
use crate::object::{LATIN1, Local, Spelling, UTF16, Weak};
use crate::thread::{Result, Thread};

/// The text is only in the heap, so the entry of a string that has died holds little memory.
struct Interned {
    hash: u64,
    string: Weak,
}

static INTERNED: Mutex<HashTable<Interned>> = Mutex::new(HashTable::new());

fn find_interned(
    thread: &Thread,
    table: &HashTable<Interned>,
    hash: u64,
    is_same: impl Fn(&Local) -> bool,
) -> Option<Local> {
    let live = |entry: &Interned| entry.string.get(thread);
    table.find(hash, |entry| entry.hash == hash && live(entry).is_some_and(|string| is_same(&string))).and_then(live)
}

fn with_spelling_of_units<R>(units: &[u16], work: impl FnOnce(Spelling) -> R) -> R {
    let (coder, bytes) = match units.iter().map(|&unit| u8::try_from(unit).ok()).collect::<Option<Vec<u8>>>() {
        Some(bytes) => (LATIN1, bytes),
        None => (UTF16, units.iter().flat_map(|unit| unit.to_ne_bytes()).collect()),
    };
    work(Spelling { coder, bytes: &bytes })
}

fn with_spelling<R>(text: &str, work: impl FnOnce(Spelling) -> R) -> R {
    match text.is_ascii() {
        true => work(Spelling { coder: LATIN1, bytes: text.as_bytes() }),
        false => with_spelling_of_units(&text::to_utf16(text), work),
    }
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
        with_spelling_of_units(units, |spelling| new_string_spelled(self, spelling))
    }

    fn new_string(&self, text: &str) -> Result<Local> {
        with_spelling(text, |spelling| new_string_spelled(self, spelling))
    }

    fn intern(&self, string: Local) -> Local {
        let (hash, mut table) = (string.spelling_digest(), INTERNED.lock());
        if let Some(known) = find_interned(self, &table, hash, |known| known.is_spelled_as(&string)) {
            return known;
        }
        // Dead entries go when the table would otherwise grow.
        if table.len() == table.capacity() {
            table.retain(|entry| !entry.string.is_cleared());
            let alive = table.len();
            table.reserve(alive, |entry| entry.hash);
        }
        table.insert_unique(hash, Interned { hash, string: Weak::new(&string) }, |entry| entry.hash);
        string
    }

    fn intern_text(&self, text: &str) -> Result<Local> {
        with_spelling(text, |spelling| {
            let known = find_interned(self, &INTERNED.lock(), spelling.digest(), |known| known.is_spelled(spelling));
            known.map_or_else(|| Ok(self.intern(new_string_spelled(self, spelling)?)), Ok)
        })
    }
}

fn new_string_spelled(thread: &Thread, Spelling { coder, bytes }: Spelling) -> Result<Local> {
    let (value, string) = (thread.new_primitive_array(bytes)?, objects::new_object(thread, known().string)?);
    string.set_ref(known().string_value, &value);
    string.set(known().string_coder, coder);
    Ok(string)
}
