//! Recognizes a loop that compares a counter with an invariant limit, and proves that the counter cannot wrap.

use lanner_bytecode::{BinaryOp, Condition, Kind};
use lanner_policy::Reason;

use super::exits::{Exit, exits};
use super::linear::{self, Counter, Linear, linear_form};
use super::loop_entry::LoopEntry;
use super::normalize::{MAX_LONG_COUNTER, count_iterations};
use crate::ssa::{Graph, Math, Op, Value};

pub struct Counted {
    /// It compares the counter, on the left, with the limit, by an order.
    pub exit: Exit,
    pub initial: Value,
    /// How far the counter moves towards the limit in each iteration: a positive long.
    pub step: Value,
}

impl Counted {
    pub fn counter(&self) -> Value {
        self.exit.left
    }

    pub fn limit(&self) -> Value {
        self.exit.right
    }

    /// Before the loop: as a long, how far the counter can get from its initial value and still pass the test. It is
    /// negative if the first test fails.
    pub fn span(&self, entry: &mut LoopEntry) -> Value {
        let (initial, limit) = (entry.widen(self.initial), entry.widen(self.limit()));
        let (low, high) = if self.rises() { (initial, limit) } else { (limit, initial) };
        let distance = entry.binary(BinaryOp::Sub, high, low);
        let excluded = entry.long(self.excludes_limit().into());
        entry.binary(BinaryOp::Sub, distance, excluded)
    }

    /// Before the loop: as a long, how many iterations pass the test.
    pub fn passes(&self, entry: &mut LoopEntry) -> Value {
        let (span, zero) = (self.span(entry), entry.long(0));
        let beyond = entry.binary(BinaryOp::Add, span, self.step);
        let steps = entry.binary(BinaryOp::Div, beyond, self.step);
        entry.compute(Op::Math(Math::Max), &[steps, zero], Kind::Long)
    }

    fn rises(&self) -> bool {
        matches!(self.exit.condition, Condition::Lt | Condition::Le)
    }

    /// What moves a number in the counter's direction.
    pub fn advance(&self) -> BinaryOp {
        if self.rises() { BinaryOp::Add } else { BinaryOp::Sub }
    }

    pub fn excludes_limit(&self) -> bool {
        matches!(self.exit.condition, Condition::Lt | Condition::Gt)
    }

    pub fn steps_by_one(&self, graph: &Graph) -> bool {
        graph.as_integer(self.step) == Some(1)
    }
}

/// It may give the loop a new counter and test.
pub fn recognize(entry: &mut LoopEntry) -> Option<Counted> {
    let counters = linear::counters(entry);
    exits(entry).into_iter().find_map(|exit| match as_written(entry, &counters, exit) {
        Some(counted) if counted.steps_by_one(entry.graph) || !indexes_by_others(entry, &counters, &counted) => {
            Some(counted)
        }
        written => {
            let (initial, step) = (entry.long(0), entry.long(1));
            count_iterations(entry, &counters, exit).map(|exit| Counted { exit, initial, step }).or(written)
        }
    })
}

/// Whether an index follows another counter. That is linear in the tested one only if this steps by one.
fn indexes_by_others(entry: &mut LoopEntry, counters: &[Counter], counted: &Counted) -> bool {
    let checks = entry.shape.instructions(entry.graph).map(|value| &entry.graph[value]);
    let indices: Vec<Value> = checks.filter(|node| node.op == Op::InBounds).map(|node| node.args[0]).collect();
    let (own, all) = ([(counted.counter(), Linear::identity(entry))], linear::by_iteration(entry, counters));
    indices.into_iter().any(|it| linear_form(entry, &own, it).is_none() && linear_form(entry, &all, it).is_some())
}

fn as_written(entry: &mut LoopEntry, counters: &[Counter], exit: Exit) -> Option<Counted> {
    let counter = counters.iter().find(|counter| counter.parameter == exit.left && entry.is_invariant(exit.right))?;
    let (initial, stride) = (counter.initial, counter.stride);
    let mut needs = Vec::new();
    let condition = match (exit.condition, entry.graph.as_integer(stride)) {
        (Condition::Ne, Some(unit @ (1 | -1))) => {
            needs.push(entry.test(if unit > 0 { Condition::Le } else { Condition::Ge }, initial, exit.right));
            if unit > 0 { Condition::Lt } else { Condition::Gt }
        }
        (Condition::Ne, _) => return None,
        (order, _) => order,
    };
    let (mut counted, zero) = (Counted { exit: Exit { condition, ..exit }, initial, step: stride }, entry.long(0));
    counted.step = entry.binary(counted.advance(), zero, stride);
    needs.extend(bounds(entry, &counted));
    entry.require(&needs, Reason::LoopLimitCheck)?;
    mark_exact(entry, counter, &exit);
    Some(counted)
}

/// Above the test, the addition would also run when that fails.
fn mark_exact(entry: &mut LoopEntry, counter: &Counter, exit: &Exit) {
    let mut below_test = entry.shape.blocks.iter().filter(|&&block| exit.precedes(entry, block));
    let node = &entry.graph[counter.next];
    if let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)) = node.op
        && node.args.contains(&counter.parameter)
        && node.args.iter().any(|&arg| entry.is_invariant(arg))
        && below_test.any(|&block| entry.graph[block].body.contains(&counter.next))
    {
        entry.graph[counter.next].op = Op::Exact(op);
    }
}

/// The conditions under which the counter approaches the limit, and the step past that does not wrap.
fn bounds(entry: &mut LoopEntry, counted: &Counted) -> Vec<Value> {
    let mut ranges = vec![(counted.step, 1, i32::MAX.into())];
    if entry.graph.kind(counted.counter()) == Kind::Long {
        ranges.extend([counted.initial, counted.limit()].map(|end| (end, -MAX_LONG_COUNTER, MAX_LONG_COUNTER)));
    } else {
        let excluded = entry.long(counted.excludes_limit().into());
        let (limit, overshoot) = (entry.widen(counted.limit()), entry.binary(BinaryOp::Sub, counted.step, excluded));
        if !entry.graph.is_zero(overshoot) {
            ranges.push((entry.binary(counted.advance(), limit, overshoot), i32::MIN.into(), i32::MAX.into()));
        }
    }
    ranges.into_iter().map(|(value, low, high)| entry.is_within(value, low, high)).collect()
}
