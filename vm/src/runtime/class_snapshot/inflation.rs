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

thread_local! {
    /// With its output, which the thread is likely to define next.
    static LAST: RefCell<Option<(Transcript, Vec<u8>)>> = const { RefCell::new(None) };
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
    _ = LAST.try_with(|last| last.replace(Some((transcript, output))));
}

/// For a thread that is about to define a class from these bytes.
pub fn take_for(bytes: &[u8]) -> Option<Box<[u8]>> {
    let (transcript, _) = LAST.try_with(RefCell::take).ok()?.filter(|(_, output)| output == bytes)?;
    postcard::to_stdvec(&transcript).ok().map(Into::into)
}

/// This run's, or else an earlier one's.
pub(super) fn transcript_of(class: ClassRef) -> Option<Transcript> {
    match class.inflation.get() {
        Some(bytes) => postcard::from_bytes(bytes).ok(),
        None => super::recipe_for(class)?.inflation,
    }
}
