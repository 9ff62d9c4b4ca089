//! The checks of a long offset, as a memory segment makes them: its bounds, its alignment, and that it has not wrapped.
//!
//! Such an offset moves by a fixed amount with the counter, modulo 2^64. If adding the whole of its way to its first value
//! does not wrap, it moves in one direction. So a check of its bounds passes throughout if it does at both ends.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};

use super::linear::{Basis, linear_form};
use super::loop_entry::LoopEntry;
use crate::ssa::{Op, Value};

/// Bounds one search, and with it the size of the sums.
const MAX_VISITS: usize = 40;

/// The values that the counter takes where the check is, as invariant longs.
pub struct Course {
    pub first: Value,
    /// From there to the last. It is negative if the counter falls.
    pub distance: Value,
    pub step: Value,
}

/// `start + scale * (counter - first)`, in longs that may wrap.
#[derive(Clone, Copy)]
struct Line {
    start: Value,
    scale: Value,
}

struct Search<'a, 'b> {
    entry: &'a mut LoopEntry<'b>,
    basis: &'a Basis,
    course: &'a Course,
    visits_left: usize,
    /// What must hold before the loop: each condition with its truth.
    needs: Vec<(Value, bool)>,
}

/// Before the loop: a condition under which `condition` has the expected truth in each iteration.
pub fn always_passes(
    entry: &mut LoopEntry,
    basis: &Basis,
    course: &Course,
    (condition, expected): (Value, bool),
) -> Option<Value> {
    let mut search = Search { entry, basis, course, visits_left: MAX_VISITS, needs: Vec::new() };
    search.check(condition, expected)?;
    let (needs, zero, mut all) = (search.needs, entry.graph.int(0), entry.graph.int(1));
    for (need, truth) in needs {
        let holds = if truth { need } else { entry.test(Condition::Eq, need, zero) };
        all = if entry.graph.as_bits(all) == Some(1) { holds } else { entry.binary(BinaryOp::And, all, holds) };
    }
    Some(all).filter(|&all| !entry.graph.is_zero(all))
}

/// Whether `always_passes` may have an answer.
pub fn tests_longs(entry: &LoopEntry, condition: Value) -> bool {
    let node = &entry.graph[entry.graph.polarity(condition, true).0];
    matches!(node.op, Op::Test(..) | Op::Overflows(_))
        && entry.graph.kind(node.args[0]) == Kind::Long
        && !node.args.iter().all(|&operand| entry.is_invariant(operand))
}

impl Search<'_, '_> {
    fn check(&mut self, condition: Value, expected: bool) -> Option<()> {
        let (condition, expected) = self.entry.graph.polarity(condition, expected);
        let node = &self.entry.graph[condition];
        let (op, &[left, right]) = (node.op, &node.args[..]) else { return None };
        let has_fixed_side = self.entry.is_invariant(left) || self.entry.is_invariant(right);
        match op {
            Op::Test(relation @ (Condition::Eq | Condition::Ne), _) => {
                let must_be_zero = self.entry.graph.is_zero(right) && expected == (relation == Condition::Eq);
                return must_be_zero.then(|| self.alignment(left))?;
            }
            Op::Test(..) => {}
            Op::Overflows(op) if !expected && (op != BinaryOp::Mul || has_fixed_side) => {}
            _ => return None,
        }
        let [left, right] = [self.line(left)?, self.line(right)?];
        for operands in [[left.start, right.start], [self.end(left), self.end(right)]] {
            let at_end = self.entry.compute(op, &operands, Kind::Int);
            self.needs.push((at_end, expected));
        }
        Some(())
    }

    /// For `(address | fixed) & mask`, which must be 0. It stays so if no step has any of the mask's bits.
    fn alignment(&mut self, bits: Value) -> Option<()> {
        let operands_of =
            |entry: &LoopEntry, op, value: Value| match (entry.graph[value].op, &entry.graph[value].args[..]) {
                (found, &[left, right]) if found == Op::Binary(op) && entry.is_invariant(right) => Some((left, right)),
                _ => None,
            };
        let ((tested, mask), zero) = (operands_of(self.entry, BinaryOp::And, bits)?, self.entry.long(0));
        self.entry.graph.as_integer(mask).filter(|mask| mask & mask.wrapping_add(1) == 0)?;
        let (address, fixed) = operands_of(self.entry, BinaryOp::Or, tested).unwrap_or((tested, zero));
        let line = self.line(address)?;
        for part in [line.start, self.entry.binary(BinaryOp::Mul, line.scale, self.course.step), fixed] {
            let low_bits = self.entry.binary(BinaryOp::And, part, mask);
            self.needs.push((self.entry.test(Condition::Eq, low_bits, zero), true));
        }
        Some(())
    }

    /// Its last value, to which it must get without wrapping.
    fn end(&mut self, line: Line) -> Value {
        let way = self.exactly(BinaryOp::Mul, line.scale, self.course.distance);
        self.exactly(BinaryOp::Add, line.start, way)
    }

    fn exactly(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let result = self.entry.binary(op, left, right);
        if ![left, right].iter().any(|&operand| self.entry.graph.is_zero(operand)) {
            self.needs.push((self.entry.compute(Op::Overflows(op), &[left, right], Kind::Int), false));
        }
        result
    }

    /// `value` is a long.
    fn line(&mut self, value: Value) -> Option<Line> {
        self.visits_left = self.visits_left.checked_sub(1)?;
        let node = &self.entry.graph[value];
        match (node.op, &node.args[..]) {
            _ if self.entry.is_invariant(value) => Some(Line { start: value, scale: self.entry.long(0) }),
            (Op::Binary(op) | Op::Exact(op), &[left, right]) => self.of_binary(op, left, right),
            (Op::Convert(Type::Long), &[int]) if self.entry.graph.kind(int) == Kind::Int => self.of_widened(int),
            _ => self.of_counters(value),
        }
    }

    fn of_counters(&mut self, value: Value) -> Option<Line> {
        let form = linear_form(self.entry, self.basis, value)?;
        Some(Line { start: form.at(self.entry, self.course.first), scale: form.scale })
    }

    /// The int must not wrap on its way.
    fn of_widened(&mut self, int: Value) -> Option<Line> {
        let Line { start, scale } = self.of_counters(int)?;
        let low_half = self.entry.compute(Op::Convert(Type::Int), &[start], Kind::Int);
        let line = Line { start: self.entry.widen(low_half), scale };
        let end = self.end(line);
        self.needs.push((self.entry.fits_int(end), true));
        Some(line)
    }

    fn of_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Line> {
        let (line, other) = match op {
            BinaryOp::Add | BinaryOp::Sub => (self.line(left)?, self.line(right)?),
            BinaryOp::Mul | BinaryOp::Shl if self.entry.is_invariant(right) => {
                (self.line(left)?, Line { start: right, scale: right })
            }
            BinaryOp::Mul if self.entry.is_invariant(left) => (self.line(right)?, Line { start: left, scale: left }),
            _ => return None,
        };
        let start = self.entry.binary(op, line.start, other.start);
        Some(Line { start, scale: self.entry.binary(op, line.scale, other.scale) })
    }
}
