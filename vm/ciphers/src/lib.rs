//! The work of the cipher kernels, on slices. The crates choose the CPU's instructions, or else code without tables, so
//! the time never depends on a key.
//!
//! This is a crate of its own so that it can be compiled as one unit. In several, the generic code of those crates is
//! not inlined, and runs at a fifth of its speed.

#![forbid(unsafe_code)]

mod aes;
pub mod ghash;
mod modes;
pub mod poly1305;
mod stream;
pub mod wide_chacha20;

use ::aes::cipher::Array;
use ::aes::cipher::inout::InOutBuf;

pub use self::aes::Aes;
pub use self::stream::{Pad, chacha20};

pub type Block = [u8; 16];
/// A source and a target of the same length, which may be one slice.
pub type Data<'a> = InOutBuf<'a, 'a, u8>;
type Blocks<'a, Size> = InOutBuf<'a, 'a, Array<u8, Size>>;
