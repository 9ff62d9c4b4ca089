//! Recognizes a loop whose header compares an int counter with an invariant limit, and proves that it cannot wrap.

use lanner_bytecode::{BinaryOp, Condition, Kind};
use lanner_policy::Reason;

use super::loop_entry::LoopEntry;
use crate::ssa::{Edge, End, Graph, Op, Value};

/// Keeps a strip's span, and any product with the stride, far inside 64 bits.
const MAX_STRIDE: i64 = 1 << 16;

/// The loop goes on while `counter condition limit`.
pub struct Counted {
    pub counter: Value,
    pub initial: Value,
    pub stride: i64,
    pub condition: Condition,
    pub limit: Value,
    pub stay: Edge,
    pub leave: Edge,
}

impl Counted {
    /// Before the loop: as a long, how far the counter can get from its initial value in the body. It is negative if
    /// the body does not run.
    pub fn span(&self, entry: &mut LoopEntry) -> Value {
        let (initial, limit) = (entry.widen(self.initial), entry.widen(self.limit));
        let (low, high) = if self.stride > 0 { (initial, limit) } else { (limit, initial) };
        let distance = entry.binary(BinaryOp::Sub, high, low);
        let excluded = entry.graph.integer(Kind::Long, self.excludes_limit().into());
        entry.binary(BinaryOp::Sub, distance, excluded)
    }

    fn excludes_limit(&self) -> bool {
        matches!(self.condition, Condition::Lt | Condition::Gt)
    }
}

pub fn recognize(entry: &mut LoopEntry) -> Option<Counted> {
    let (graph, shape) = (&*entry.graph, entry.shape);
    let End::Branch(test, [yes, no]) = graph[shape.header].end else { return None };
    let (Op::Test(condition, _), &[left, right]) = (graph[test].op, &graph[test].args[..]) else { return None };
    let (condition, stay, leave) = match (shape.contains(yes.target), shape.contains(no.target)) {
        (true, false) => (condition, yes, no),
        (false, true) => (condition.negated(), no, yes),
        _ => return None,
    };
    let (counter, condition, limit) =
        if entry.is_invariant(right) { (left, condition, right) } else { (right, condition.swapped(), left) };
    let index = graph[shape.header].parameters.iter().position(|&parameter| parameter == counter)?;
    let next = graph[shape.latch].end.operands()[index];
    let stride = stride(graph, counter, next).filter(|stride| stride.abs() <= MAX_STRIDE)?;
    let approaches_limit = match condition {
        Condition::Lt | Condition::Le => stride > 0,
        Condition::Gt | Condition::Ge => stride < 0,
        Condition::Eq | Condition::Ne => false,
    };
    if !approaches_limit || !entry.is_invariant(limit) || graph.kind(counter) != Kind::Int {
        return None;
    }
    let initial = graph[shape.preheader].end.operands()[index];
    let counted = Counted { counter, initial, stride, condition, limit, stay, leave };
    rule_out_wrapping(entry, &counted)?;

    // In the header, the addition would also run when the test fails.
    if !entry.graph[shape.header].body.contains(&next) {
        let step = entry.graph.int(stride as i32);
        entry.graph[next].op = Op::ExactAdd;
        entry.graph[next].args[1] = step;
    }
    Some(counted)
}

fn stride(graph: &Graph, counter: Value, next: Value) -> Option<i64> {
    match (graph[next].op, &graph[next].args[..]) {
        (Op::Binary(BinaryOp::Add), &[left, step]) if left == counter => graph.as_integer(step),
        (Op::Binary(BinaryOp::Sub), &[left, step]) if left == counter => graph.as_integer(step).map(|step| -step),
        _ => None,
    }
}

/// The step after the last value that passes the test must still be an int.
fn rule_out_wrapping(entry: &mut LoopEntry, counted: &Counted) -> Option<()> {
    let overshoot = (counted.stride.abs() - i64::from(counted.excludes_limit())) as i32;
    if overshoot == 0 {
        return Some(());
    }
    let (condition, bound) =
        if counted.stride > 0 { (Condition::Le, i32::MAX - overshoot) } else { (Condition::Ge, i32::MIN + overshoot) };
    let bound = entry.graph.int(bound);
    let is_safe = entry.test(condition, counted.limit, bound);
    match entry.graph.as_bits(is_safe) {
        Some(truth) => (truth != 0).then_some(()),
        None => entry.speculation(Reason::LoopLimitCheck).map(|trap| entry.guard(is_safe, true, trap)),
    }
}
