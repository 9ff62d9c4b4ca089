//! Gives a loop a new counter that runs 0, 1, 2, and replaces its test by one of that counter.
//!
//! Both sides of the old test must be linear in the loop's counters, so that it is known before the loop in which
//! iteration the test first fails. That takes in `++i < n`, `i + 3 < n`, `i < j` where both move, an int compared with a
//! long, and `i != last` with any stride.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_policy::Reason;

use super::exits::Exit;
use super::linear::{self, Basis, Counter, Linear, linear_form};
use super::loop_entry::LoopEntry;
use crate::ssa::{End, Math, Op, Value};

/// With a stride that fits an int, no sum or difference of long counters within this can wrap.
pub const MAX_LONG_COUNTER: i64 = 1 << 61;

/// An operand of the test. It is exactly `form` of the iteration's number, for as long as that fits its kind.
#[derive(Clone, Copy)]
struct Side {
    form: Linear,
    kind: Kind,
}

/// Gives the new test: `counter < the number of iterations that pass the old one`, in longs.
pub fn count_iterations(entry: &mut LoopEntry, counters: &[Counter], exit: Exit) -> Option<Exit> {
    // Beside a call, a check or a poll costs less than one more live value.
    if !entry.repays_tests() || entry.has_calls() {
        return None;
    }
    let basis = linear::by_iteration(entry, counters);
    let [left, right] = [side(entry, &basis, exit.left)?, side(entry, &basis, exit.right)?];
    let is_limit_fixed = entry.graph.is_zero(right.form.scale);
    let signs = [left, right].map(|side| entry.graph.as_integer(side.form.scale).map(i64::signum));
    // Sides that approach each other stay between their starts, give or take a stride.
    if !is_limit_fixed && !matches!(signs, [Some(1), Some(-1)] | [Some(-1), Some(1)]) {
        return None;
    }
    let mut needs = Vec::new();
    for side in [left, right] {
        needs.push(entry.fits_int(side.form.scale));
        if side.kind == Kind::Long {
            needs.push(entry.is_within(side.form.offset, -MAX_LONG_COUNTER, MAX_LONG_COUNTER));
        }
    }

    let falls = matches!(exit.condition, Condition::Gt | Condition::Ge);
    let [low, high] = if falls { [right.form, left.form] } else { [left.form, right.form] };
    let distance = entry.binary(BinaryOp::Sub, high.offset, low.offset);
    let speed = entry.binary(BinaryOp::Sub, low.scale, high.scale);
    let (passes, mut needs) = match exit.condition {
        Condition::Ne => until_equal(entry, distance, speed, needs)?,
        order => (until_passed(entry, distance, speed, order, needs)?, Vec::new()),
    };

    let stops_at_limit = match exit.condition {
        Condition::Ne => true,
        Condition::Lt | Condition::Gt => entry.graph.as_integer(speed) == Some(1),
        _ => false,
    };
    if !(stops_at_limit && is_limit_fixed && right.kind == Kind::Int) {
        for side in [left, right].into_iter().filter(|side| side.kind == Kind::Int) {
            if !entry.graph.is_zero(side.form.scale) {
                let last = side.form.at(entry, passes);
                needs.push(entry.fits_int(last));
            }
        }
    }
    entry.require(&needs, Reason::LoopLimitCheck)?;
    Some(replace_test(entry, exit, passes))
}

fn side(entry: &mut LoopEntry, basis: &Basis, operand: Value) -> Option<Side> {
    let node = &entry.graph[operand];
    let is_widened = node.op == Op::Convert(Type::Long) && entry.graph.kind(node.args[0]) == Kind::Int;
    let operand = if is_widened { node.args[0] } else { operand };
    let (form, kind) = (linear_form(entry, basis, operand)?, entry.graph.kind(operand));
    let first = entry.compute(Op::Convert(kind.into()), &[form.offset], kind);
    Some(Side { form: Linear { offset: entry.widen(first), ..form }, kind })
}

/// The iterations in which `speed` closes `distance`, and the conditions for its doing so exactly.
fn until_equal(
    entry: &mut LoopEntry,
    distance: Value,
    speed: Value,
    mut needs: Vec<Value>,
) -> Option<(Value, Vec<Value>)> {
    let zero = entry.long(0);
    needs.push(entry.test(Condition::Ne, speed, zero));
    entry.require(&needs, Reason::LoopLimitCheck)?;
    let passes = entry.binary(BinaryOp::Div, distance, speed);
    let covered = entry.binary(BinaryOp::Mul, passes, speed);
    Some((passes, vec![entry.test(Condition::Eq, covered, distance), entry.test(Condition::Ge, passes, zero)]))
}

/// The iterations in which `speed` uses up `distance`, or goes beyond it if `order` allows equal sides.
fn until_passed(
    entry: &mut LoopEntry,
    distance: Value,
    speed: Value,
    order: Condition,
    mut needs: Vec<Value>,
) -> Option<Value> {
    let (zero, excluded) = (entry.long(0), entry.long(matches!(order, Condition::Lt | Condition::Gt).into()));
    needs.push(entry.test(Condition::Gt, speed, zero));
    entry.require(&needs, Reason::LoopLimitCheck)?;
    let rounding = entry.binary(BinaryOp::Sub, speed, excluded);
    let beyond = entry.binary(BinaryOp::Add, distance, rounding);
    let steps = entry.binary(BinaryOp::Div, beyond, speed);
    Some(entry.compute(Op::Math(Math::Max), &[steps, zero], Kind::Long))
}

fn replace_test(entry: &mut LoopEntry, exit: Exit, passes: Value) -> Exit {
    let (shape, zero, one) = (entry.shape, entry.long(0), entry.long(1));
    let graph = &mut *entry.graph;
    let counter = graph.add_parameter(shape.header, Kind::Long);
    let next = graph.append(exit.block, Op::Exact(BinaryOp::Add), &[counter, one], Some(Kind::Long), None);
    let test = graph.append(exit.block, Op::Test(Condition::Lt, false), &[counter, passes], Some(Kind::Int), None);
    graph[exit.block].end = End::Branch(test, [exit.stay, exit.leave]);
    for (block, passed) in [(shape.preheader, zero), (shape.latch, next)] {
        if let End::Jump(_, args) = &mut graph[block].end {
            args.push(passed);
        }
    }
    for value in [counter, next, test] {
        entry.note_variant(value);
    }
    Exit { left: counter, condition: Condition::Lt, right: passes, ..exit }
}
