//! What the user asks for: the command line, and the workloads and VMs that it names.
//!
//! It checks that each can be used, by compiling a workload or asking a VM for its version. It must not run a
//! workload, or know of results.

pub mod column;
pub mod options;
pub mod program;
pub mod selection;
pub mod tier;
pub mod workload;
