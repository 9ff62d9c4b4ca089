//! The functions that the JDK's libraries import from `libjvm.so`. The libraries bind at load, so each must exist.

mod access_control;
pub(super) mod arrays;
mod classes;
mod constant_pool;
mod libraries;
pub(super) mod loading;
mod members;
mod missing;
pub(super) mod old_verifier;
mod references;
pub(super) mod signals;
mod stacks;
pub(super) mod system;
mod threads;
