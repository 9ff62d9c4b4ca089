//! Tells the logs what has become of each allocation and lock.

use lanner_bytecode::Pc;
use lanner_vm::compiler::notes::{Remark, source_name};
use lanner_vm::compiler::{ClassRef, MethodRef, Position};

use crate::ssa::{Flow, Graph, Value};
use crate::stages::PassContext;

#[derive(Default)]
pub struct Report {
    /// Those that have been virtual.
    allocations: Vec<(Position, ClassRef)>,
    pub(super) elided_locks: Vec<(MethodRef, Pc, Option<Position>)>,
}

fn allocation(graph: &Graph, value: Value) -> Option<(Position, ClassRef)> {
    graph[value].position.zip(graph.evident_class(value))
}

impl Report {
    pub(super) fn add_allocations(&mut self, graph: &Graph, mut sources: Vec<Value>) {
        sources.sort();
        for found in sources.into_iter().filter_map(|source| allocation(graph, source)) {
            if !self.allocations.contains(&found) {
                self.allocations.push(found);
            }
        }
    }

    pub fn has_elided_locks(&self) -> bool {
        !self.elided_locks.is_empty()
    }

    pub fn tell(&self, graph: &Graph, context: &dyn PassContext) {
        let instructions = Flow::new(graph).order.into_iter().flat_map(|block| &graph[block].body);
        let left: Vec<_> = instructions.filter_map(|&value| allocation(graph, value)).collect();
        for &(position @ Position { method, pc, .. }, class) in &self.allocations {
            let escapes = left.contains(&(position, class));
            let (pass, fate) = match escapes {
                true => (Remark::ESCAPES, "escapes, and is allocated on the paths where it does"),
                false => (Remark::ELIMINATED, "does not escape, so it is not allocated"),
            };
            context.remark(pass, method, pc, &|| format!("the {} {fate}", source_name(class)));
            if !escapes {
                context.note_elimination(graph, position, Some(class));
            }
        }
        for &(method, pc, position) in &self.elided_locks {
            context.remark("locks", method, pc, &|| "no other thread can want this lock, so it is elided".into());
            if let Some(position) = position {
                context.note_elimination(graph, position, None);
            }
        }
    }
}
