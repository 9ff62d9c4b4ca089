//! The content of one file: one level-4 compile.

use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use lanner_bytecode::Pc;
use lanner_flags::StressFlags;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::tally::{Refusal, UNREADABLE};
use crate::base::{flags, jdk};
use crate::model::{ClassKey, MethodRef, NameHash};
use crate::tiering::broker::broker;

const MAGIC: &[u8] = b"LANNERJC";
const VERSION: u32 = 1;

/// What all the code of a run depends on. It follows the version, so that another build can read this far.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Environment([u64; 4]);

/// Its byte strings are read through `names`, once the classes that they name exist.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// Greater than that of each entry for the method that its run knew.
    pub generation: u32,
    /// For a method of the class library: the nearest caller's class that is not.
    pub sponsor: Option<NameHash>,
    /// A run with the same `identity::opening` need not wait for that class.
    pub opening: Option<u64>,
    /// With their names. The first is the method's own.
    pub classes: Vec<(ClassKey, String)>,
    /// The others are only in profiles.
    pub needed_classes: usize,
    /// One `Premise` after another.
    pub premises: ByteBuf,
    /// One `Source` and its `Answer` after another.
    pub readings: ByteBuf,
    /// The method, its loop, the assumptions, and then the code.
    pub product: ByteBuf,
    /// An `Experience` for each method in the code.
    pub experience: ByteBuf,
    /// See `notes.rs`.
    pub notes: ByteBuf,
}

impl Environment {
    pub fn current() -> Environment {
        let flags = flags();
        let stress = StressFlags { seed: 0, verify_ssa: false, ..flags.stress.clone() };
        let heap = &flags.heap;
        let layout =
            (heap.use_compressed_oops, heap.enable_contended, heap.restrict_contended, heap.contended_padding_width);
        let commands = (&flags.tiering.compile_commands, &flags.directives);
        let shaping_flags = (&flags.optimizer, layout, stress, commands, flags.runtime.finalization);
        let parts: [&dyn Debug; 4] = [&buildid::build_id(), &jdk().version, &broker().target(), &shaping_flags];
        Environment(parts.map(|part| xxh3_64(format!("{part:?}").as_bytes())))
    }

    fn difference(self, other: Environment) -> Option<&'static str> {
        let reasons = [
            "another build of Lanner saved it",
            "it was saved for another JDK",
            "it was saved for other CPU features",
            "it was saved under other compiler flags",
        ];
        (0..reasons.len()).find(|&part| self.0[part] != other.0[part]).map(|part| reasons[part])
    }
}

impl Entry {
    pub fn to_bytes(&self, environment: Environment) -> Vec<u8> {
        postcard::to_extend(&(environment, self), [MAGIC, &VERSION.to_le_bytes()].concat())
            .expect("an entry holds only bytes, text and numbers")
    }

    pub fn from_bytes(bytes: &[u8], current: Environment) -> Result<Entry, Refusal> {
        let (environment, bytes) = read_start(bytes)?;
        match current.difference(environment) {
            Some(reason) => Err(Refusal::plain(reason)),
            None => postcard::from_bytes(bytes).map_err(|_| unreadable()),
        }
    }

    /// Whether a file that starts so is of another format or build, or is none that this build could have written.
    pub fn is_outdated(start: &[u8], current: Environment) -> bool {
        !read_start(start).is_ok_and(|(environment, _)| environment.0[0] == current.0[0])
    }
}

fn unreadable() -> Refusal {
    Refusal { kind: UNREADABLE, reason: "it is damaged: its content is no entry".into() }
}

fn read_start(bytes: &[u8]) -> Result<(Environment, &[u8]), Refusal> {
    let (&version, bytes) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk).ok_or_else(unreadable)?;
    let version = u32::from_le_bytes(version);
    if version != VERSION {
        let reason = format!("its format has version {version}, and not {VERSION}");
        return Err(Refusal { kind: "it has another format", reason });
    }
    postcard::take_from_bytes(bytes).map_err(|_| unreadable())
}

/// What the entries for a method or one of its loops are filed under. It outlasts a change to the class, so that the
/// logs can tell of that. A hidden class has no name that lasts.
pub fn subject(method: MethodRef, osr_entry: Option<Pc>) -> u64 {
    let (class, mut hasher) = (method.holder, Xxh3Default::new());
    match class.is_hidden {
        true => class.key.get().hash(&mut hasher),
        false => (class.name(), class.key.get().map(|key| key.twin)).hash(&mut hasher),
    }
    (method.name(), method.descriptor(), osr_entry).hash(&mut hasher);
    hasher.finish()
}
