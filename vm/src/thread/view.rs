//! A look at a running thread, for the readers of events.

use super::stack::walk::{Activation, PhysicalFrame, physical_frames};
use super::state::Thread;
use crate::object::{Local, Mutator};

/// What may be read of a running thread, with no way to reach a safepoint.
#[derive(Clone, Copy)]
pub struct ThreadView<'a>(pub(super) &'a Thread);

impl<'a> ThreadView<'a> {
    pub fn mutator(self) -> &'a Mutator {
        self.0
    }

    pub fn object(self) -> Option<Local> {
        self.0.object()
    }

    pub fn current_object(self) -> Option<Local> {
        self.0.current_object()
    }

    /// Innermost first.
    pub fn frames(self) -> impl Iterator<Item = PhysicalFrame> {
        physical_frames(self.0)
    }

    /// The frames of a deoptimization in progress, outermost first.
    pub fn unpacked_frames(self) -> Vec<Activation> {
        let images = self.0.deoptimized.take();
        let frames = images.iter().map(|image| Activation { method: image.body.method, pc: image.pc }).collect();
        self.0.deoptimized.set(images);
        frames
    }
}
