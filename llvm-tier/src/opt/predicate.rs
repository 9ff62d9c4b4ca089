//! Replaces the range checks of a counted loop by tests before it.
//!
//! An index that is linear in the counter is in a range throughout if it is so in the first and the last iteration. The
//! tests use longs, which cannot wrap; the accesses then use that long too, so that LLVM sees them as consecutive.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::Trap;

use super::counted::Counted;
use super::linear::{self, Basis, Linear, linear_form};
use super::long_checks::{self, Course};
use super::loop_entry::LoopEntry;
use super::throwing_exits::moved;
use crate::ssa::{Block, End, Op, Value};

/// Before a longer loop, a few more instructions do not matter.
const MOST_TRIPS_FOR_ROUGH: f64 = 32.0;

/// A guard that passes if the index, as a long, is in bounds, or else has this relation to the bound.
struct Check {
    index: Value,
    linear: Linear,
    relation: Option<Condition>,
    bound: Value,
}

/// One guard before the loop, for the checks on one side of the loop's test.
struct Predicate {
    trap: Trap,
    is_below_test: bool,
    all_pass: Value,
}

pub fn hoist_range_checks(entry: &mut LoopEntry, counted: &Counted) {
    let Some(of_every_iteration) = entry.speculation(Reason::Predicate).filter(|_| entry.repays_tests()) else {
        return;
    };
    let (shape, flow, basis) = (entry.shape, entry.flow, basis(entry, counted));
    let of_some = entry.speculation_on_sides().filter(|_| !branches_on_counter(entry, &basis));
    let is_short = entry.trips().is_some_and(|trips| trips < MOST_TRIPS_FOR_ROUGH);
    let rough = entry.speculation(Reason::RoughPredicate).filter(|_| is_short);
    let (mut predicates, mut long_indices) = (Vec::new(), Vec::new());
    for &block in &shape.blocks {
        let always_runs = flow.dominates(block, shape.latch);
        let trap = if always_runs { Some(of_every_iteration) } else { of_some.filter(|_| entry.runs_often(block)) };
        let is_below_test = counted.exit.precedes(entry, block);
        for value in std::mem::take(&mut entry.graph[block].body) {
            if let (Op::Guard(replaced, expected), Some(trap)) = (entry.graph[value].op, trap)
                && replaced.reason != Reason::Unhandled
            {
                let condition = entry.graph[value].args[0];
                let all_pass = if let Some(check) = range_check(entry, &basis, condition, expected) {
                    let is_usual = always_runs && is_below_test && moved(replaced, trap) == trap;
                    let all_pass =
                        match rough.filter(|_| is_usual).and_then(|it| guard_ends(entry, counted, &check, it)) {
                            Some(()) => entry.graph.int(1),
                            None => always_passes(entry, counted, &check, is_below_test),
                        };
                    if check.relation.is_none() {
                        long_indices.push((check.index, block, index_in_loop(entry, block, counted, check.linear)));
                    }
                    Some(all_pass)
                } else if long_checks::tests_longs(entry, condition) {
                    let course = course(entry, counted, is_below_test);
                    long_checks::always_passes(entry, &basis, &course, (condition, expected))
                } else {
                    None
                };
                if let Some(all_pass) = all_pass {
                    let trap = moved(replaced, trap);
                    join(entry, &mut predicates, Predicate { trap, is_below_test, all_pass });
                    entry.remark_on_hoisted(replaced);
                    continue;
                }
            }
            let node = &mut entry.graph[value];
            if matches!(node.op, Op::LoadElement { .. } | Op::StoreElement { .. })
                && let Some(found) = long_indices.iter().find(|it| it.0 == node.args[1] && flow.dominates(it.1, block))
            {
                node.args[1] = found.2;
            }
            entry.graph[block].body.push(value);
        }
    }
    for Predicate { trap, is_below_test, all_pass: mut is_safe } in predicates {
        if entry.graph.as_bits(is_safe) == Some(1) {
            continue;
        }
        if is_below_test {
            let (span, zero) = (counted.span(entry), entry.long(0));
            let is_empty = entry.test(Condition::Lt, span, zero);
            is_safe = entry.binary(BinaryOp::Or, is_empty, is_safe);
        }
        entry.guard(is_safe, true, trap);
    }
}

fn join(entry: &mut LoopEntry, predicates: &mut Vec<Predicate>, new: Predicate) {
    match predicates.iter_mut().find(|it| (it.trap, it.is_below_test) == (new.trap, new.is_below_test)) {
        Some(earlier) => earlier.all_pass = entry.binary(BinaryOp::And, earlier.all_pass, new.all_pass),
        None => predicates.push(new),
    }
}

/// The counters, as functions of the one that is tested.
fn basis(entry: &mut LoopEntry, counted: &Counted) -> Vec<(Value, Linear)> {
    let mut basis = vec![(counted.counter(), Linear::identity(entry))];
    if counted.steps_by_one(entry.graph) {
        let (zero, first) = (entry.long(0), entry.widen(counted.initial));
        for other in linear::counters(entry).into_iter().filter(|other| other.parameter != counted.counter()) {
            let (scale, initial) = (entry.binary(counted.advance(), zero, other.stride), entry.widen(other.initial));
            let lead = entry.binary(BinaryOp::Mul, first, scale);
            basis.push((other.parameter, Linear { scale, offset: entry.binary(BinaryOp::Sub, initial, lead) }));
        }
    }
    basis
}

/// As in `if (i > 0) a[i - 1]`, such a branch is mostly there to keep an index in bounds.
fn branches_on_counter(entry: &mut LoopEntry, basis: &Basis) -> bool {
    let shape = entry.shape;
    shape.blocks.iter().any(|&block| match entry.graph[block].end {
        End::Branch(condition, edges) if edges.iter().all(|edge| shape.contains(edge.target)) => {
            let operands = entry.graph[entry.graph.polarity(condition, true).0].args.clone();
            operands.into_iter().any(|operand| {
                let is_varying_int = entry.graph.kind(operand) == Kind::Int && !entry.is_invariant(operand);
                is_varying_int && linear_form(entry, basis, operand).is_some()
            })
        }
        _ => false,
    })
}

fn range_check(entry: &mut LoopEntry, basis: &Basis, condition: Value, expected: bool) -> Option<Check> {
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
    Some(Check { index, linear: linear_form(entry, basis, index)?, relation, bound })
}

/// How far the counter gets from its initial value, as code on that side of the test sees it.
fn exact_reach(entry: &mut LoopEntry, counted: &Counted, is_below_test: bool) -> Value {
    let steps = match is_below_test {
        false => counted.passes(entry),
        true => {
            let span = counted.span(entry);
            entry.binary(BinaryOp::Div, span, counted.step)
        }
    };
    entry.binary(BinaryOp::Mul, steps, counted.step)
}

/// A division at each entry would cost more than an array's bound is likely to lose without it. But a vector takes up its
/// whole step, so the rough bound would fail.
fn reach(entry: &mut LoopEntry, counted: &Counted, is_below_test: bool) -> Value {
    match is_below_test && entry.graph.as_integer(counted.step).is_none() && !entry.has_vectors() {
        true => counted.span(entry),
        false => exact_reach(entry, counted, is_below_test),
    }
}

fn course(entry: &mut LoopEntry, counted: &Counted, is_below_test: bool) -> Course {
    let (zero, reach) = (entry.long(0), exact_reach(entry, counted, is_below_test));
    let distance = entry.binary(counted.advance(), zero, reach);
    Course { first: entry.widen(counted.initial), distance, step: counted.step }
}

/// For a check that runs at least once.
fn always_passes(entry: &mut LoopEntry, counted: &Counted, check: &Check, is_below_test: bool) -> Value {
    let distance = reach(entry, counted, is_below_test);
    let (first, bound) = (entry.widen(counted.initial), entry.widen(check.bound));
    let last = entry.binary(counted.advance(), first, distance);
    // With factors that fit ints no product wraps, and so the index moves in one direction between its ends.
    let mut ints = vec![check.linear.scale];
    if entry.graph.kind(counted.counter()) == Kind::Long {
        ints.extend([first, last]);
    }
    let mut conditions = Vec::new();
    for counter in [first, last] {
        let index = check.linear.at(entry, counter);
        ints.extend(check.relation.map(|_| index));
        conditions.push(match check.relation {
            Some(relation) => entry.test(relation, index, bound),
            None => entry.compute(Op::InBounds, &[index, bound], Kind::Int),
        });
    }
    conditions.extend(ints.into_iter().map(|it| entry.fits_int(it)));
    conditions.retain(|&condition| entry.graph.as_bits(condition) != Some(1));
    conditions
        .into_iter()
        .reduce(|all, next| entry.binary(BinaryOp::And, all, next))
        .unwrap_or_else(|| entry.graph.int(1))
}

/// Guards that the lowest index is not below the array, nor the highest beyond it. Most loops that do not run pass too,
/// so that needs no test of its own. `None` if it is not known which end is which.
fn guard_ends(entry: &mut LoopEntry, counted: &Counted, check: &Check, trap: Trap) -> Option<()> {
    let scale = i32::try_from(entry.graph.as_integer(check.linear.scale)?).ok()?;
    if check.relation.is_some() || entry.graph.kind(counted.counter()) != Kind::Int {
        return None;
    }
    let (first, distance) = (entry.widen(counted.initial), reach(entry, counted, true));
    let last = entry.binary(counted.advance(), first, distance);
    let rises = (scale > 0) == (counted.advance() == BinaryOp::Add);
    let [low, high] = (if rises { [first, last] } else { [last, first] }).map(|it| check.linear.at(entry, it));
    let (zero, one, bound) = (entry.long(0), entry.long(1), entry.widen(check.bound));
    // With the highest index at -1 or more, the lowest has not wrapped.
    let ends = [high, bound].map(|it| entry.binary(BinaryOp::Add, it, one));
    for passes in [entry.test(Condition::Ge, low, zero), entry.compute(Op::InBounds, &ends, Kind::Int)] {
        if entry.graph.as_bits(passes) != Some(1) {
            entry.guard(passes, true, trap);
        }
    }
    Some(())
}

fn index_in_loop(entry: &mut LoopEntry, block: Block, counted: &Counted, linear: Linear) -> Value {
    let mut index = counted.counter();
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

/// An index that `index_in_loop` has made, and that moves by one with the counter.
pub struct Consecutive {
    pub is_reversed: bool,
    /// An invariant long.
    pub offset: Option<Value>,
}

pub fn consecutive_index(entry: &LoopEntry, counted: &Counted, mut index: Value) -> Option<Consecutive> {
    let graph = &*entry.graph;
    if graph.kind(index) != Kind::Long {
        return None;
    }
    let mut peel = |op: Op| {
        let node = Some(&graph[index]).filter(|node| node.op == op)?;
        index = node.args[0];
        node.args.get(1).copied()
    };
    let (offset, scale) = (peel(Op::Binary(BinaryOp::Add)), peel(Op::Binary(BinaryOp::Mul)));
    peel(Op::Convert(Type::Long));
    let is_unit = scale.is_none_or(|scale| graph.as_integer(scale) == Some(-1));
    let follows_counter = index == counted.counter() && offset.is_none_or(|offset| entry.is_invariant(offset));
    (is_unit && follows_counter).then_some(Consecutive { is_reversed: scale.is_some(), offset })
}
