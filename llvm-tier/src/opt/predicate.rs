//! Replaces the range checks of a counted loop by one test before it.
//!
//! An index that is linear in the counter is in bounds throughout if it is so in the first and the last iteration. The
//! test uses longs, which cannot wrap; the accesses then use that long too, so that LLVM sees them as consecutive.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_policy::Reason;

use super::counted::Counted;
use super::loop_entry::LoopEntry;
use crate::ssa::{Block, Flow, Op, Value};

/// Bounds the search, and with it the size of the sums.
const MAX_TERMS: usize = 6;

/// `scale * counter + offset`, in invariant longs.
#[derive(Clone, Copy)]
struct Linear {
    scale: Value,
    offset: Value,
}

pub fn hoist_range_checks(entry: &mut LoopEntry, flow: &Flow, counted: &Counted) {
    let Some(trap) = entry.speculation(Reason::Predicate) else { return };
    let shape = entry.shape;
    for &block in shape.blocks[1..].iter().filter(|&&block| flow.dominates(block, shape.latch)) {
        let mut long_indices = Vec::new();
        for value in std::mem::take(&mut entry.graph[block].body) {
            match range_check(entry, counted, value) {
                Some((index, linear, length)) => {
                    let is_safe = stays_in_bounds(entry, counted, linear, length);
                    entry.guard(is_safe, true, trap);
                    if let Op::Guard(replaced, _) = entry.graph[value].op {
                        entry.remark_on_hoisted(replaced);
                    }
                    long_indices.push((index, index_in_loop(entry, block, counted, linear)));
                }
                None => {
                    let node = &mut entry.graph[value];
                    if matches!(node.op, Op::LoadElement { .. } | Op::StoreElement { .. })
                        && let Some(&(_, long)) = long_indices.iter().find(|pair| pair.0 == node.args[1])
                    {
                        node.args[1] = long;
                    }
                    entry.graph[block].body.push(value);
                }
            }
        }
    }
}

/// The index, its linear form and the length, if `guard` is a range check that can be hoisted.
fn range_check(entry: &mut LoopEntry, counted: &Counted, guard: Value) -> Option<(Value, Linear, Value)> {
    let Op::Guard(_, true) = entry.graph[guard].op else { return None };
    let test = &entry.graph[entry.graph[guard].args[0]];
    let (Op::InBounds, &[index, length]) = (test.op, &test.args[..]) else { return None };
    // An invariant index may feed a load that an outer loop hoists, so its check must stay recognizable.
    if !entry.is_invariant(length) || entry.is_invariant(index) || entry.graph.kind(index) != Kind::Int {
        return None;
    }
    Some((index, linear_form(entry, counted.counter, index, MAX_TERMS)?, length))
}

fn linear_form(entry: &mut LoopEntry, counter: Value, value: Value, depth: usize) -> Option<Linear> {
    let [zero, one] = [0, 1].map(|number| entry.graph.integer(Kind::Long, number));
    if value == counter {
        return Some(Linear { scale: one, offset: zero });
    }
    if entry.is_invariant(value) {
        return Some(Linear { scale: zero, offset: entry.widen(value) });
    }
    let node = &entry.graph[value];
    let (op, left, right) = match (node.op, &node.args[..]) {
        (Op::Binary(op), &[left, right]) => (op, left, right),
        (Op::ExactAdd, &[left, right]) => (BinaryOp::Add, left, right),
        _ => return None,
    };
    let scale = match op {
        BinaryOp::Add | BinaryOp::Sub => {
            let left = linear_form(entry, counter, left, depth.checked_sub(1)?)?;
            let right = linear_form(entry, counter, right, depth - 1)?;
            let scale = entry.binary(op, left.scale, right.scale);
            return Some(Linear { scale, offset: entry.binary(op, left.offset, right.offset) });
        }
        BinaryOp::Mul if left == counter && entry.is_invariant(right) => entry.widen(right),
        BinaryOp::Mul if right == counter && entry.is_invariant(left) => entry.widen(left),
        BinaryOp::Shl if left == counter => {
            let count = entry.graph.as_integer(right)? & 31;
            entry.graph.integer(Kind::Long, 1 << count)
        }
        _ => return None,
    };
    Some(Linear { scale, offset: zero })
}

fn stays_in_bounds(entry: &mut LoopEntry, counted: &Counted, linear: Linear, length: Value) -> Value {
    let [zero, stride, step] = [0, counted.stride, counted.stride.abs()].map(|it| entry.graph.integer(Kind::Long, it));
    let span = counted.span(entry);
    let steps = entry.binary(BinaryOp::Div, span, step);
    let distance = entry.binary(BinaryOp::Mul, steps, stride);
    let first = entry.widen(counted.initial);
    let last = entry.binary(BinaryOp::Add, first, distance);
    let length = entry.widen(length);
    let [at_first, at_last] = [first, last].map(|counter| {
        let scaled = entry.binary(BinaryOp::Mul, counter, linear.scale);
        let index = entry.binary(BinaryOp::Add, scaled, linear.offset);
        entry.compute(Op::InBounds, &[index, length], Kind::Int)
    });
    let mut in_bounds = entry.binary(BinaryOp::And, at_first, at_last);
    if entry.graph.as_integer(linear.scale).is_none_or(|scale| i32::try_from(scale).is_err()) {
        // A sum of several scales could make even the long product wrap.
        let low_half = entry.compute(Op::Convert(Type::Int), &[linear.scale], Kind::Int);
        let low_half = entry.widen(low_half);
        let is_small = entry.test(Condition::Eq, low_half, linear.scale);
        in_bounds = entry.binary(BinaryOp::And, in_bounds, is_small);
    }
    let is_empty = entry.test(Condition::Lt, span, zero);
    entry.binary(BinaryOp::Or, is_empty, in_bounds)
}

fn index_in_loop(entry: &mut LoopEntry, block: Block, counted: &Counted, linear: Linear) -> Value {
    let mut index = counted.counter;
    let steps = [
        (Op::Convert(Type::Long), None),
        (Op::Binary(BinaryOp::Mul), Some(linear.scale)),
        (Op::Binary(BinaryOp::Add), Some(linear.offset)),
    ];
    for (op, operand) in steps {
        let args: Vec<Value> = [index].into_iter().chain(operand).collect();
        let result = entry.graph.compute(block, op, &args, Kind::Long);
        if !args.contains(&result) && !entry.graph[result].op.is_constant() {
            entry.note_variant(result);
        }
        index = result;
    }
    index
}
