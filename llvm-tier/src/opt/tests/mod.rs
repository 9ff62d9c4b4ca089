//! The passes, on graphs that the tests write and with no VM.

mod escape;
mod loops;
mod properties;
mod shapes;
mod simplifying;
mod strips;

use lanner_bytecode::Pc;
use lanner_flags::Flags;
use lanner_vm::compiler::{ClassRef, Fate, MethodRef, Position, Trap};

use crate::ssa::Graph;
use crate::stages::PassContext;

/// It shows nothing.
struct TestContext {
    flags: Flags,
    /// The speculations that have failed.
    barred: Vec<Trap>,
}

impl TestContext {
    /// The graph is verified after each pass.
    fn new() -> TestContext {
        let mut flags = Flags::default();
        flags.stress.verify_ssa = true;
        TestContext { flags, barred: Vec::new() }
    }

    fn optimized(&self, mut graph: Graph) -> Graph {
        super::optimize(&mut graph, self);
        graph
    }
}

impl PassContext for TestContext {
    fn flags(&self) -> &Flags {
        &self.flags
    }

    fn may_speculate(&self, trap: Trap) -> bool {
        !self.barred.contains(&trap)
    }

    fn fate_of_argument(&self, _: ClassRef, _: MethodRef, _: &[bool]) -> Fate {
        Fate::Escapes
    }

    fn remark(&self, _: &'static str, _: MethodRef, _: Pc, _: &dyn Fn() -> String) {}

    fn remark_on_whole(&self, _: &'static str, _: &dyn Fn() -> String) {}

    fn note_elimination(&self, _: &Graph, _: Position, _: Option<ClassRef>) {}

    fn show(&self, _: &str, _: &Graph) {}
}
