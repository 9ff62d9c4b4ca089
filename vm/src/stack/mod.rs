//! A thread's frames, of every tier: how they are laid out, walked and scanned.
//!
//! Interpreted and native frames live on a stack of their own. Compiled frames live on the native stack, linked by
//! rbp; each run of them has one marker on the frame stack, so one walk gives all frames in order.

mod critical;
mod frame;
mod locals;
mod walk;

pub use critical::check_overdraft;
pub use frame::{Frame, FrameImage, FrameStack, Role};
pub use locals::live_activations;
pub use walk::{Activation, CompiledFrame, PhysicalFrame, activations, physical_frames, visit_roots};
