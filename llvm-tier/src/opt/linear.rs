//! A loop's counters, and the values that are linear in them.

use lanner_bytecode::{BinaryOp, Kind, Type};

use super::loop_entry::LoopEntry;
use crate::ssa::{Op, Value};

/// Bounds one search, and with it the size of the sums.
const MAX_VISITS: usize = 40;

/// `scale * x + offset`, in invariant longs. If it stands for an int, that is its low half.
#[derive(Clone, Copy, PartialEq)]
pub struct Linear {
    pub scale: Value,
    pub offset: Value,
}

/// The values of which others may be made, each as a function of one `x`.
pub type Basis = [(Value, Linear)];

/// A parameter of the header to which every iteration adds the same number.
#[derive(Clone, Copy)]
pub struct Counter {
    pub parameter: Value,
    pub initial: Value,
    /// What the back edge passes.
    pub next: Value,
    /// An invariant long.
    pub stride: Value,
}

impl Linear {
    /// `x` itself.
    pub fn identity(entry: &mut LoopEntry) -> Linear {
        Linear { scale: entry.long(1), offset: entry.long(0) }
    }

    pub fn at(self, entry: &mut LoopEntry, x: Value) -> Value {
        let scaled = entry.binary(BinaryOp::Mul, x, self.scale);
        entry.binary(BinaryOp::Add, scaled, self.offset)
    }
}

impl Counter {
    /// As a function of the number of finished iterations.
    pub fn by_iteration(&self, entry: &mut LoopEntry) -> Linear {
        Linear { scale: self.stride, offset: entry.widen(self.initial) }
    }
}

pub fn counters(entry: &mut LoopEntry) -> Vec<Counter> {
    let (shape, identity) = (entry.shape, Linear::identity(entry));
    let mut found = Vec::new();
    for (index, parameter) in entry.graph[shape.header].parameters.clone().into_iter().enumerate() {
        let [initial, next] = [shape.preheader, shape.latch].map(|block| entry.graph[block].end.operands()[index]);
        if matches!(entry.graph.kind(parameter), Kind::Int | Kind::Long)
            && entry.graph[parameter].shape.is_none()
            && let Some(form) = linear_form(entry, &[(parameter, identity)], next)
            && form.scale == identity.scale
        {
            found.push(Counter { parameter, initial, next, stride: form.offset });
        }
    }
    found
}

/// All the counters, as functions of the number of finished iterations.
pub fn by_iteration(entry: &mut LoopEntry, counters: &[Counter]) -> Vec<(Value, Linear)> {
    counters.iter().map(|counter| (counter.parameter, counter.by_iteration(entry))).collect()
}

/// `value` is an int or a long.
pub fn linear_form(entry: &mut LoopEntry, basis: &Basis, value: Value) -> Option<Linear> {
    Search { entry, basis, visits_left: MAX_VISITS }.form(value)
}

struct Search<'a, 'b> {
    entry: &'a mut LoopEntry<'b>,
    basis: &'a Basis,
    visits_left: usize,
}

impl Search<'_, '_> {
    fn form(&mut self, value: Value) -> Option<Linear> {
        if let Some(known) = self.basis.iter().find(|known| known.0 == value) {
            return Some(known.1);
        }
        if self.entry.is_invariant(value) {
            return Some(Linear { scale: self.entry.long(0), offset: self.entry.widen(value) });
        }
        self.visits_left = self.visits_left.checked_sub(1)?;
        let node = &self.entry.graph[value];
        match (node.op, &node.args[..]) {
            (Op::Binary(op) | Op::Exact(op), &[left, right]) => self.of_binary(op, left, right),
            (Op::Convert(Type::Int), &[long]) if self.entry.graph.kind(long) == Kind::Long => self.form(long),
            (Op::Parameter, _) => self.of_merge(value),
            _ => None,
        }
    }

    fn of_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Linear> {
        let (varying, factor) = match op {
            BinaryOp::Add | BinaryOp::Sub => {
                let [left, right] = [self.form(left)?, self.form(right)?];
                let scale = self.entry.binary(op, left.scale, right.scale);
                return Some(Linear { scale, offset: self.entry.binary(op, left.offset, right.offset) });
            }
            BinaryOp::Mul if self.entry.is_invariant(right) => (left, self.entry.widen(right)),
            BinaryOp::Mul if self.entry.is_invariant(left) => (right, self.entry.widen(left)),
            BinaryOp::Shl => {
                let count = self.entry.graph.as_integer(right).filter(|count| (0..31).contains(count))?;
                (left, self.entry.long(1 << count))
            }
            _ => return None,
        };
        let inner = self.form(varying)?;
        let [scale, offset] = [inner.scale, inner.offset].map(|part| self.entry.binary(BinaryOp::Mul, part, factor));
        Some(Linear { scale, offset })
    }

    /// Each side of a branch may step the counter for itself.
    fn of_merge(&mut self, parameter: Value) -> Option<Linear> {
        let (graph, flow) = (&*self.entry.graph, self.entry.flow);
        let mut merges = self.entry.shape.blocks.iter().filter(|&&block| !flow.is_header(block));
        let (block, index) =
            merges.find_map(|&block| Some((block, graph[block].parameters.iter().position(|&it| it == parameter)?)))?;
        let passed: Vec<Value> = flow.predecessors(block).iter().map(|&way| graph[way].end.operands()[index]).collect();
        let first = self.form(passed[0])?;
        passed[1..].iter().all(|&other| self.form(other) == Some(first)).then_some(first)
    }
}
