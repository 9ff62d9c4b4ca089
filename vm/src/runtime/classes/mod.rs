//! Classes: loading, linking and initialization (JVMS chapter 5).

pub mod access;
pub mod arrays;
pub mod boot_path;
pub mod calls;
pub mod constraints;
pub mod define;
pub mod initialize;
pub mod link;
pub mod loader;
pub mod modules;
pub mod package_access;
mod parents;
pub mod resolve;
pub mod uncallable;
mod underway;
pub mod unload;
pub mod verify;
pub mod wording;
