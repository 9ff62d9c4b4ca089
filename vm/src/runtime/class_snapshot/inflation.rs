//! How a class's bytes came out of its jar. To inflate them again takes longer than all else that loading it does.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::recipe::{Recipe, key_of};
use super::report::{Outcome, count};
use super::shelf;
use crate::model::ClassRef;

/// Of all the compressed bytes. Nobody can make other bytes that have the same.
pub type InputDigest = [u8; 16];

/// The calls that have inflated one stream from its start to its end.
#[derive(Clone, Serialize, Deserialize)]
pub struct Transcript {
    pub input: InputDigest,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Step {
    /// For the output.
    pub room: u32,
    /// As `Inflater`'s native methods give it.
    pub result: i64,
}

/// A loader may have to load other classes between reading a file and defining it.
const MOST_RECENT: usize = 4;

thread_local! {
    /// Each with its output, which the thread is likely to define soon.
    static RECENT: RefCell<Vec<(Transcript, Vec<u8>)>> = const { RefCell::new(Vec::new()) };
}

pub fn digest_of(input: &[u8]) -> InputDigest {
    *Sha256::digest(input).first_chunk().expect("it has 32 bytes")
}

/// One of an earlier run, with its output.
pub fn find(input: InputDigest) -> Option<(Transcript, &'static [u8])> {
    let of_unit = |unit| Some((Recipe::of(unit)?.inflation.filter(|it| it.input == input)?, unit.bytes()));
    shelf()?.units_with(key_of(&input)).find_map(of_unit)
}

/// One from `find` has been followed to its end.
pub fn note_replayed() {
    count(Outcome::NotInflated);
}

pub fn note(transcript: Transcript, output: Vec<u8>) {
    _ = RECENT.try_with(|recent| {
        let mut recent = recent.borrow_mut();
        recent.truncate(MOST_RECENT - 1);
        recent.insert(0, (transcript, output));
    });
}

/// For a thread that is about to define a class from these bytes.
pub fn take_for(bytes: &[u8]) -> Option<Box<[u8]>> {
    let take = |recent: &RefCell<Vec<(_, Vec<u8>)>>| recent.borrow_mut().extract_if(.., |it| it.1 == bytes).next();
    let (transcript, _) = RECENT.try_with(take).ok()??;
    postcard::to_stdvec(&transcript).ok().map(Into::into)
}

/// This run's, or else an earlier one's.
pub(super) fn transcript_of(class: ClassRef) -> Option<Transcript> {
    match class.inflation.get() {
        Some(bytes) => postcard::from_bytes(bytes).ok(),
        None => super::recipe_for(class)?.inflation,
    }
}
