//! Turns one compiled frame back into interpreter frames, one for each inlined method.
//!
//! Invariant: no safepoint comes between reading the frame and pushing the new ones, so the images need no roots.
//! What becomes of the code is for `tiering` and the policy to say.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use lanner_bytecode::Pc;
use lanner_policy::Reason;

use super::interpreter;
use crate::code::{Continuation, Form, Location, OnException, Removed, Roots, Scope, StackSlot, Trap};
use crate::heap;
use crate::model::Body;
use crate::object::{Local, NoCollection, Place, RawRef, RawValue};
use crate::thread::{CompiledFrame, FrameImage, Resumption, Thread, monitor, take_forced_failure};
use crate::tiering::{levels, methods, studies};

/// In place of a trap's index: the code was invalidated while the frame was making a call, or it is at an exit.
pub(super) const NO_TRAP: u32 = u32::MAX;

#[repr(C)]
pub(super) struct SavedRegisters {
    /// By DWARF number.
    integers: [u64; 16],
    vectors: [u64; 32],
}

impl SavedRegisters {
    fn get(&self, dwarf_number: u16) -> u64 {
        match usize::from(dwarf_number) {
            number @ 0..16 => self.integers[number],
            number @ 16..67 => self.vectors[number - 17],
            number => self.vectors[number - 67 + 16],
        }
    }
}

/// The values of one frame.
struct Reader<'a> {
    frame: &'a CompiledFrame,
    registers: Option<&'a SavedRegisters>,
    token: &'a NoCollection,
    objects: Vec<RawRef<'a>>,
}

impl Reader<'_> {
    fn read(&self, location: Location) -> u64 {
        match location {
            Location::Virtual(index) => self.objects[index as usize].bits(),
            Location::Register(number) => self.registers.expect("only a guard leaves values in registers").get(number),
            _ => self.frame.read(self.token, location).expect("the frame has every other location"),
        }
    }

    /// Allocates all the objects before it fills any, because they may point to each other.
    fn put_back(&mut self, thread: &Thread, removed: &Removed) {
        let mut blank = Vec::new();
        for object in &removed.objects {
            let boxed = || object.contents.first().map_or(0, |content| self.read(content.2));
            let cached = if let Form::Box(cache) = object.form { cache.find(self.token, boxed()) } else { None };
            let made = cached.unwrap_or_else(|| heap::rebuild(thread, self.token, object.form));
            blank.extend(cached.is_none().then_some((made, &object.contents)));
            self.objects.push(made);
        }
        for (object, contents) in blank {
            for &(offset, ty, location) in contents {
                // SAFETY: an object of this form has such a place.
                unsafe {
                    Place::at(object.address() + offset as usize, ty)
                        .write(RawValue::from_bits(ty, self.read(location)))
                };
            }
        }
        let all: usize = self.frame.site.scopes.iter().map(|scope| usize::from(scope.locks)).sum();
        for (index, &(position, location)) in removed.locks.iter().enumerate() {
            let above = all - usize::from(position) - (removed.locks.len() - index);
            // SAFETY: it is the object of a monitor.
            if let Some(object) = unsafe { RawRef::new(self.read(location)) } {
                monitor::enter_late(thread, object, above);
            }
        }
    }

    fn image(&self, scope: &Scope) -> FrameImage {
        let body = scope.method.body().expect("a compiled method has a body");
        let mut slots = vec![0; body.code.max_locals + usize::from(scope.depth)];
        scope.values.iter().for_each(|&(slot, location)| slots[slot as usize] = self.read(location));
        if let Roots::Slots { base } = self.frame.site.roots {
            self.read_at_exit(&body, scope.pc, base, &mut slots);
        }
        FrameImage { body, pc: scope.pc, locks: scope.locks.into(), slots, resumption: Resumption::Run }
    }

    /// A local that is dead may hold an address that the collector has not kept up.
    fn read_at_exit(&self, body: &Body, pc: Pc, base: i32, slots: &mut [u64]) {
        let (locals, stack) = slots.split_at_mut(body.code.max_locals);
        for (local, _) in body.analysis().shape_at(&body.code, pc).values().filter(|it| it.0 < body.code.max_locals) {
            locals[local] = self.read(Location::Stack(StackSlot::FromRbp(base + 8 * local as i32)));
        }
        let exit = self.frame.compiled.code.exits.iter().find(|exit| exit.offset + 1 == self.frame.site.return_offset);
        for (position, location) in exit.expect("the quick tier's frames leave only at exits").operands {
            stack[usize::from(position)] = self.read(location);
        }
    }
}

/// Replaces the frame by images, of which `resumption` may amend the innermost.
fn unpack(
    thread: &Thread,
    frame: &CompiledFrame,
    registers: Option<&SavedRegisters>,
    resumption: impl FnOnce(&mut FrameImage) -> Resumption,
) {
    // The code may have left the fence of a volatile store to an instruction that it will not reach now.
    fence(SeqCst);
    // SAFETY: the module's invariant.
    let token = unsafe { NoCollection::unchecked() };
    let mut reader = Reader { frame, registers, token, objects: Vec::new() };
    frame.site.removed.iter().for_each(|removed| reader.put_back(thread, removed));
    let mut images: Vec<_> = frame.site.scopes.iter().map(|scope| reader.image(scope)).collect();
    if let Some(innermost) = images.last_mut() {
        innermost.resumption = resumption(innermost);
    }
    thread.deoptimized.set(images);
    frame.pop(thread);
}

pub(super) extern "C" fn from_stub(thread: &Thread, trap: u32, registers: &SavedRegisters) {
    let frame = CompiledFrame::calling_runtime(thread).expect("compiled code is the caller");
    unpack(thread, &frame, Some(registers), |innermost| match frame.site.continuation {
        Continuation::Enter => Resumption::Enter,
        Continuation::Reexecute => Resumption::Run,
        Continuation::After => {
            let is_floating =
                innermost.body.code.at(innermost.pc).stack_effect().1.is_some_and(|kind| kind.is_floating());
            Resumption::Returned(if is_floating { registers.vectors[0] } else { registers.integers[0] })
        }
        Continuation::Rethrow => {
            // SAFETY: the exception is on top of the stack.
            if let Some(exception) = unsafe { Local::from_bits(innermost.slots.pop().unwrap_or(0)) } {
                thread.throw_object(&exception);
            }
            Resumption::Threw
        }
    });
    if trap != NO_TRAP && !take_forced_failure(thread) {
        levels::trapped(frame.compiled, frame.compiled.code.traps[trap as usize], &frame.site.scopes);
        studies::follow_trap(thread, frame.compiled, frame.compiled.code.traps[trap as usize]);
    }
}

/// For a frame that catches the pending exception in a handler that it has no code for.
pub(super) fn for_exception(thread: &Thread, frame: &CompiledFrame) {
    unpack(thread, frame, None, |_| Resumption::Threw);
    let Some(scope) =
        frame.site.scopes.last().filter(|_| !frame.is_doomed && frame.site.on_exception == OnException::Dispatch)
    else {
        return;
    };
    // A call gets a compiled path next time. What the runtime throws never does, so recompiling would not help.
    let body = scope.method.body().expect("a compiled method has a body");
    let is_first = methods::may_speculate(&body, scope.pc, Reason::Unreached);
    let reason =
        if is_first || frame.site.continuation == Continuation::After { Reason::Unreached } else { Reason::Unhandled };
    levels::trapped(frame.compiled, Trap { reason, method: scope.method, pc: scope.pc }, &frame.site.scopes);
}

/// Returned in rax and rdx.
#[repr(C)]
pub(super) struct Resumed {
    result: u64,
    has_thrown: u64,
}

/// Runs the images. If Rust called the popped frame, it is left to do that, so that the native stack does not grow.
pub(super) extern "C" fn resume(thread: &Thread) -> Resumed {
    let outcome =
        if CompiledFrame::calling_runtime(thread).is_some() { interpreter::finish_deoptimized(thread) } else { Ok(0) };
    Resumed { has_thrown: outcome.is_err().into(), result: outcome.unwrap_or(0) }
}
