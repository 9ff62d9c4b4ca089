//! `java.lang.Thread`: starting and ending threads, and what they are doing.

pub mod dump;
pub mod foreign;
pub mod lifecycle;
pub mod scoped_values;
pub mod snapshot;
pub mod synchronizers;
