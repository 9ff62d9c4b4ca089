//! The passes, on graphs that the tests write and with no VM.

mod properties;
mod simplifying;
mod strips;

use lanner_bytecode::Pc;
use lanner_flags::Flags;
use lanner_vm::compiler::{MethodRef, Trap};

use crate::ssa::Graph;
use crate::stages::PassContext;

/// It shows nothing, and allows every speculation.
struct TestContext {
    flags: Flags,
}

impl TestContext {
    /// The graph is verified after each pass.
    fn new() -> TestContext {
        let mut flags = Flags::default();
        flags.stress.verify_ssa = true;
        TestContext { flags }
    }
}

impl PassContext for TestContext {
    fn flags(&self) -> &Flags {
        &self.flags
    }

    fn may_speculate(&self, _: Trap) -> bool {
        true
    }

    fn remark(&self, _: &'static str, _: MethodRef, _: Pc, _: &dyn Fn() -> String) {}

    fn remark_on_whole(&self, _: &'static str, _: &dyn Fn() -> String) {}

    fn show(&self, _: &str, _: &Graph) {}
}
