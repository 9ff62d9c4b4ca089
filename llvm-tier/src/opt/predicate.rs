//! Replaces the range checks of a counted loop by tests before it.
//!
//! An index that is linear in the counter is in a range throughout if it is so in the first and the last iteration. The
//! tests use longs, which cannot wrap; the accesses then use that long too, so that LLVM sees them as consecutive.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_policy::Reason;

use super::counted::Counted;
use super::loop_entry::LoopEntry;
use crate::ssa::{Block, Flow, Op, Value};

/// Bounds the search, and with it the size of the sums.
const MAX_TERMS: usize = 6;
/// A loop that averages fewer iterations would spend more on the tests than it saves.
const MIN_TRIPS: f64 = 3.0;

/// `scale * counter + offset`, in invariant longs. Its low half is the int that it stands for.
#[derive(Clone, Copy)]
struct Linear {
    scale: Value,
    offset: Value,
}

/// A guard that passes if the index, as a long, is in bounds, or else has this relation to the bound.
struct Check {
    index: Value,
    linear: Linear,
    relation: Option<Condition>,
    bound: Value,
}

pub fn hoist_range_checks(entry: &mut LoopEntry, flow: &Flow, counted: &Counted) {
    let is_long_enough = entry.trips().is_none_or(|trips| trips >= MIN_TRIPS);
    let Some(trap) = entry.speculation(Reason::Predicate).filter(|_| is_long_enough) else { return };
    let shape = entry.shape;
    let (mut all_pass, mut long_indices) = (None, Vec::new());
    for &block in shape.blocks[1..].iter().filter(|&&block| flow.dominates(block, shape.latch)) {
        for value in std::mem::take(&mut entry.graph[block].body) {
            if let Op::Guard(replaced, expected) = entry.graph[value].op
                && replaced.reason != Reason::Unhandled
                && let Some(check) = range_check(entry, counted, entry.graph[value].args[0], expected)
            {
                let passes = always_passes(entry, counted, &check);
                all_pass = match all_pass {
                    Some(earlier) => Some(entry.binary(BinaryOp::And, earlier, passes)),
                    None => Some(passes),
                };
                entry.remark_on_hoisted(replaced);
                if check.relation.is_none() {
                    long_indices.push((check.index, index_in_loop(entry, block, counted, check.linear)));
                }
                continue;
            }
            let node = &mut entry.graph[value];
            if matches!(node.op, Op::LoadElement { .. } | Op::StoreElement { .. })
                && let Some(&(_, long)) = long_indices.iter().find(|pair| pair.0 == node.args[1])
            {
                node.args[1] = long;
            }
            entry.graph[block].body.push(value);
        }
    }
    if let Some(all_pass) = all_pass {
        let (span, zero) = (counted.span(entry), entry.long(0));
        let is_empty = entry.test(Condition::Lt, span, zero);
        let is_safe = entry.binary(BinaryOp::Or, is_empty, all_pass);
        entry.guard(is_safe, true, trap);
    }
}

fn range_check(entry: &mut LoopEntry, counted: &Counted, condition: Value, expected: bool) -> Option<Check> {
    let (condition, expected) = entry.graph.polarity(condition, expected);
    let test = &entry.graph[condition];
    let (index, relation, bound) = match (test.op, &test.args[..]) {
        (Op::InBounds, &[index, length]) if expected => (index, None, length),
        (Op::Test(Condition::Eq | Condition::Ne, _), _) => return None,
        (Op::Test(relation, _), &[left, right]) => {
            let relation = if expected { relation } else { relation.negated() };
            if entry.is_invariant(right) {
                (left, Some(relation), right)
            } else {
                (right, Some(relation.swapped()), left)
            }
        }
        _ => return None,
    };
    // An invariant index may feed a load that an outer loop hoists, so its check must stay recognizable.
    if !entry.is_invariant(bound) || entry.is_invariant(index) || entry.graph.kind(index) != Kind::Int {
        return None;
    }
    Some(Check { index, linear: linear_form(entry, counted.counter, index, MAX_TERMS)?, relation, bound })
}

fn linear_form(entry: &mut LoopEntry, counter: Value, value: Value, depth: usize) -> Option<Linear> {
    let [zero, one] = [0, 1].map(|number| entry.long(number));
    if value == counter {
        return Some(Linear { scale: one, offset: zero });
    }
    if entry.is_invariant(value) {
        return Some(Linear { scale: zero, offset: entry.widen(value) });
    }
    let (node, depth) = (&entry.graph[value], depth.checked_sub(1)?);
    let (op, left, right) = match (node.op, &node.args[..]) {
        (Op::Binary(op) | Op::Exact(op), &[left, right]) => (op, left, right),
        (Op::Convert(Type::Int), &[long]) if entry.graph.kind(long) == Kind::Long => {
            return linear_form(entry, counter, long, depth);
        }
        _ => return None,
    };
    let (varying, factor) = match op {
        BinaryOp::Add | BinaryOp::Sub => {
            let [left, right] = [linear_form(entry, counter, left, depth)?, linear_form(entry, counter, right, depth)?];
            let scale = entry.binary(op, left.scale, right.scale);
            return Some(Linear { scale, offset: entry.binary(op, left.offset, right.offset) });
        }
        BinaryOp::Mul if entry.is_invariant(right) => (left, entry.widen(right)),
        BinaryOp::Mul if entry.is_invariant(left) => (right, entry.widen(left)),
        BinaryOp::Shl => {
            (left, entry.long(1 << entry.graph.as_integer(right).filter(|count| (0..31).contains(count))?))
        }
        _ => return None,
    };
    let inner = linear_form(entry, counter, varying, depth)?;
    let [scale, offset] = [inner.scale, inner.offset].map(|part| entry.binary(BinaryOp::Mul, part, factor));
    Some(Linear { scale, offset })
}

/// For a loop that runs at least once.
fn always_passes(entry: &mut LoopEntry, counted: &Counted, check: &Check) -> Value {
    let (mut distance, first, bound) = (counted.span(entry), entry.widen(counted.initial), entry.widen(check.bound));
    // A division at each entry would cost more than the bound is likely to lose without it.
    if entry.graph.as_integer(counted.step).is_some() {
        let steps = entry.binary(BinaryOp::Div, distance, counted.step);
        distance = entry.binary(BinaryOp::Mul, steps, counted.step);
    }
    let last = entry.binary(counted.advance(), first, distance);
    // With factors that fit ints no product wraps, and so the index moves in one direction between its ends.
    let mut ints = vec![check.linear.scale];
    if entry.graph.kind(counted.counter) == Kind::Long {
        ints.extend([first, last]);
    }
    let mut conditions = Vec::new();
    for counter in [first, last] {
        let scaled = entry.binary(BinaryOp::Mul, counter, check.linear.scale);
        let index = entry.binary(BinaryOp::Add, scaled, check.linear.offset);
        ints.extend(check.relation.map(|_| index));
        conditions.push(match check.relation {
            Some(relation) => entry.test(relation, index, bound),
            None => entry.compute(Op::InBounds, &[index, bound], Kind::Int),
        });
    }
    conditions.extend(ints.into_iter().map(|it| entry.is_within(it, i32::MIN.into(), i32::MAX.into())));
    conditions.retain(|&condition| entry.graph.as_bits(condition) != Some(1));
    conditions
        .into_iter()
        .reduce(|all, next| entry.binary(BinaryOp::And, all, next))
        .unwrap_or_else(|| entry.graph.int(1))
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
