//! A method's `Program` is made when the interpreter wants it, and dropped again if the method has gone cold. Most of
//! what a service runs, it runs once, as it starts.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::body::{Body, BodyRef};
use super::program::Program;
use crate::base::Meta;

/// Cold programs are looked for once so many bytes of new ones have been made. That bounds the cost of making them again.
const GROWTH: usize = 2 << 20;
/// A method that has been called no more often since the last look is cold.
const FEW_CALLS: u32 = 2;

static WITH_PROGRAMS: Mutex<Vec<BodyRef>> = Mutex::new(Vec::new());
/// Freeing them would lengthen the pause.
static DROPPED: Mutex<Vec<Program>> = Mutex::new(Vec::new());
static MADE: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct ProgramCell {
    program: UnsafeCell<OnceCell<Program>>,
    /// The low bits of the method's count at the last look.
    calls_seen: AtomicU32,
}

// SAFETY: only `drop_cold_programs` borrows the cell uniquely.
unsafe impl Sync for ProgramCell {}

impl ProgramCell {
    /// Such a program is never dropped for being cold.
    pub(super) fn holding(program: Program) -> ProgramCell {
        ProgramCell { program: UnsafeCell::new(program.into()), ..ProgramCell::default() }
    }

    pub(super) fn take(&mut self) -> Option<Program> {
        self.program.get_mut().take()
    }

    #[inline(always)]
    fn cell(&self) -> &OnceCell<Program> {
        // SAFETY: the promise of the caller of `drop_cold_programs`.
        unsafe { &*self.program.get() }
    }

    pub(super) fn existing(&self) -> Option<&Program> {
        self.cell().get()
    }

    /// In bytes. Only a running Java thread may ask.
    pub fn size(&self) -> usize {
        self.cell().get().map_or(0, Program::size)
    }
}

impl Body {
    /// For the interpreter. It stays for as long as the method has a frame.
    #[inline(always)]
    pub(crate) fn program(&self) -> &Program {
        self.program.cell().get().unwrap_or_else(|| self.translate())
    }

    #[cold]
    fn translate(&self) -> &Program {
        self.program.cell().get_or_init(|| {
            let program = Program::new(&self.method, &self.code, self.link_address(0));
            WITH_PROGRAMS.lock().push(Meta::of(self));
            MADE.fetch_add(program.size(), Relaxed);
            program
        })
    }
}

pub fn may_have_cold_programs() -> bool {
    MADE.load(Relaxed) >= GROWTH
}

/// # Safety
/// The world is stopped, and `has_frame` is true of each method that has one.
pub unsafe fn drop_cold_programs(has_frame: impl Fn(BodyRef) -> bool) {
    MADE.store(0, Relaxed);
    let mut dropped = DROPPED.lock();
    WITH_PROGRAMS.lock().retain(|&body| {
        let calls = body.method.counters.read().calls as u32;
        let is_cold = calls.wrapping_sub(body.program.calls_seen.swap(calls, Relaxed)) <= FEW_CALLS && !has_frame(body);
        if is_cold {
            // SAFETY: the caller's promise. Only the interpreter borrows a program, for one of its frames.
            dropped.extend(unsafe { &mut *body.program.program.get() }.take());
        }
        !is_cold
    });
}

pub fn has_dropped() -> bool {
    !DROPPED.lock().is_empty()
}

/// For any thread, after the pause.
pub fn free_dropped() {
    let all = std::mem::take(&mut *DROPPED.lock());
    drop(all);
}

/// Before their arenas are freed.
pub fn forget_dead() {
    WITH_PROGRAMS.lock().retain(|body| body.is_live());
}
