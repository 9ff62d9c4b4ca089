//! The addresses in level-4 code, by what they stand for.

use serde::{Deserialize, Serialize};

use super::compiled::Slot;
use super::entry::Runtime;
use super::library::FUNCTIONS;
use super::stubs::stubs;
use super::task::Bailout;
use crate::model::{ClassRef, FieldRef, Kernel, MethodRef};
use crate::object::cards;

/// Each lies in the first 2 GB.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Symbol {
    /// An offset in the code itself.
    Own(u32),
    Runtime(Runtime),
    Kernel(Kernel),
    /// See `Symbol::library_function`.
    Library(u8),
    CardTable,
    Class(ClassRef),
    Method(MethodRef),
    Static(FieldRef),
    Object(Slot),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Encoding {
    Absolute64,
    Absolute32,
    /// From the field's own address.
    Relative32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u32,
    pub encoding: Encoding,
    pub symbol: Symbol,
    pub addend: i64,
}

impl Symbol {
    /// One of the functions that `library.rs` lists.
    pub fn library_function(name: &str) -> Option<Symbol> {
        FUNCTIONS.iter().position(|(known, _)| *known == name).map(|index| Symbol::Library(index as u8))
    }

    /// For code that starts at `base`.
    pub fn address(self, base: usize) -> usize {
        match self {
            Symbol::Own(offset) => base + offset as usize,
            Symbol::Runtime(entry) => entry.address(),
            Symbol::Kernel(kernel) => stubs().kernels[kernel.index()],
            Symbol::Library(index) => stubs().library[usize::from(index)],
            Symbol::CardTable => cards::TABLE as usize,
            Symbol::Class(class) => class.address() as usize,
            Symbol::Method(method) => method.address() as usize,
            Symbol::Static(field) => field.offset as usize,
            Symbol::Object(slot) => slot.0 as usize,
        }
    }
}

impl Relocation {
    /// `code` will run at `base`.
    pub fn apply(&self, code: &mut [u8], base: usize) -> Result<(), Bailout> {
        let (offset, target) = (self.offset as usize, self.symbol.address(base) as i64 + self.addend);
        let (value, size) = match self.encoding {
            Encoding::Absolute64 => (target, 8),
            Encoding::Absolute32 => (target, 4),
            Encoding::Relative32 => (target - (base + offset) as i64, 4),
        };
        let field = code.get_mut(offset..offset + size).filter(|_| size == 8 || i32::try_from(value).is_ok());
        field.ok_or_else(|| Bailout("a relocation does not fit".into()))?.copy_from_slice(&value.to_le_bytes()[..size]);
        Ok(())
    }
}
