//! Moves methods between the levels: queues compiles, answers the compilers' questions, installs their code and throws
//! it away again.
//!
//! It must not name a log or a compiler. It tells of its decisions by events, and the launcher hands it the compilers.

pub mod assumptions;
mod broker;
mod commands;
mod compile;
mod compiler;
mod escapes;
pub mod levels;
pub mod methods;
mod query;
pub mod redefinition;
pub mod saved;
pub mod studies;
mod sweep;
pub mod trial;

pub use self::broker::{broker, note_pauses, start_broker, thread_name};
pub use self::compile::ASSUMPTION_BROKE;
pub use self::compiler::{Compiler, Compilers, Placer};
pub use self::escapes::Fate;
pub use self::query::{Constant, HandleOffsets, Object, Query};
pub use self::sweep::unload_code;
