//! The places at which a running frame can leave the quick tier's code: one before each call that it has inlined.
//!
//! An exit is a one-byte `nop`. If an inlined method is redefined, it becomes an instruction that faults, and the frame
//! that reaches it goes on in the interpreter. The locals are in the frame, so only the operands need a record.

use serde::{Deserialize, Serialize};

use super::compiled::Location;

/// `hlt`, which a process may not run.
pub const OPEN_EXIT: u8 = 0xF4;

/// They are seldom read, so they are packed.
#[derive(Default, Serialize, Deserialize)]
pub struct Exits(Vec<u8>);

#[derive(Serialize, Deserialize)]
pub struct Exit {
    /// A site has the next offset, as if the exit were a call.
    pub offset: u32,
    /// Each value by its position on the operand stack.
    pub operands: Vec<(u16, Location)>,
}

impl Exits {
    pub fn add(&mut self, exit: &Exit) {
        self.0 = postcard::to_extend(exit, std::mem::take(&mut self.0)).expect("an exit has only numbers");
    }

    pub fn iter(&self) -> impl Iterator<Item = Exit> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let exit;
            (exit, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(exit)
        })
    }

    pub fn size(&self) -> usize {
        self.0.capacity()
    }
}
