//! The layout of an object. It starts with a 32-bit status word and the 32-bit address of its class, and its size is a
//! multiple of 8.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use lanner_classfile::Type;

pub const STATUS: i32 = 0;
pub const CLASS: i32 = 4;
pub const HEADER_SIZE: i32 = 8;
pub const ARRAY_LENGTH: i32 = 8;
pub const ARRAY_DATA: i32 = 16;

pub const LOCKED: u32 = 1;
/// Threads are parked on the lock.
pub const CONTENDED: u32 = 2;
// The next bit is `lanner_crew::FORWARDED`.
/// The object has survived a young collection.
pub const AGED: u32 = 8;
/// The identity hash is the status word shifted right by this; 0 until it is first asked for.
pub const HASH_SHIFT: u32 = 4;

/// A narrow reference is an address shifted right by this, in 32 bits.
pub const NARROW_SHIFT: u32 = 3;
/// Narrow references reach no further.
pub const NARROW_LIMIT: usize = 1 << (32 + NARROW_SHIFT);

/// `UseCompressedOops`, where each access can read it in one instruction.
pub(super) static IS_NARROW: AtomicBool = AtomicBool::new(true);

/// Whether fields, static ones too, and elements hold narrow references. It is fixed before the first class is made.
#[inline(always)]
pub fn has_narrow_references() -> bool {
    IS_NARROW.load(Relaxed)
}

/// The type whose size and alignment a field or an element of type `ty` has.
#[inline(always)]
pub fn stored_type(ty: Type) -> Type {
    if ty == Type::Ref && has_narrow_references() { Type::Int } else { ty }
}

/// The bytes of a field or an element.
#[inline(always)]
pub fn stored_size(ty: Type) -> usize {
    stored_type(ty).size()
}
