//! The layout of an object. It starts with a 32-bit status word and the 32-bit address of its class, and its size is a
//! multiple of 8.

pub const STATUS: i32 = 0;
pub const CLASS: i32 = 4;
pub const HEADER_SIZE: i32 = 8;
pub const ARRAY_LENGTH: i32 = 8;
pub const ARRAY_DATA: i32 = 16;

pub const LOCKED: u32 = 1;
/// Threads are parked on the lock.
pub const CONTENDED: u32 = 2;
/// During a collection: the header is the object's new address.
pub const FORWARDED: u32 = 4;
/// The object has survived a young collection.
pub const AGED: u32 = 8;
/// The identity hash is the status word shifted right by this; 0 until it is first asked for.
pub const HASH_SHIFT: u32 = 4;
