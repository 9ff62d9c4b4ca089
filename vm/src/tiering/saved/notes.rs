//! What the compile had to tell the logs, so that code from the cache can explain itself too.
//!
//! It has its own table of classes, and is read only for a log that wants it: no entry waits for it.

use indexmap::IndexSet;
use lanner_bytecode::Pc;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::code::findings::Findings;
use crate::code::{Notes, Reader, Remark, Writer};
use crate::model::{ClassKey, MethodRef};

/// Each item stands alone, so that one whose class this run lacks can be left out.
#[derive(Serialize, Deserialize)]
struct SavedNotes {
    classes: Vec<ClassKey>,
    /// Those of the remarks, which repeat.
    texts: Vec<String>,
    calls: Vec<ByteBuf>,
    remarks: Vec<ByteBuf>,
    loops: Vec<ByteBuf>,
    remnants: Vec<ByteBuf>,
}

/// The pass and the text are indices into `texts`.
type SavedRemark = (usize, MethodRef, Pc, usize);

pub fn save(notes: &Notes) -> Vec<u8> {
    let (names, mut texts) = (Writer::default(), IndexSet::new());
    let mut index_of = |text: &str| texts.insert_full(text.to_owned()).0;
    let remarks: Vec<SavedRemark> =
        notes.remarks.iter().map(|it| (index_of(it.pass), it.method, it.pc, index_of(&it.text))).collect();
    let saved = SavedNotes {
        calls: write_all(&names, &notes.calls),
        remarks: write_all(&names, &remarks),
        loops: write_all(&names, &notes.findings.loops),
        remnants: write_all(&names, &notes.findings.remnants),
        texts: texts.into_iter().collect(),
        // Each item's classes have keys.
        classes: names.classes.take().iter().filter_map(|class| class.key.get().copied()).collect(),
    };
    postcard::to_stdvec(&saved).expect("it holds only bytes, text and numbers")
}

/// Those that another run could read.
fn write_all(names: &Writer, items: &[impl Serialize]) -> Vec<ByteBuf> {
    let write = |item| {
        let trial = Writer::default();
        trial.write(item, Vec::new())?;
        let is_nameable = trial.classes.take().iter().all(|class| class.key.get().is_some());
        is_nameable.then(|| names.write(item, Vec::new()).map(ByteBuf::from))?
    };
    items.iter().filter_map(write).collect()
}

pub fn recall(bytes: &[u8]) -> Option<Notes> {
    let saved: SavedNotes = postcard::from_bytes(bytes).ok()?;
    let names = Reader::new(saved.classes.iter().copied());
    let remark = |(pass, method, pc, text): SavedRemark| {
        Some(Remark { pass: intern(saved.texts.get(pass)?), method, pc, text: saved.texts.get(text)?.clone() })
    };
    let findings = Findings { loops: read_all(&names, &saved.loops), remnants: read_all(&names, &saved.remnants) };
    // The remnants count on the loops' places.
    (findings.loops.len() == saved.loops.len()).then(|| Notes {
        calls: read_all(&names, &saved.calls),
        remarks: read_all(&names, &saved.remarks).into_iter().filter_map(remark).collect(),
        findings,
        ..Notes::default()
    })
}

fn read_all<T: DeserializeOwned>(names: &Reader, items: &[ByteBuf]) -> Vec<T> {
    items.iter().filter_map(|bytes| Some(names.read(bytes)?.0)).collect()
}

/// There are about ten names of passes.
fn intern(pass: &str) -> &'static str {
    static KNOWN: parking_lot::Mutex<Vec<&'static str>> = parking_lot::Mutex::new(Vec::new());
    let mut known = KNOWN.lock();
    known.iter().copied().find(|&name| name == pass).unwrap_or_else(|| *known.push_mut(pass.to_owned().leak()))
}
