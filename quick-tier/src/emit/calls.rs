//! Calls of Java methods: finding the target, and passing the arguments.

use std::mem::offset_of;

use lanner_bytecode::{Invoke, InvokeKind, Kind, Type};
use lanner_vm::compiler::layout::{class, method, object};
use lanner_vm::compiler::notes::Verdict;
use lanner_vm::compiler::{ClassRef, Dispatch, Fault, FieldRef, HandleOffsets, Link, Method, MethodRef, Runtime};

use super::Emitter;
use super::slots::{HeapSlot, RootSlot};
use super::slow_paths::Position;
use super::type_checks::ClassOperand;
use crate::frame::{self, CALLEE};
use crate::x64::*;

const CALLS_CELL: usize = 0;

#[derive(Clone, Copy)]
pub(super) enum Target {
    Known(MethodRef),
    InRax,
}

impl Emitter<'_> {
    pub(super) fn invoke(&mut self, invoke: Invoke) {
        use InvokeKind::*;
        let depth = self.depth();
        let below = depth - usize::from(invoke.argument_slots);
        if let Some((body, index)) = self.likely_callee(invoke) {
            return self.inline_likely(invoke, body, index);
        }
        // The interpreter would need the member name, which is about to be popped.
        let has_exit = self.known_handle_target(invoke).inspect(|_| self.allow_exit(depth)).is_some();
        let exit = (!has_exit).then_some(depth);
        let target = self.call_target(invoke);
        self.held = 0;
        let (callee, verdict) = match (target, invoke.kind) {
            (Target::Known(callee), _) => {
                let callee = self.query.current(callee);
                (Some(callee), self.try_inline(callee, exit))
            }
            (_, Basic | LinkToStatic | LinkToSpecial | LinkToVirtual) => (None, Verdict::UnknownHandle),
            _ => (None, Verdict::NoStaticBinding),
        };
        if let Some(body) = callee.filter(|_| !verdict.is_inlined()).and_then(|callee| self.inlinable(callee, below)) {
            exit.into_iter().for_each(|depth| self.allow_exit(depth));
            return self.inline(body, below, false);
        }
        self.note_call(callee, verdict);
        if verdict.is_inlined() {
            return;
        }
        self.call(target, below);
        if let Some(kind) = invoke.result {
            self.push_loaded(kind.into(), frame::result_register(kind));
        }
    }

    pub(super) fn call_target(&mut self, invoke: Invoke) -> Target {
        use InvokeKind::*;
        let slots = usize::from(invoke.argument_slots);
        match invoke.kind {
            Static | Special | Dynamic | Handle => self.direct_target(invoke, slots),
            Virtual | Interface => self.selected_target(slots),
            Basic | LinkToStatic | LinkToSpecial | LinkToVirtual => match self.known_handle_target(invoke) {
                Some(callee) => {
                    self.drop_slots(usize::from(invoke.kind != Basic));
                    if matches!(invoke.kind, LinkToSpecial | LinkToVirtual) {
                        self.check_receiver(slots - 1);
                    }
                    Target::Known(callee)
                }
                None => self.handle_target(invoke.kind, slots),
            },
        }
    }

    /// The arguments are all that the stack has above `below`.
    pub(super) fn call(&mut self, target: Target, below: usize) {
        self.pass_arguments(self.depth() - below);
        match target {
            Target::Known(callee) => self.asm.set(CALLEE, callee.original().address()),
            Target::InRax => self.asm.load(Type::Int, CALLEE, RAX),
        }
        self.asm.call(CALLEE.at(method::ENTRY));
        self.record_site(Position::Instruction, below);
    }

    /// Pops arguments into their places, and readies the state for a call that keeps no register. Keeps rax.
    pub(super) fn pass_arguments(&mut self, slots: usize) {
        let arguments = self.state.stack.split_off(self.depth() - slots);
        self.spill_for_call();
        let mut place_of = frame::argument_places(RSP, 0);
        for value in arguments.into_iter().flatten() {
            match place_of(value.kind) {
                Operand::Register(register) => {
                    self.load_into(register, value);
                    self.state.copies[register.index()] = None;
                }
                Operand::Memory(place) => self.store_in_root(RootSlot::stack_argument(place), value),
            }
        }
        self.state.forget_copies();
    }

    pub(super) fn check_receiver(&mut self, slots: usize) {
        let receiver = self.peek(slots);
        if !self.is_non_null(receiver) {
            self.non_null(receiver);
        }
    }

    /// Also pushes the appendix, if the call may have one.
    fn direct_target(&mut self, invoke: Invoke, slots: usize) -> Target {
        let (kind, link) = (invoke.kind, self.link());
        if let Some(interface) = self.body.required_of_special_receiver(invoke) {
            let receiver = self.peek(slots);
            let receiver = self.non_null(receiver);
            self.asm.copy(Kind::Int, RCX, receiver.at(object::CLASS));
            self.require_interface(interface, Fault::ForeignReceiver);
        } else if kind.has_receiver() {
            self.check_receiver(slots);
        }
        match self.body.code.takes_segment(self.pc) {
            true => self.count_class_on_stack(slots - 1),
            false => self.count_cell(CALLS_CELL),
        }
        if let Some(Link::Call { method, appendix, .. }) = link {
            match appendix.map(|slot| (slot, self.linked_object())) {
                Some((_, Some(constant))) => self.push_constant(Kind::Ref, constant),
                Some((slot, None)) => self.push_from_root(Kind::Ref, RootSlot::global(slot)),
                None => {}
            }
            return Target::Known(method);
        }
        if matches!(kind, InvokeKind::Dynamic | InvokeKind::Handle) {
            // An adapter that takes no appendix ignores the extra null.
            let loaded = self.asm.label();
            self.asm.copy(Kind::Long, RCX, RAX);
            self.asm.shift(Shift::Unsigned, Kind::Long, RCX, 32);
            self.asm.jump_if(When::EQUAL, loaded);
            self.load_from_root(Kind::Ref, RCX, RootSlot::addressed_by(RCX));
            self.asm.bind(loaded);
            self.push_loaded(Type::Ref, RCX);
        }
        Target::InRax
    }

    fn selected_target(&mut self, slots: usize) -> Target {
        let Some(Link::Call { method, interface, .. }) = self.link() else { return self.late_selected_target(slots) };
        if method.dispatch == Dispatch::Direct
            && interface.is_none()
            && !method.holder.is_interface()
            && self.profile.is_none()
        {
            self.check_receiver(slots);
            return Target::Known(method);
        }
        let class = self.object_at(self.depth() - slots).map(|object| object.class);
        let class =
            class.filter(|class| interface.into_iter().chain([method.holder]).all(|it| class.is_subtype_of(it)));
        if let Some(selected) = class.and_then(|class| class.select(method)).filter(|it| it.body().is_some()) {
            return Target::Known(selected);
        }
        let receiver = self.peek(slots);
        self.receiver_class(receiver);
        // The verifier does not check interface types.
        for required in interface.into_iter().chain(method.holder.is_interface().then_some(method.holder)) {
            self.require_interface(required, Fault::NotImplemented);
        }
        match method.dispatch {
            Dispatch::Direct => return Target::Known(method),
            Dispatch::Vtable(index) => self.asm.copy(Kind::Int, RAX, RCX.at(class::VTABLE + 4 * index as i32)),
            Dispatch::Itable(index) => {
                self.asm.copy(Kind::Int, RAX, R11.at(4).indexed(RDX, 8));
                self.asm.copy(Kind::Int, RAX, RAX.at(4 * index as i32));
            }
        }
        Target::InRax
    }

    fn require_interface(&mut self, interface: ClassRef, fault: Fault) {
        let lacks_it = self.fault(fault, [RCX.into(), interface.address().into()]);
        self.jump_unless_subtype(ClassOperand::Known(interface), lacks_it);
    }

    /// The `LinkWord` is in rax.
    fn late_selected_target(&mut self, slots: usize) -> Target {
        let receiver = self.peek(slots);
        self.receiver_class(receiver);
        self.flush();
        self.asm.load(Type::Int, RBX, RAX);
        let (lacks_it, checked) = (self.fault(Fault::NotImplemented, [RCX.into(), RAX.into()]), self.asm.label());
        self.asm.shift(Shift::Unsigned, Kind::Long, RAX, 32);
        self.asm.jump_if(When::EQUAL, checked);
        self.jump_unless_subtype(ClassOperand::InRax, lacks_it);
        self.asm.bind(checked);
        self.select()
    }

    /// Selects for the method in rbx and the class in rcx. The stack is flushed, so the temporaries are free, and a
    /// C function keeps rbx and r13.
    fn select(&mut self) -> Target {
        let no_method = self.out_of_line(|this| {
            this.asm.copy(Kind::Int, RAX, RBX.at(offset_of!(Method, holder) as i32));
            this.raise(Fault::NotImplemented, &[R13.into(), RAX.into()]);
        });
        self.state.forget_copies();
        self.asm.copy(Kind::Int, R13, RCX);
        self.asm.copy(Kind::Int, RDI, RBX);
        self.asm.copy(Kind::Int, RSI, RCX);
        self.asm.call_address(Runtime::Select.address());
        self.asm.test(Kind::Int, RAX);
        self.asm.jump_if(When::EQUAL, no_method);
        Target::InRax
    }

    /// Leaves the value of the last field in rax.
    fn follow_fields(&mut self, mut object: Register, fields: &[FieldRef]) {
        for &field in fields {
            self.load_from_heap(RAX, HeapSlot::field(object, field));
            object = RAX;
        }
    }

    fn handle_target(&mut self, kind: InvokeKind, slots: usize) -> Target {
        let HandleOffsets { form, vmentry, method, target } = self.query.handle_offsets();
        self.count_cell(CALLS_CELL);
        let path = [form, vmentry, method, target];
        let (start, path) =
            if kind == InvokeKind::Basic { (self.peek(slots), &path[..]) } else { (self.pop(), &path[2..]) };
        let start = self.non_null(start);
        self.follow_fields(start, path);
        match kind {
            InvokeKind::LinkToSpecial => self.check_receiver(slots - 1),
            InvokeKind::LinkToVirtual => {
                let receiver = self.peek(slots - 1);
                let receiver = self.non_null(receiver);
                self.asm.copy(Kind::Int, RCX, receiver.at(object::CLASS));
                self.flush();
                self.asm.copy(Kind::Int, RBX, RAX);
                return self.select();
            }
            _ => {}
        }
        Target::InRax
    }
}
