//! Reads the current thread's stack from a signal handler, wherever the thread was interrupted.
//!
//! It takes no lock and allocates nothing. The frame stack is always whole, since a frame is written before it is linked.
//! The native stack is not, so each link there is checked against the stack's bounds before it is followed, and a return
//! address is only written down. In the few instructions where no rule below holds, the sample lacks a frame.

use std::ffi::c_int;
use std::ops::Range;

use lanner_bytecode::Pc;
use libc::{REG_RBP, REG_RIP, REG_RSP, siginfo_t, ucontext_t};

use super::frame::Role;
use crate::base::{CODE, stack_pointer, timers};
use crate::code::{code_cache, stubs};
use crate::model::{Kernel, MethodRef};
use crate::thread::samples;
use crate::thread::state::{STACK_RESERVE, Thread};

const CALL_OPCODE: u8 = 0xE8;
const CALL_LENGTH: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RawFrame {
    Interpreted(MethodRef, Pc),
    Native(MethodRef),
    /// An address within the instruction that is running, which for a caller is its call.
    Compiled(u32),
    Kernel(Kernel),
}

/// Where the thread stands.
pub struct Context<'a> {
    /// 0 if the VM's own code asks.
    pub pc: usize,
    rsp: usize,
    rbp: usize,
    /// All the integer registers, or none.
    registers: &'a [i64],
}

impl Context<'_> {
    #[inline(always)]
    pub fn here() -> Self {
        Context { pc: 0, rsp: stack_pointer(), rbp: 0, registers: &[] }
    }
}

/// # Safety
/// Only the kernel calls it.
pub unsafe extern "C" fn on_timer(_: c_int, signal: &mut siginfo_t, context: &mut ucontext_t) {
    let Some(millis) = timers::millis_of(signal) else { return };
    let all = &context.uc_mcontext.gregs;
    let [pc, rsp, rbp] = [REG_RIP, REG_RSP, REG_RBP].map(|register| all[register as usize] as usize);
    // SAFETY: taking a sample reaches no safepoint, and touches no object.
    samples::take_time_sample(
        millis,
        unsafe { Thread::current() },
        &Context { pc, rsp, rbp, registers: &all[..REG_RSP as usize] },
    );
}

/// Gives each frame of the current thread to `keep`, innermost first, until that says no.
pub fn walk(thread: &Thread, context: &Context, mut keep: impl FnMut(RawFrame) -> bool) -> Option<()> {
    let mut keep = |frame| keep(frame).then_some(());
    let (stack, mut exit) = (NativeStack::of(thread, context), thread.exit_frame.get());
    thread.leaf.kernel.get().map_or(Some(()), |kernel| keep(RawFrame::Kernel(kernel)))?;
    let mut frames = std::iter::successors(thread.frames.top(), |frame| frame.caller).enumerate();
    frames.try_for_each(|(index, frame)| match frame.role {
        Role::Interpreted(body) => {
            // The top frame's position is saved only for a call. Until then some register points at its op.
            let running = || context.registers.iter().find_map(|&bits| body.pc_of_op_at(bits as usize));
            keep(RawFrame::Interpreted(body.method, (index == 0).then(running).flatten().unwrap_or(frame.pc.get())))
        }
        Role::Native(method) => keep(RawFrame::Native(method)),
        Role::Compiled { earlier_exit } => {
            let through_stub = stack.link_at(exit).filter(|_| exit != earlier_exit);
            let mut link = match index {
                0 => stack.innermost_link(thread, context, earlier_exit, &mut keep)?.or(through_stub),
                _ => through_stub,
            };
            exit = earlier_exit;
            while let Some(Link { return_address, rbp, above }) = link {
                // The true address of a doomed frame is in a table that may be changing.
                if is_in_method(return_address) {
                    keep(RawFrame::Compiled(return_address as u32 - 1))?;
                } else if return_address != stubs().deoptimize_on_return {
                    break;
                }
                link = stack.link_at(rbp).filter(|_| rbp > above);
            }
            Some(())
        }
    })
}

fn is_in_method(address: usize) -> bool {
    CODE.contains(&address) && !stubs().extent.contains(&address)
}

/// The way back to a caller.
#[derive(Clone, Copy)]
struct Link {
    return_address: usize,
    /// The caller's.
    rbp: usize,
    /// The caller's frame lies above this address.
    above: usize,
}

/// The part that is in use.
struct NativeStack(Range<usize>);

impl NativeStack {
    fn of(thread: &Thread, context: &Context) -> NativeStack {
        let (limit, end) = (thread.true_stack_limit, thread.true_stack_limit + thread.stack_size);
        // The handler of another signal runs on a stack of its own.
        let is_on_it = (limit.saturating_sub(STACK_RESERVE)..end).contains(&context.rsp);
        NativeStack(if is_on_it { context.rsp } else { limit }..end)
    }

    fn word(&self, address: usize) -> Option<usize> {
        let is_within = self.0.contains(&address) && address.is_multiple_of(8);
        // SAFETY: that is a mapped part of this thread's own stack.
        is_within.then(|| unsafe { (address as *const usize).read_volatile() })
    }

    /// From the frame with this rbp.
    fn link_at(&self, rbp: usize) -> Option<Link> {
        Some(Link { rbp: self.word(rbp)?, return_address: self.word(rbp + 8)?, above: rbp })
    }

    /// From a callee that has no frame, if a compiled method's return address is in `slot`.
    fn link_without_frame(&self, slot: usize, rbp: usize) -> Option<Link> {
        let return_address = self.word(slot).filter(|&address| is_in_method(address))?;
        Some(Link { return_address, rbp, above: slot })
    }

    /// Keeps the innermost frame of the run of compiled ones that is on top, and gives the link to its caller. There is none
    /// if the run has called the VM through a stub with a frame.
    fn innermost_link(
        &self,
        thread: &Thread,
        &Context { pc, rsp, rbp, .. }: &Context,
        earlier_exit: usize,
        keep: &mut impl FnMut(RawFrame) -> Option<()>,
    ) -> Option<Option<Link>> {
        if let Some(code) = code_cache().find(pc) {
            keep(RawFrame::Compiled(pc as u32))?;
            return Some(match code.code.positions.frameless_depth((pc - code.space.start()) as u32) {
                Some(depth) => {
                    let slot = rsp + depth as usize;
                    // The VM's `enter` stub may be the caller, which ends the run.
                    self.word(slot).map(|return_address| Link { return_address, rbp, above: slot })
                }
                None => self.link_at(rbp),
            });
        }
        if CODE.contains(&pc) {
            // A stub, whose frame is open, or is just being opened or closed.
            let is_open = rbp == rsp || (rbp == thread.exit_frame.get() && rbp != earlier_exit);
            let unopened = || [rsp, rsp + 8].into_iter().find_map(|slot| self.link_without_frame(slot, rbp));
            return Some(if is_open { self.link_at(rbp) } else { unopened() });
        }
        let slot = thread.leaf.rsp.get();
        let link =
            self.link_without_frame(slot, thread.leaf.rbp.get()).filter(|_| earlier_exit == 0 || slot < earlier_exit);
        // Nothing clears the record when a leaf returns, so it counts only while the slot still holds such a call.
        let Some(callee) = link.and_then(|link| direct_callee(link.return_address)) else { return Some(None) };
        if let Some(kernel) = stubs().kernel_at(callee) {
            keep(RawFrame::Kernel(kernel))?;
        }
        Some(link)
    }
}

/// The target of the call that returns to this address, if that is a stub.
fn direct_callee(return_address: usize) -> Option<usize> {
    let start = return_address - CALL_LENGTH;
    code_cache().find(start).filter(|code| code.space.start() + code.size >= return_address)?;
    // SAFETY: those bytes are part of installed code. A thread that is in a leaf holds up the safepoint that would free it.
    let [opcode, distance @ ..] = unsafe { (start as *const [u8; CALL_LENGTH]).read() };
    let callee = return_address.wrapping_add_signed(i32::from_le_bytes(distance) as isize);
    (opcode == CALL_OPCODE && stubs().extent.contains(&callee)).then_some(callee)
}
