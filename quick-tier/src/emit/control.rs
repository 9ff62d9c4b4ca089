//! Branches and switches, and the state that passes along their edges.

use std::collections::BTreeMap;

use lanner_bytecode::{Condition, Kind, Pc, Switch, Test};
use lanner_vm::compiler::Runtime;
use lanner_vm::compiler::layout::thread;

use super::Emitter;
use super::slow_paths::{Position, SlowPath};
use crate::frame::THREAD;
use crate::state::{Place, State, Value};
use crate::x64::*;

const TAKEN_CELL: usize = 0;
const NOT_TAKEN_CELL: usize = 1;
const LOOP_ALIGNMENT: u32 = 16;
/// Up to this many cases are tried one by one.
const LINEAR_CASES: usize = 4;
/// A jump table may have this many entries for each case.
const TABLE_SPARSENESS: i64 = 4;

impl Emitter<'_> {
    /// The state that each edge into a fixed block establishes: its live pinned locals are in their registers.
    fn fixed_state(&mut self, block: usize) -> &State {
        self.entries[block].state.get_or_insert_with(|| {
            let shape = self.analysis.shape_at(self.code, self.analysis.blocks.all[block].start);
            let slots = shape.stack.iter().zip(self.frame.locals..);
            let stack = slots.map(|(kind, slot)| kind.map(|kind| Value::new(kind, Place::Slot(slot)))).collect();
            let mut state = State::new(stack, self.always_non_null);
            for (local, pin) in self.pinning.in_block(block).iter() {
                if let Some(kind) = shape.locals[local].filter(|kind| kind.is_floating() == pin.is_floating()) {
                    state.note_copy(pin, local, kind);
                }
            }
            state
        })
    }

    pub(super) fn enter_block(&mut self, block: usize) {
        self.block = block;
        self.state = match self.entries[block].is_fixed {
            true => self.fixed_state(block).clone(),
            false => self.entries[block].state.take().expect("an earlier block leads to each that is not fixed"),
        };
        for (register, local, kind) in self.state.copied_locals() {
            if self.pinning.in_block(block).register(local, kind.is_floating()) != Some(register) {
                self.state.copies[register.index()] = None;
            }
        }
        if self.pinning.is_loop_header(block) {
            self.asm.align(LOOP_ALIGNMENT);
        }
        self.asm.bind(self.entries[block].label);
    }

    /// Makes the current state one of those in which `block` starts. Emits code only if the block is fixed.
    fn join(&mut self, block: usize) -> Label {
        if self.entries[block].is_fixed {
            for (register, local, kind) in self.fixed_state(block).copied_locals() {
                if !self.state.has_copy(register, local, kind) {
                    self.load_from_root(kind, register, self.frame_slot(local));
                    self.state.note_copy(register, local, kind);
                }
            }
        } else {
            match &mut self.entries[block].state {
                Some(known) => known.intersect(&self.state),
                unknown => *unknown = Some(self.state.clone()),
            }
        }
        self.entries[block].label
    }

    /// Ends the current block's code.
    pub(super) fn go_to(&mut self, block: usize) {
        let label = self.join(block);
        if self.next_block != Some(block) {
            self.asm.jump(label);
        }
    }

    pub(super) fn poll(&mut self, at: Position) {
        let slow = self.test_poll(at);
        self.detour_if(When::NOT_EQUAL, slow);
    }

    /// The slow path is due unless the flags say equal.
    fn test_poll(&mut self, at: Position) -> SlowPath {
        self.asm.compare_byte(THREAD.at(thread::POLL), 0);
        self.slow_call(at, Runtime::Poll, [])
    }

    /// The label to branch to, if the edge needs no code of its own.
    fn bare_edge(&mut self, target: Pc) -> Option<Label> {
        let block = self.analysis.blocks.index_of(target);
        if self.profile.is_some() || self.entries[block].is_fixed {
            return None;
        }
        Some(self.join(block))
    }

    /// Jumps to `target`, and leaves the state as it was for the instruction's other edges.
    fn take_edge(&mut self, target: Pc) {
        let (pc, state) = (self.pc, self.state.clone());
        let label = self.join(self.analysis.blocks.index_of(target));
        if target <= pc {
            self.pc = target;
            self.count_back_edge();
            // `Thread.stop` throws here.
            let slow = self.test_poll(Position::Instruction);
            self.asm.jump_if(When::EQUAL, label);
            self.asm.jump(slow.entry);
            self.asm.bind(slow.resume);
        }
        self.asm.jump(label);
        (self.pc, self.state) = (pc, state);
    }

    pub(super) fn goto(&mut self, target: Pc) {
        self.flush();
        if target > self.pc { self.go_to(self.analysis.blocks.index_of(target)) } else { self.take_edge(target) }
    }

    fn branch(&mut self, when: When, target: Pc) {
        if self.callee.is_some() {
            let label = self.wait_in_callee(target);
            return self.asm.jump_if(when, label);
        }
        if let Some(label) = self.bare_edge(target) {
            return self.asm.jump_if(when, label);
        }
        let not_taken = self.asm.label();
        self.asm.jump_if(when.negated(), not_taken);
        self.count_cell(TAKEN_CELL);
        self.take_edge(target);
        self.asm.bind(not_taken);
        self.count_cell(NOT_TAKEN_CELL);
    }

    pub(super) fn test_and_branch(&mut self, test: Test, target: Pc) {
        let right = if test.with_zero { Value::constant(test.kind, 0) } else { self.pop() };
        let left = self.pop();
        self.flush();
        let when = self.compare_integers(left, right, test.condition);
        self.branch(when, target);
        if test.kind == Kind::Ref && test.with_zero && test.condition == Condition::Eq {
            self.note_non_null(left);
        }
    }

    /// A `Compare` and the `If` that tests its result.
    pub(super) fn compare_and_branch(&mut self, kind: Kind, if_nan: i8, condition: Condition, target: Pc) {
        let (right, left) = (self.pop(), self.pop());
        self.flush();
        let when = match kind.is_floating() {
            true => self.compare_floats(left, right, condition, condition.holds(if_nan.cmp(&0))),
            false => self.compare_integers(left, right, condition),
        };
        self.branch(when, target);
    }

    pub(super) fn switch(&mut self, switch: &Switch) {
        let key = self.pop();
        self.flush();
        self.load_into(RAX, key);
        // Cases with one target share an edge, unless each has its own count.
        let mut edges = BTreeMap::new();
        let mut labels = Vec::with_capacity(switch.cases.len() + 1);
        for (case, target) in switch.targets().enumerate() {
            let cell = if self.profile.is_some() { case } else { 0 };
            let bare = self.bare_edge(target);
            labels.push(bare.unwrap_or_else(|| *edges.entry((cell, target)).or_insert_with(|| self.asm.label())));
        }
        let cases: Vec<_> = switch.cases.iter().map(|case| case.0).zip(labels.iter().copied()).collect();
        self.select_case(&cases, labels[cases.len()]);
        for ((cell, target), label) in edges {
            self.asm.bind(label);
            self.count_cell(cell);
            self.take_edge(target);
        }
    }

    /// Jumps by the key in rax: a binary search down to runs that are short, or dense enough for a table.
    fn select_case(&mut self, cases: &[(i32, Label)], default: Label) {
        if cases.len() <= LINEAR_CASES {
            for &(key, label) in cases {
                self.asm.alu_immediate(Alu::Compare, Kind::Int, RAX, key);
                self.asm.jump_if(When::EQUAL, label);
            }
            return self.asm.jump(default);
        }
        let (low, high) = (cases[0].0, cases[cases.len() - 1].0);
        if i64::from(high) - i64::from(low) < TABLE_SPARSENESS * cases.len() as i64 {
            self.asm.alu_immediate(Alu::Sub, Kind::Int, RAX, low);
            self.asm.alu_immediate(Alu::Compare, Kind::Int, RAX, high - low);
            self.asm.jump_if(When::ABOVE, default);
            let label_of = |key| cases.binary_search_by_key(&key, |case| case.0).map_or(default, |case| cases[case].1);
            return self.asm.jump_through_table(RAX, (low..=high).map(label_of));
        }
        let ((lower, upper), is_lower) = (cases.split_at(cases.len() / 2), self.asm.label());
        self.asm.alu_immediate(Alu::Compare, Kind::Int, RAX, upper[0].0);
        self.asm.jump_if(When::LESS, is_lower);
        self.select_case(upper, default);
        self.asm.bind(is_lower);
        self.select_case(lower, default);
    }
}
