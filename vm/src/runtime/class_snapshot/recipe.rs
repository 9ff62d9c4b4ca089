//! What a unit was made from. It tells whether the unit can be used, and lets a later snapshot make it again.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::inflation::Transcript;
use crate::model::stored::Unit;
use crate::model::{ClassRef, LoaderRef};
use crate::runtime::classes::verify::FormatCheck;

/// All that `derive_class` learns from an `Origin`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Setting<'a> {
    pub format_check: FormatCheck,
    pub gives_hints: bool,
    pub hidden_name: Option<&'a str>,
    /// A bit for each superclass, the nearest first. It decides what overrides a package-private method.
    pub shares_loader: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Recipe<'a> {
    #[serde(borrow)]
    pub setting: Setting<'a>,
    /// For a class that the boot loader has found in the JDK's image.
    pub module: Option<&'a str>,
    /// Indexes of units: the superclass, if there is one, and then the interfaces.
    pub parents: Vec<u32>,
    /// A bit for each method that has run.
    #[serde(with = "serde_bytes")]
    pub bodies: &'a [u8],
    #[serde(with = "serde_bytes")]
    pub proof: Option<&'a [u8]>,
    pub inflation: Option<Transcript>,
    /// How many snapshots in a row were made by runs that did not use it.
    pub idleness: u8,
}

impl<'a> Setting<'a> {
    /// `None` for a class with too many superclasses.
    pub fn new(
        loader: LoaderRef,
        superclass: Option<ClassRef>,
        hidden_name: Option<&'a str>,
        gives_hints: bool,
    ) -> Option<Setting<'a>> {
        let mut shares_loader = 0;
        for (distance, ancestor) in (0..).zip(superclass.into_iter().flat_map(|class| class.ancestry())) {
            shares_loader |= u64::from(ancestor.loader == loader).checked_shl(distance)?;
        }
        Some(Setting { format_check: FormatCheck::of(loader), gives_hints, hidden_name, shares_loader })
    }
}

impl Recipe<'_> {
    pub fn of(unit: Unit) -> Option<Recipe<'static>> {
        postcard::from_bytes(unit.recipe()).ok()
    }

    pub fn has_body(&self, position: usize) -> bool {
        self.bodies.get(position / 8).is_some_and(|bits| bits >> (position % 8) & 1 != 0)
    }
}

/// A class from the JDK's image is filed by its name. Any other is filed by its bytes, and by the digest of its transcript.
pub fn key_of(bytes: &[u8]) -> u32 {
    xxh3_64(bytes) as u32
}
