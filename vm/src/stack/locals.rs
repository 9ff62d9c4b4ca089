//! Reads the locals of the current thread's running methods, in every tier.

use lanner_bytecode::Type;

use super::{CompiledFrame, PhysicalFrame, physical_frames};
use crate::class::MethodRef;
use crate::heap::{self, Local};
use crate::jit::{Location, Roots, Scope, StackSlot};
use crate::thread::Thread;

/// A running method, inlined or not, and the frame that has its locals.
pub struct LiveActivation {
    frame: PhysicalFrame,
    /// Its index among the scopes of a compiled frame.
    scope: usize,
}

/// Innermost first. Each is valid until the native method that asks returns.
pub fn live_activations(thread: &Thread) -> impl Iterator<Item = LiveActivation> {
    physical_frames(thread).flat_map(|frame| {
        let count = if let PhysicalFrame::Compiled(compiled) = frame { compiled.site.scopes.len() } else { 1 };
        (0..count).rev().map(move |scope| LiveActivation { frame, scope })
    })
}

impl LiveActivation {
    pub fn method(&self) -> MethodRef {
        match self.frame {
            PhysicalFrame::Interpreted(_, body) => body.method,
            PhysicalFrame::Native(_, method) => method,
            PhysicalFrame::Compiled(frame) => frame.site.scopes[self.scope].method,
        }
    }

    /// # Safety
    /// The method keeps a reference in this local, will use it again, and has let its object escape.
    pub unsafe fn reference(&self, local: usize) -> Option<Local> {
        // SAFETY: the caller's promise, by which the collector has kept the slot current.
        unsafe {
            Local::from_bits(match self.frame {
                PhysicalFrame::Interpreted(frame, _) | PhysicalFrame::Native(frame, _) => *frame.locals.add(local),
                PhysicalFrame::Compiled(frame) => compiled_local(&frame, &frame.site.scopes[self.scope], local),
            })
        }
    }
}

/// # Safety
/// As for `LiveActivation::reference`.
unsafe fn compiled_local(frame: &CompiledFrame, scope: &Scope, local: usize) -> u64 {
    let location = match frame.site.roots {
        Roots::Slots { base } => Some(Location::Stack(StackSlot::FromRbp(base + 8 * local as i32))),
        Roots::Pairs(_) => scope.values.iter().find(|value| value.0 as usize == local).map(|value| value.1),
    };
    match location {
        Some(Location::Constant(bits)) => bits,
        // SAFETY: a frame keeps its code's constants.
        Some(Location::Object(slot)) => unsafe { heap::load(slot.0 as usize, Type::Ref) },
        // SAFETY: the site says that the frame has this slot.
        Some(Location::Stack(slot)) => unsafe { *frame.slot(slot) },
        _ => unreachable!("local {local} of {} is live and has escaped", scope.method),
    }
}
