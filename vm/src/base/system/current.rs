//! Two words that each OS thread has to itself, and that are found anew at each use.
//!
//! A Rust frame of a virtual thread may start on one OS thread and go on on another. The compiler takes the address of
//! a `thread_local!` for a constant, so it could keep the first one's.

use std::arch::{asm, global_asm};

global_asm!(
    ".pushsection .tbss.lanner_own_words, \"awT\", @nobits",
    ".globl lanner_own_words",
    ".hidden lanner_own_words",
    ".type lanner_own_words, @object",
    ".p2align 3",
    "lanner_own_words: .zero 16",
    ".popsection",
);

/// One of the words, by its offset. It starts as 0.
pub struct OwnWord<const OFFSET: usize>;

pub const CURRENT_THREAD: OwnWord<0> = OwnWord;
pub const CURRENT_MUTATOR: OwnWord<8> = OwnWord;

impl<const OFFSET: usize> OwnWord<OFFSET> {
    #[inline(always)]
    pub fn get(&self) -> usize {
        let value;
        // SAFETY: the word is this thread's. As a read of memory, it is not moved across a call.
        unsafe {
            asm!("mov {}, fs:[lanner_own_words@tpoff + {}]", out(reg) value, const OFFSET, options(nostack, preserves_flags, pure, readonly));
        }
        value
    }

    #[inline(always)]
    pub fn set(&self, value: usize) {
        // SAFETY: the word is this thread's.
        unsafe {
            asm!("mov fs:[lanner_own_words@tpoff + {}], {}", const OFFSET, in(reg) value, options(nostack, preserves_flags));
        }
    }
}
