//! A thread's frames, of every tier: how they are laid out, walked and scanned.
//!
//! Interpreted and native frames live on a stack of their own. Compiled frames live on the native stack, linked by
//! rbp; each run of them has one marker on the frame stack, so one walk gives all frames in order.

pub mod critical;
pub mod frame;
pub mod interrupted;
pub mod walk;
