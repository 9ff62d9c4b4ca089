//! Level 1 inlines a small callee whole, with its calls, allocations and exceptions.
//!
//! The callee's arguments stay where they are on the operand stack, and become its locals. So loading one is like a `dup`,
//! and an argument that is a constant stays one. Its own operands follow. It has no loop, handler, switch or monitor.

use std::collections::BTreeMap;
use std::rc::Rc;

use lanner_bytecode::{BinaryOp, BitSet, Instruction, Invoke, Kind, Pc, Type};
use lanner_vm::compiler::layout::class;
use lanner_vm::compiler::notes::Verdict;
use lanner_vm::compiler::{Body, BodyRef, Dispatch, Link, MethodRef};

use super::Emitter;
use super::shortcuts::result_register;
use crate::frame::{self, Room};
use crate::state::{Place, State, Value};
use crate::x64::*;

const MAX_DEPTH: usize = 9;
const MAX_FORCED_DEPTH: usize = 60;
/// Of all that one method inlines.
const MAX_INSTRUCTIONS: usize = 2000;
const MAX_FORCED_INSTRUCTIONS: usize = 8000;

/// A callee that is being inlined.
pub struct Callee {
    pub body: BodyRef,
    /// The position of its first local on the operand stack.
    pub base: usize,
    /// `None` is the compiled method.
    pub caller: Option<Rc<Callee>>,
    pub call: Pc,
    assigned: BitSet,
}

/// The paths within the innermost callee that have yet to be taken up.
#[derive(Default)]
pub struct Paths {
    /// By the instruction that they lead to.
    waiting: BTreeMap<Pc, (Label, State)>,
    returned: Option<(Label, State)>,
    /// They will meet the path of a call that is not inlined.
    has_fallback: bool,
}

impl Callee {
    /// It, and then its inlined callers.
    pub fn chain(&self) -> impl Iterator<Item = &Callee> {
        std::iter::successors(Some(self), |callee| callee.caller.as_deref())
    }

    /// Whether the position holds one value on all the paths within this callee.
    pub fn keeps(&self, position: usize) -> bool {
        let is_unassigned = |local: usize| local < self.body.code.max_locals && !self.assigned.contains(local);
        position.checked_sub(self.base).is_none_or(is_unassigned)
    }
}

fn has_plain_flow(body: &Body) -> bool {
    use Instruction::*;
    let is_plain = |(pc, instruction): (Pc, &Instruction)| match *instruction {
        If(_, target) | Goto(target) => target > pc,
        Switch(_) | MonitorEnter | MonitorExit => false,
        _ => true,
    };
    body.code.handlers.is_empty()
        && !body.method.access.is_synchronized()
        && (0..).zip(&body.code.instructions).all(is_plain)
}

impl Emitter<'_> {
    pub(super) fn callees(&self) -> impl Iterator<Item = &Callee> {
        self.callee.iter().flat_map(|callee| callee.chain())
    }

    /// The body to inline for a call whose arguments start at `below`.
    pub(super) fn inlinable(&self, method: MethodRef, below: usize) -> Option<BodyRef> {
        let (flags, hints) = (&self.query.flags().optimizer, &method.hints);
        let body =
            method.body().filter(|_| self.inlines_whole && !hints.dont_inline && !method.has_watched_locals())?;
        let plain = || self.callees().filter(|it| !it.body.method.hints.lambda_form);
        let recursions = plain().filter(|it| it.body == body).count() + usize::from(self.task.body == body);
        let (depth, instructions) = (plain().count(), self.inlined_instructions + body.code.instructions.len());
        let is_small = method.bytecode_size <= flags.c1_max_inline_size && depth < MAX_DEPTH;
        let is_wanted = (is_small && instructions <= MAX_INSTRUCTIONS) || hints.force_inline || hints.lambda_form;
        let is_within_limits =
            recursions <= 1 && self.callees().count() < MAX_FORCED_DEPTH && instructions <= MAX_FORCED_INSTRUCTIONS;
        let is_allowed = self.query.inlining_command(method) != Some(false);
        let fits = self.frame.room.holds(Room::for_callee(&body.code, below));
        (is_wanted && is_within_limits && is_allowed && fits && has_plain_flow(&body)).then_some(body)
    }

    /// The method of a virtual call that nothing overrides yet, and its index in the vtable.
    pub(super) fn likely_callee(&mut self, invoke: Invoke) -> Option<(BodyRef, u32)> {
        let Link::Call { method, interface: None, .. } = self.body.link(self.pc)? else { return None };
        let (Dispatch::Vtable(index), lanner_bytecode::InvokeKind::Virtual) = (method.dispatch, invoke.kind) else {
            return None;
        };
        let below = self.depth() - usize::from(invoke.argument_slots);
        let body = self
            .inlinable(method, below)
            .filter(|_| self.object_at(below).is_none() && self.query.current(method) == method)?;
        self.query.is_not_yet_overridden(method).then_some((body, index))
    }

    /// Inlines `body` for the receivers that have it in their vtable, and makes the call for any other.
    pub(super) fn inline_likely(&mut self, invoke: Invoke, body: BodyRef, index: u32) {
        let (slots, other) = (usize::from(invoke.argument_slots), self.asm.label());
        let below = self.depth() - slots;
        self.allow_exit(self.depth());
        self.spill_at(|position, value| position < below && !value.is_constant());
        let receiver = self.peek(slots);
        self.load_class(receiver);
        let entry = RCX.at(class::VTABLE + 4 * index as i32);
        self.asm.alu_immediate(Alu::Compare, Kind::Int, entry, body.method.address() as i32);
        self.asm.jump_if(When::NOT_EQUAL, other);
        let mut before = self.state.clone();

        self.inline(body, below, true);
        let (done, after) = (self.asm.label(), self.state.clone());
        self.asm.bind(done);
        // What the callee has found to be non-null or in range is not known on the other path.
        self.state.non_null = before.non_null;
        self.state.keep_ranges(|locals| before.is_in_range(locals));
        self.state.stack[..below].copy_from_slice(&before.stack[..below]);
        if let Some(Some(result)) = self.state.stack.get_mut(below) {
            result.is_non_null = false;
        }
        self.out_of_line(move |this| {
            this.asm.bind(other);
            (this.state, this.held) = (std::mem::take(&mut before), 0);
            this.call_and_rejoin(invoke, below, &after, done);
        });
    }

    /// The arguments are all that the stack has above `below`, and a receiver has been checked.
    pub(super) fn inline(&mut self, body: BodyRef, below: usize, has_fallback: bool) {
        self.note_call(Some(body.method), Verdict::Small);
        self.query.rely_on_bytecode(body.method);
        self.inlined_instructions += body.code.instructions.len();
        self.used_room = self.used_room.max(Room::for_callee(&body.code, below));
        if let (Some(Some(receiver)), false) = (self.state.stack.get_mut(below), body.method.access.is_static()) {
            receiver.is_non_null = true;
        }
        self.state.stack.resize(below + body.code.max_locals, None);
        let mut assigned = BitSet::default();
        for instruction in &body.code.instructions {
            if let Instruction::Store(_, local) | Instruction::Increment(local, _) = *instruction {
                assigned.insert(local.into());
            }
        }
        let outer = (self.callee.clone(), self.body, self.pc);
        let callee = Rc::new(Callee { body, base: below, caller: outer.0.clone(), call: self.pc, assigned });
        let outer_paths = std::mem::replace(&mut self.paths, Paths { has_fallback, ..Paths::default() });
        (self.callee, self.body, self.pc) = (Some(callee.clone()), body, 0);
        let has_returned = self.emit_callee(&callee);
        let paths = std::mem::replace(&mut self.paths, outer_paths);
        (self.callee, self.body, self.pc) = outer;
        self.mark_inlined(&[]);
        if has_returned {
            return;
        }
        // If every path has thrown, what follows is reached only from a fallback.
        self.state.stack.truncate(below);
        if let Some((label, state)) = paths.returned {
            self.asm.bind(label);
            self.state = state;
        }
        if let Some(kind) = body.method.result.map(Type::kind) {
            self.push_register(kind, result_register(kind));
        }
    }

    /// Says whether its only path has returned, and left its result on the stack.
    fn emit_callee(&mut self, callee: &Callee) -> bool {
        use Instruction::*;
        let code = &callee.body.code;
        loop {
            self.held = 0;
            self.mark_inlined(&[]);
            let mut next = Some(self.pc + 1);
            match (code.at(self.pc), code.instructions.get(self.pc as usize + 1)) {
                (Load(_, local), _) => self.load_callees_local(callee.base + usize::from(local)),
                (Store(_, local), _) => self.store_callees_local(callee.base + usize::from(local)),
                (Increment(local, amount), _) => {
                    self.load_callees_local(callee.base + usize::from(local));
                    self.push(Value::constant(Kind::Int, amount as u64));
                    self.integer_binary(Kind::Int, BinaryOp::Add);
                    self.store_callees_local(callee.base + usize::from(local));
                }
                (Goto(target), _) => next = Some(target),
                (If(test, target), _) if let Some(is_taken) = self.decide(test) => {
                    next = if is_taken { Some(target) } else { next };
                }
                (Compare(kind, if_nan), Some(&If(test, target)))
                    if test.with_zero && !self.paths.waiting.contains_key(&(self.pc + 1)) =>
                {
                    self.pc += 1;
                    self.compare_and_branch(kind, if_nan, test.condition, target);
                    next = Some(self.pc + 1);
                }
                (Return(_), _) if self.return_to_caller(callee) => return true,
                (Return(_), _) => next = None,
                (Throw, _) => {
                    self.throw();
                    next = None;
                }
                (instruction, _) => self.emit_instruction(instruction),
            }
            if !self.go_on_in_callee(next) {
                return false;
            }
        }
    }

    /// Takes up the path that is furthest behind, which may be the current one. Says whether there is any.
    fn go_on_in_callee(&mut self, next: Option<Pc>) -> bool {
        let first_waiting = self.paths.waiting.keys().next().copied();
        if let Some(next) = next {
            if first_waiting.is_none_or(|first| next < first) {
                self.pc = next;
                return true;
            }
            self.flush();
            let label = self.wait_in_callee(next);
            if first_waiting != Some(next) {
                self.asm.jump(label);
            }
        }
        let Some((pc, (label, state))) = self.paths.waiting.pop_first() else { return false };
        self.asm.bind(label);
        (self.pc, self.state) = (pc, state);
        true
    }

    /// Makes the current state, which has been flushed, one of those in which `target` starts.
    pub(super) fn wait_in_callee(&mut self, target: Pc) -> Label {
        let (mut state, base) = (self.state.clone(), self.callee.as_ref().map_or(0, |callee| callee.base));
        let live = self.body.analysis().live_locals_at(&self.body.code, target);
        for local in (0..self.body.code.max_locals).filter(|&local| !live.contains(local)) {
            state.stack[base + local] = None;
        }
        let waiting = self.paths.waiting.entry(target).or_insert_with(|| (self.asm.label(), state.clone()));
        waiting.1.intersect(&state);
        waiting.0
    }

    fn load_callees_local(&mut self, position: usize) {
        self.push(self.state.stack[position].expect("verified code loads only what it has stored"));
    }

    fn store_callees_local(&mut self, position: usize) {
        let mut value = self.pop();
        // A value may lie only in its own slot, or in a deeper one that does not change.
        if matches!(value.place, Place::Slot(slot) if slot >= self.frame.locals) {
            value.place = Place::Register(self.writable(value));
        }
        let own = Place::Slot(self.home(position));
        self.spill_where(|other| other.place == own);
        self.state.stack[position..][..value.kind.slots()].copy_from_slice(&[Some(value), None][..value.kind.slots()]);
    }

    /// Says whether this is the callee's only path.
    fn return_to_caller(&mut self, callee: &Callee) -> bool {
        let result = callee.body.method.result.map(|ty| self.pop_narrowed(ty));
        self.state.stack.truncate(callee.base);
        if self.paths.waiting.is_empty() && self.paths.returned.is_none() && !self.paths.has_fallback {
            if let Some(mut result) = result {
                if matches!(result.place, Place::Slot(slot) if slot > self.home(callee.base)) {
                    result.place = Place::Register(self.writable(result));
                }
                self.push(result);
            }
            return true;
        }
        // The paths have parted, so the caller's values have left the registers.
        result.into_iter().for_each(|result| self.load_into(result_register(result.kind), result));
        let returned = self.paths.returned.get_or_insert_with(|| (self.asm.label(), self.state.clone()));
        returned.1.intersect(&self.state);
        if !self.paths.waiting.is_empty() {
            self.asm.jump(returned.0);
        }
        false
    }

    fn pop_narrowed(&mut self, ty: Type) -> Value {
        let value = self.pop();
        match value.bits() {
            _ if ty == value.kind.into() => value,
            Some(bits) => Value::constant(Kind::Int, ty.narrow(bits as u64)),
            None => {
                let register = self.writable(value);
                match ty {
                    Type::Boolean => self.asm.alu_immediate(Alu::And, Kind::Int, register, 1),
                    _ => self.asm.load(ty, register, register),
                }
                Value::new(Kind::Int, Place::Register(register))
            }
        }
    }

    /// Out of line: makes the current call, and goes on where its inlined form has ended in the state `after`.
    pub(super) fn call_and_rejoin(&mut self, invoke: Invoke, below: usize, after: &State, done: Label) {
        let target = self.call_target(invoke);
        self.call(target, below);
        if let Some(kind) = invoke.result {
            self.asm.load(kind.into(), result_register(kind), frame::result_register(kind));
        }
        for (register, local, kind) in after.copied_locals() {
            self.load_from_root(kind, register, self.frame_slot(local));
        }
        self.asm.jump(done);
    }
}
