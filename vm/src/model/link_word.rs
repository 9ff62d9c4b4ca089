//! What an instruction's symbolic reference has resolved to, in one word that every tier reads.

use lanner_bytecode::{Instruction, InvokeKind, Pc};

use super::body::Body;
use super::class::ClassRef;
use super::field::FieldRef;
use super::method::MethodRef;
use crate::base::Meta;

/// 0 before the instruction is linked; negative while its class is not yet initialized; positive when it is ready.
///
/// | Instruction | Low 32 bits | High 31 bits |
/// |---|---|---|
/// | field access | the offset, or a static field's address | the field, plus 1 if it is volatile |
/// | `Constant` | the address of the 8 bytes that hold it | |
/// | `New`, `CheckCast`, `InstanceOf` | the class | |
/// | `NewRefArray`, `NewMultiArray` | the array class | |
/// | `Static` calls | the method to run | |
/// | `Special` calls | the method to run | the calling class if it is an interface and this is no constructor, or 0 |
/// | `Virtual` and `Interface` calls | the resolved method | see `Link::Call::interface`, or 0 |
/// | `Dynamic` and `Handle` calls | the adapter | the address of the appendix's slot, or 0 |
///
/// `Basic` and `LinkTo` calls are never linked.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct LinkWord(pub(crate) u64);

impl LinkWord {
    pub const VOLATILE_BIT: u32 = 32;
    const NEEDS_INITIALIZATION: u64 = 1 << 63;

    pub(crate) fn new(low: u32, high: u32) -> Self {
        LinkWord(u64::from(low) | u64::from(high) << 32)
    }

    pub(crate) fn of_field(field: FieldRef) -> Self {
        Self::new(field.offset, field.address() | u32::from(field.access.is_volatile()))
    }

    pub(crate) fn awaiting_initialization(self) -> Self {
        LinkWord(self.0 | Self::NEEDS_INITIALIZATION)
    }

    pub(crate) fn initialized(self) -> Self {
        LinkWord(self.0 & !Self::NEEDS_INITIALIZATION)
    }

    #[inline(always)]
    pub(crate) fn is_ready(self) -> bool {
        self.0 as i64 > 0
    }

    #[inline(always)]
    pub(crate) fn is_volatile(self) -> bool {
        self.0 >> Self::VOLATILE_BIT & 1 != 0
    }

    #[inline(always)]
    pub(crate) fn low(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub(crate) fn high(self) -> u32 {
        (self.initialized().0 >> 32) as u32
    }
}

/// A `LinkWord`, decoded.
#[derive(Clone, Copy, Debug)]
pub enum Link {
    Field(FieldRef),
    Constant {
        address: u32,
    },
    Class(ClassRef),
    Call {
        method: MethodRef,
        /// An interface that the receiver must implement, beyond the method's holder.
        interface: Option<ClassRef>,
        /// The slot of a reference to pass after the instruction's own arguments.
        appendix: Option<u32>,
    },
}

impl Link {
    /// The class that must be initialized before `instruction` runs.
    pub fn needed_class(self, instruction: Instruction) -> Option<ClassRef> {
        Some(match (self, instruction) {
            (Link::Field(field), Instruction::GetStatic(..) | Instruction::PutStatic(..)) => field.holder,
            (Link::Class(class), Instruction::New(_)) => class,
            (Link::Call { method, .. }, Instruction::Invoke(invoke)) if invoke.kind == InvokeKind::Static => {
                method.holder
            }
            _ => return None,
        })
    }

    pub fn uninitialized_class(self, instruction: Instruction) -> Option<ClassRef> {
        self.needed_class(instruction).filter(|class| !class.is_initialized())
    }
}

impl Body {
    /// `None` until the instruction has been linked, which happens when it first runs in any tier.
    pub fn link(&self, pc: Pc) -> Option<Link> {
        use Instruction::*;
        let word = Some(self.link_word(pc)).filter(|word| word.0 != 0)?;
        // SAFETY: the word was written for this instruction, as the table on `LinkWord` says.
        unsafe {
            Some(match self.code.at(pc) {
                GetStatic(..) | PutStatic(..) | GetField(..) | PutField(..) => {
                    Link::Field(Meta::from_address(word.high() & !1)?)
                }
                Constant(..) => Link::Constant { address: word.low() },
                Invoke(invoke) => {
                    let has_appendix = matches!(invoke.kind, InvokeKind::Dynamic | InvokeKind::Handle);
                    Link::Call {
                        method: Meta::from_address(word.low())?,
                        interface: Meta::from_address(word.high()).filter(|_| !has_appendix),
                        appendix: Some(word.high()).filter(|&slot| has_appendix && slot != 0),
                    }
                }
                _ => Link::Class(Meta::from_address(word.low())?),
            })
        }
    }
}
