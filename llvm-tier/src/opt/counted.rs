//! Recognizes a loop whose header compares a counter with an invariant limit, and proves that it cannot wrap.

use lanner_bytecode::{BinaryOp, Condition, Kind};
use lanner_policy::Reason;

use super::loop_entry::LoopEntry;
use crate::ssa::{Edge, End, Op, Value};

/// With a stride that fits an int, no sum or difference of long counters within this can wrap.
const MAX_LONG_COUNTER: i64 = 1 << 61;

/// The loop goes on while `counter condition limit`.
pub struct Counted {
    pub counter: Value,
    pub initial: Value,
    /// How far the counter moves towards the limit in each iteration: a positive long.
    pub step: Value,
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
        let (low, high) = if self.rises() { (initial, limit) } else { (limit, initial) };
        let distance = entry.binary(BinaryOp::Sub, high, low);
        let excluded = entry.long(self.excludes_limit().into());
        entry.binary(BinaryOp::Sub, distance, excluded)
    }

    fn rises(&self) -> bool {
        matches!(self.condition, Condition::Lt | Condition::Le)
    }

    /// What moves a number in the counter's direction.
    pub fn advance(&self) -> BinaryOp {
        if self.rises() { BinaryOp::Add } else { BinaryOp::Sub }
    }

    fn excludes_limit(&self) -> bool {
        matches!(self.condition, Condition::Lt | Condition::Gt)
    }
}

pub fn recognize(entry: &mut LoopEntry) -> Option<Counted> {
    let (graph, shape) = (&*entry.graph, entry.shape);
    let End::Branch(test, [yes, no]) = graph[shape.header].end else { return None };
    let (stay, leave) = match (shape.contains(yes.target), shape.contains(no.target)) {
        (true, false) => (yes, no),
        (false, true) => (no, yes),
        _ => return None,
    };
    let (test, stays_if) = graph.polarity(test, shape.contains(yes.target));
    let (Op::Test(condition, _), &[left, right]) = (graph[test].op, &graph[test].args[..]) else { return None };
    let condition = if stays_if { condition } else { condition.negated() };
    let (counter, condition, limit) =
        if entry.is_invariant(right) { (left, condition, right) } else { (right, condition.swapped(), left) };
    let index = graph[shape.header].parameters.iter().position(|&parameter| parameter == counter)?;
    let [initial, next] = [shape.preheader, shape.latch].map(|block| graph[block].end.operands()[index]);
    let (op, operand) = match (graph[next].op, &graph[next].args[..]) {
        (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), &[left, right]) if left == counter => (op, right),
        (Op::Binary(BinaryOp::Add), &[left, right]) if right == counter => (BinaryOp::Add, left),
        _ => return None,
    };
    if !entry.is_invariant(limit)
        || !entry.is_invariant(operand)
        || !matches!(graph.kind(counter), Kind::Int | Kind::Long)
    {
        return None;
    }

    let (zero, operand) = (entry.long(0), entry.widen(operand));
    let stride = entry.binary(op, zero, operand);
    let mut needs = Vec::new();
    let condition = match (condition, entry.graph.as_integer(stride)) {
        (Condition::Ne, Some(unit @ (1 | -1))) => {
            needs.push(entry.test(if unit > 0 { Condition::Le } else { Condition::Ge }, initial, limit));
            if unit > 0 { Condition::Lt } else { Condition::Gt }
        }
        (Condition::Eq | Condition::Ne, _) => return None,
        _ => condition,
    };
    let mut counted = Counted { counter, initial, step: stride, condition, limit, stay, leave };
    counted.step = entry.binary(counted.advance(), zero, stride);
    needs.extend(bounds(entry, &counted));
    entry.require(&needs, Reason::LoopLimitCheck)?;

    // In the header, the addition would also run when the test fails.
    if !entry.graph[shape.header].body.contains(&next) {
        entry.graph[next].op = Op::Exact(op);
    }
    Some(counted)
}

/// The conditions under which the counter approaches the limit, and the step past that does not wrap.
fn bounds(entry: &mut LoopEntry, counted: &Counted) -> Vec<Value> {
    let mut ranges = vec![(counted.step, 1, i32::MAX.into())];
    if entry.graph.kind(counted.counter) == Kind::Long {
        ranges.extend([counted.initial, counted.limit].map(|end| (end, -MAX_LONG_COUNTER, MAX_LONG_COUNTER)));
    } else {
        let excluded = entry.long(counted.excludes_limit().into());
        let (limit, overshoot) = (entry.widen(counted.limit), entry.binary(BinaryOp::Sub, counted.step, excluded));
        if !entry.graph.is_zero(overshoot) {
            ranges.push((entry.binary(counted.advance(), limit, overshoot), i32::MIN.into(), i32::MAX.into()));
        }
    }
    ranges.into_iter().map(|(value, low, high)| entry.is_within(value, low, high)).collect()
}
