//! The functions that the JDK's libraries import from `libjvm.so`. The libraries bind at load, so each must exist.

mod access_control;
pub mod arrays;
pub mod classes;
mod constant_pool;
pub mod libraries;
mod loading;
mod members;
mod missing;
pub mod old_verifier;
mod references;
pub mod signals;
mod stacks;
pub mod system;
mod threads;
