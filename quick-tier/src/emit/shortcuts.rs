//! The code of a `Shortcut`. Its values lie on the operand stack, above the call's arguments, which stay as they are.

use lanner_bytecode::{Invoke, Kind};
use lanner_vm::compiler::layout::{class, object};
use lanner_vm::compiler::notes::Verdict;

use super::Emitter;
use super::slots::{RootSlot, StaticSlot};
use crate::frame;
use crate::shortcut::{End, Input, Op, Path, Shortcut};
use crate::state::{Place, Value};
use crate::x64::*;

/// Where each path leaves the result.
pub(super) fn result_register(kind: Kind) -> Register {
    frame::temporaries(kind.is_floating())[0]
}

impl Emitter<'_> {
    /// A callee that would leave some paths to the call is better inlined whole.
    pub(super) fn shortcut_to_take(&mut self, invoke: Invoke) -> Option<Shortcut> {
        let shortcut = self.callee.is_none().then(|| self.shortcuts.remove(&self.pc))??;
        let below = self.depth() - usize::from(invoke.argument_slots);
        (shortcut.path.is_complete() || self.inlinable(shortcut.callee, below).is_none()).then_some(shortcut)
    }

    pub(super) fn take_shortcut(&mut self, invoke: Invoke, shortcut: &Shortcut) {
        self.note_call(Some(shortcut.callee), Verdict::Small);
        self.allow_exit(self.depth());
        if shortcut.only_consumes {
            // It never falls back on the call, so nothing has to be spilled for one.
            if invoke.kind.has_receiver() {
                self.check_receiver(invoke.argument_slots.into());
            }
            return self.drop_slots(invoke.argument_slots.into());
        }
        let below = self.depth() - usize::from(invoke.argument_slots);
        let arguments = self.state.stack.split_off(below);
        self.spill_for_call();
        self.state.stack.extend(&arguments);
        self.spill_where(|value| matches!(value.place, Place::Register(_)));
        let (before, done) = (self.state.clone(), self.asm.label());
        let call = self.out_of_line({
            let before = before.clone();
            move |this| {
                (this.state, this.held) = (before.clone(), 0);
                this.call_and_rejoin(invoke, below, &before, done);
            }
        });
        let positions = (self.depth()..).zip(&arguments).filter_map(|(position, value)| value.map(|_| position));
        let positions = positions.collect();
        self.state.stack.extend(&arguments);
        self.instead_of_faults = Some(call);
        self.emit_path(&shortcut.path, positions, [call, done], true);
        self.instead_of_faults = None;
        self.asm.bind(done);
        self.mark_inlined(&[]);
        self.state = before;
        self.state.stack.truncate(below);
        if let (true, Some(&Some(receiver))) = (invoke.kind.has_receiver(), arguments.first()) {
            self.note_non_null(receiver);
        }
        if let Some(kind) = invoke.result {
            self.push_register(kind, result_register(kind));
        }
    }

    /// `positions` has the place of each value on the stack.
    fn emit_path(&mut self, path: &Path, mut positions: Vec<usize>, [call, done]: [Label; 2], is_last: bool) {
        for (index, step) in path.steps.iter().enumerate() {
            let depth = self.depth();
            self.mark_inlined(&step.origin);
            self.push_inputs(&step.inputs, &positions, |input| path.uses(index + 1, input));
            self.emit_step(step.op, call);
            let has_result = self.depth() > depth;
            if has_result {
                positions.push(depth);
            }
            if let (Op::GetField(_) | Op::CheckNotNull | Op::CheckTarget(..), &[Input::Value(object)]) =
                (step.op, &step.inputs[..])
                && let Some(value) = &mut self.state.stack[positions[object]]
            {
                value.is_non_null = true;
            }
        }
        match &path.end {
            End::Call => self.asm.jump(call),
            End::Return(result) => {
                if let Some(result) = *result {
                    self.push_inputs(&[result], &positions, |_| false);
                    let value = self.pop();
                    self.load_into(result_register(value.kind), value);
                }
                if !is_last {
                    self.asm.jump(done);
                }
            }
            End::Branch(test, inputs, sides) => {
                self.push_inputs(inputs, &positions, |input| sides.iter().any(|side| side.uses(0, input)));
                let (right, left) = (self.pop(), self.pop());
                let when = self.compare_integers(left, right, test.condition);
                if let Some(side) = sides.iter().position(|side| matches!(side.end, End::Call)) {
                    self.asm.jump_if(if side == 0 { when.negated() } else { when }, call);
                    return self.emit_path(&sides[1 - side], positions, [call, done], is_last);
                }
                let (taken, state) = (self.asm.label(), self.state.clone());
                self.asm.jump_if(when, taken);
                self.emit_path(&sides[0], positions.clone(), [call, done], false);
                self.asm.bind(taken);
                self.state = state;
                self.emit_path(&sides[1], positions, [call, done], is_last);
            }
        }
    }

    /// Also frees the register of each value that has no later use.
    fn push_inputs(&mut self, inputs: &[Input], positions: &[usize], is_used_later: impl Fn(Input) -> bool) {
        self.held = 0;
        for &input in inputs {
            self.push(match input {
                Input::Constant(kind, bits) => Value::constant(kind, bits),
                Input::Value(index) => self.state.stack[positions[index]].expect("a value starts there"),
            });
        }
        for (index, &position) in positions.iter().enumerate() {
            let dead = self.state.stack[position].as_mut().filter(|value| value.bits().is_none());
            if let Some(value) = dead.filter(|_| !is_used_later(Input::Value(index))) {
                value.place = Place::Constant(0);
            }
        }
    }

    fn emit_step(&mut self, op: Op, call: Label) {
        match op {
            Op::Plain(instruction) => self.emit_instruction(instruction),
            Op::LoadConstant(kind, address) => self.push_from_root(kind, RootSlot::global(address)),
            Op::GetStatic(field) => self.push_from_static(StaticSlot::of(field)),
            Op::GetField(field) => self.read_field(field.ty, Some(field)),
            Op::PutField(field) => self.write_field(field.ty, Some(field)),
            Op::Intrinsic(intrinsic, callee) => assert!(self.try_intrinsic(intrinsic, callee)),
            Op::CheckNotNull => {
                self.check_receiver(1);
                self.drop_slots(1);
            }
            Op::CheckNoFinalizer => {
                let built = self.pop();
                let built = self.readable(built);
                self.test_for_finalizer(built);
                self.asm.jump_if(When::NOT_EQUAL, call);
            }
            Op::CheckTarget(method, index) => {
                let receiver = self.pop();
                let receiver = self.non_null(receiver);
                self.asm.copy(Kind::Int, RCX, receiver.at(object::CLASS));
                let entry = RCX.at(class::VTABLE + 4 * index as i32);
                self.asm.alu_immediate(Alu::Compare, Kind::Int, entry, method.address() as i32);
                self.asm.jump_if(When::NOT_EQUAL, call);
            }
        }
    }
}
