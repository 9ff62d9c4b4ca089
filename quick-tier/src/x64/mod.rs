//! An assembler for the baseline x86-64 instructions that the emitter uses.
//!
//! Whether an operand is a register, a frame slot or an address is known only while compiling, and a macro assembler
//! such as dynasm fixes each operand's form in the Rust source.

mod buffer;
mod instructions;
mod operand;

pub use buffer::{Assembler, Label};
pub use instructions::{Alu, Shift, Sse, Unary};
pub use operand::*;
