//! Calls of the runtime, out of line, and the sites that describe the frame during any call.

use lanner_bytecode::Kind;
use lanner_vm::compiler::layout::class;
use lanner_vm::compiler::{Continuation, Fault, Link, OnException, Roots, Runtime, Scope, Site, StackSlot};

use super::Emitter;
use crate::frame::{INTEGER_ARGUMENTS, THREAD};
use crate::state::{Place, Value};
use crate::x64::*;

/// An argument of a runtime call. It is never in r11.
#[derive(Clone, Copy)]
pub(super) enum Argument {
    Immediate(u32),
    In(Operand),
}

impl From<u32> for Argument {
    fn from(value: u32) -> Self {
        Argument::Immediate(value)
    }
}

impl From<Register> for Argument {
    fn from(register: Register) -> Self {
        Argument::In(register.into())
    }
}

/// Where in the method a call stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    /// Before the method has taken its monitor.
    Prologue,
    /// Before the instruction at `pc`, whose handlers do not apply.
    Edge,
    Instruction,
}

/// The fast path jumps to `entry`, and binds `resume` where it goes on.
pub(super) struct SlowPath {
    pub entry: Label,
    pub resume: Label,
}

impl<'a> Emitter<'a> {
    /// Emits code after the blocks, for the current instruction, and gives its label.
    pub(super) fn out_of_line(&mut self, emit: impl FnOnce(&mut Self) + 'a) -> Label {
        let (label, block, pc, part) = (self.asm.label(), self.block, self.pc, self.slow_part());
        let (callee, body) = (self.callee.clone(), self.body);
        self.deferred.push(Box::new(move |this| {
            (this.block, this.callee, this.body, this.pc) = (block, callee, body, pc);
            this.mark(part);
            this.asm.bind(label);
            emit(this);
        }));
        label
    }

    /// Out-of-line code that starts in the current state, and must end in it.
    pub(super) fn slow_path(&mut self, emit: impl FnOnce(&mut Self) + 'a) -> SlowPath {
        let (resume, state) = (self.asm.label(), self.state.clone());
        let entry = self.out_of_line(move |this| {
            this.state = state;
            emit(this);
            this.asm.jump(resume);
        });
        SlowPath { entry, resume }
    }

    /// A slow path that makes one call, whose result is in rax on resuming.
    pub(super) fn slow_call<const N: usize>(
        &mut self,
        at: Position,
        entry: Runtime,
        arguments: [Argument; N],
    ) -> SlowPath {
        self.slow_path(move |this| this.call_keeping_state(at, entry, &arguments))
    }

    /// Takes the slow path on a condition, and resumes just after.
    pub(super) fn detour_if(&mut self, when: When, slow: SlowPath) {
        self.asm.jump_if(when, slow.entry);
        self.asm.bind(slow.resume);
    }

    /// Calls an entry that can reach a safepoint, and puts every value back where the state says that it is.
    pub(super) fn call_keeping_state(&mut self, at: Position, entry: Runtime, arguments: &[Argument]) {
        let references = self.state.values().map(|(position, value)| (self.home(position), value));
        let displaced: Vec<_> =
            references.filter(|&(home, value)| value.kind == Kind::Ref && value.place != Place::Slot(home)).collect();
        for &(home, value) in &displaced {
            self.store_in_root(self.frame_slot(home), value);
        }
        self.call_runtime(entry, arguments);
        self.record_site(at, self.depth());
        for (home, value) in displaced {
            match value.place {
                Place::Constant(_) | Place::Object(_) => {}
                Place::Register(register) => self.load_from_root(Kind::Ref, register, self.frame_slot(home)),
                // The local may be dead after its load, and then the collector has not updated it.
                Place::Slot(slot) => {
                    self.store_in_root(self.frame_slot(slot), Value::new(Kind::Ref, Place::Slot(home)));
                }
            }
        }
        self.reload_copies();
    }

    /// After a runtime call, which may have moved objects and has used integer pins for its arguments.
    pub(super) fn reload_copies(&mut self) {
        for (register, local, kind) in self.state.copied_locals().filter(|copy| !copy.0.is_floating()) {
            self.load_from_root(kind, register, self.frame_slot(local));
        }
    }

    pub(super) fn call_runtime(&mut self, entry: Runtime, arguments: &[Argument]) {
        // Passing through the stack is short, and right however the sources and targets overlap.
        for argument in arguments {
            if let Argument::In(source) = *argument {
                self.asm.push(source);
            }
        }
        for (argument, register) in arguments.iter().zip(INTEGER_ARGUMENTS).rev() {
            match *argument {
                Argument::Immediate(value) => self.asm.set(register, value),
                Argument::In(_) => self.asm.pop(register),
            }
        }
        self.asm.call_address(entry.address());
    }

    /// Describes the call just emitted. The references among the first `depth` stack values are in their own slots.
    pub(super) fn record_site(&mut self, at: Position, depth: usize) {
        if self.callee.is_some() {
            return self.record_callees_call(depth);
        }
        let slots = Roots::Slots { base: self.frame.base };
        let (locks, continuation, roots) = match at {
            Position::Prologue => (0, Continuation::Enter, self.argument_roots()),
            _ => (self.body.locks_at(self.pc) as u16, Continuation::Reexecute, slots),
        };
        let scope =
            Scope { method: self.body.method, pc: self.pc, locks, depth: depth as u16, values: Default::default() };
        let on_exception = if at == Position::Instruction { OnException::Dispatch } else { OnException::Propagate };
        let return_offset = self.asm.offset();
        self.sites.push(Site {
            return_offset,
            scopes: Box::new([scope]),
            continuation,
            on_exception,
            roots,
            removed: None,
        });
    }

    /// Liveness would drop a receiver that is needed only for its monitor.
    fn argument_roots(&self) -> Roots {
        let references = self.arguments().filter(|&(_, kind)| kind == Kind::Ref);
        let slots = references.map(|(local, _)| StackSlot::FromRbp(self.frame.offset(local)));
        Roots::Pairs(slots.map(|slot| (slot, slot)).collect())
    }

    pub(super) fn raise(&mut self, fault: Fault, details: &[Argument]) {
        self.call_runtime(Runtime::ThrowFault, &[&[(fault as u32).into()], details].concat());
        self.record_site(Position::Instruction, 0);
    }

    /// The label of code that throws the fault's exception.
    pub(super) fn fault<const N: usize>(&mut self, fault: Fault, details: [Argument; N]) -> Label {
        self.instead_of_faults.unwrap_or_else(|| self.out_of_line(move |this| this.raise(fault, &details)))
    }

    pub(super) fn throw(&mut self) {
        let exception = self.pop();
        let exception = self.non_null(exception);
        self.call_runtime(Runtime::Throw, &[exception.into()]);
        self.record_site(Position::Instruction, 0);
        self.asm.trap();
    }

    /// The instruction's link, if it has one yet. Otherwise this emits code that leaves the ready `LinkWord` in
    /// rax and keeps rcx. The operands must still be on the stack.
    pub(super) fn link(&mut self) -> Option<Link> {
        let arguments = [self.body.method.address().into(), self.pc.into()];
        let Some(link) = self.body.link(self.pc) else {
            let slow = self.slow_call(Position::Instruction, Runtime::Link, arguments);
            self.asm.copy(Kind::Long, RAX, Memory::absolute(self.body.link_address(self.pc)));
            self.asm.test(Kind::Long, RAX);
            self.detour_if(When::GREATER.negated(), slow);
            return None;
        };
        if let Some(needed) = link.uninitialized_class(self.body.code.at(self.pc)) {
            let part = |offset: i32| Memory::absolute(needed.address() + offset as u32);
            let (slow, ready) = (self.slow_call(Position::Instruction, Runtime::Link, arguments), self.asm.label());
            self.asm.alu_immediate(Alu::Compare, Kind::Int, part(class::STATE), class::INITIALIZED as i32);
            self.asm.jump_if(When::EQUAL, ready);
            self.asm.alu(Alu::Compare, Kind::Long, THREAD, part(class::INITIALIZER));
            self.detour_if(When::NOT_EQUAL, slow);
            self.asm.bind(ready);
        }
        Some(link)
    }
}
