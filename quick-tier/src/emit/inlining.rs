//! Calls that are replaced by a few instructions: intrinsics, accessors and empty methods. `kernels.rs` has the rest.
//!
//! None needs a frame. The receiver has been checked, so only a lack of memory for a finalizer could throw.

use std::collections::BTreeMap;

use lanner_bytecode::{Instruction, Kind, Pc, Type};
use lanner_policy::Level;
use lanner_vm::compiler::layout::{LOWEST_STATIC_OFFSET, class, object};
use lanner_vm::compiler::notes::{Inlining, Verdict};
use lanner_vm::compiler::{Body, BodyRef, Dispatch, Intrinsic, Link, MethodRef, Query, Task};

use super::Emitter;
use super::slots::{HeapSlot, RootSlot};
use super::type_checks::ClassOperand;
use crate::shortcut::{self, Shortcut};
use crate::x64::*;

/// In instructions: a setter.
const LONGEST_ACCESSOR: usize = 4;

/// At level 3 each callee has to gather its own profile, unless it only hands its arguments to a blackhole.
pub(super) fn plan_shortcuts(task: &Task, query: &mut Query) -> BTreeMap<Pc, Shortcut> {
    let body = task.body;
    let is_simpler = |query: &Query, pc| match body.link(pc) {
        Some(Link::Call { method, .. }) => {
            let is_accessor = |it: &Body| match it.code.instructions[..] {
                [_] | [_, Instruction::RegisterFinalizer, _] => true,
                _ => it.is_trivial() && it.code.instructions.len() > 2,
            };
            let method = query.current(method);
            method.intrinsic.is_some()
                || (method.dispatch == Dispatch::Direct && method.body().is_some_and(|body| is_accessor(&body)))
        }
        _ => true,
    };
    let is_profiling = task.level == Level::Profiling;
    if is_profiling && !query.has_blackholes() {
        return BTreeMap::new();
    }
    let plan = |pc| if is_simpler(query, pc) { None } else { Some((pc, shortcut::plan(query, &body, pc)?)) };
    let all = (0..body.code.instructions.len() as Pc).filter_map(plan);
    all.filter(|(_, shortcut)| !is_profiling || shortcut.only_consumes).collect()
}

impl Emitter<'_> {
    /// Has done the call's work if the verdict is to inline. Unless it has an exit, its operands end at `exit`.
    pub(super) fn try_inline(&mut self, callee: MethodRef, exit: Option<usize>) -> Verdict {
        // It is read once, since the callee's first call may come at any time.
        let body = callee.body();
        let may_be_accessor = body.is_some_and(|body| body.code.instructions.len() <= LONGEST_ACCESSOR);
        if let Some(depth) = exit.filter(|_| may_be_accessor || callee.intrinsic.is_some()) {
            self.allow_exit(depth);
        }
        let verdict = self.replace_call(callee, body);
        if verdict.is_inlined() {
            self.query.rely_on_bytecode(callee);
        }
        verdict
    }

    fn replace_call(&mut self, callee: MethodRef, body: Option<BodyRef>) -> Verdict {
        let limits = &self.query.flags().optimizer;
        match body {
            _ if callee.intrinsic.is_some_and(|intrinsic| self.try_intrinsic(intrinsic, callee)) => Verdict::Intrinsic,
            _ if self.try_kernel(callee) => Verdict::Intrinsic,
            None if callee.bytecode_size == 0 => Verdict::Native,
            None => Verdict::NeverExecuted,
            Some(body) if body.code.instructions.len() > LONGEST_ACCESSOR || callee.access.is_synchronized() => {
                Verdict::NotAnAccessor
            }
            Some(_) if !limits.inline => Verdict::Disabled,
            Some(_) if callee.bytecode_size > limits.c1_max_inline_size => Verdict::NotAnAccessor,
            Some(_) if self.query.inlining_command(callee) == Some(false) => Verdict::BarredByCommand,
            Some(body) => {
                self.mark_inlined(&[(callee, 0)]);
                let is_inlined = self.try_accessor(&body);
                self.mark_inlined(&[]);
                if is_inlined { Verdict::Accessor } else { Verdict::NotAnAccessor }
            }
        }
    }

    /// Tells the logs what became of the current call. Without a `target` they name the declared method.
    pub(super) fn note_call(&self, target: Option<MethodRef>, verdict: Verdict) {
        let (caller, pc) = (self.body.method, self.pc);
        let (callee, verdict) = match self.body.link(pc) {
            Some(Link::Call { method, .. }) => (target.or(Some(method)), verdict),
            _ if verdict == Verdict::NoStaticBinding => (None, Verdict::NotLinked),
            _ => (target, verdict),
        };
        let depth = self.callees().count();
        self.query.notes().calls.push(Inlining { caller, pc, depth, callee, verdict, count: None, receiver: None });
    }

    fn try_accessor(&mut self, body: &Body) -> bool {
        use Instruction::*;
        let callee = body.method;
        let field_at = |pc| match body.link(pc) {
            Some(Link::Field(field)) if !callee.access.is_static() => Some(field),
            _ => None,
        };
        match (&body.code.instructions[..], callee.arguments.len()) {
            ([Return(None)], _) => self.drop_slots(callee.argument_slots.into()),
            ([_, RegisterFinalizer, _], _) => self.register_finalizer(),
            (&[Load(_, 0), GetField(ty, _), Return(_)], 1) if callee.result == Some(ty) && field_at(1).is_some() => {
                self.read_field(ty, field_at(1));
            }
            (&[Load(_, 0), Load(_, 1), PutField(ty, _), Return(None)], 2) if field_at(2).is_some() => {
                self.write_field(ty, field_at(2));
            }
            _ => return false,
        }
        true
    }

    pub(super) fn try_intrinsic(&mut self, intrinsic: Intrinsic, callee: MethodRef) -> bool {
        match intrinsic {
            Intrinsic::Sqrt => {
                self.in_place(|this, register| this.asm.sse(Sse::Sqrt, Kind::Double, register, register))
            }
            Intrinsic::Abs(kind) if kind.is_floating() => self.in_place(|this, it| this.clear_sign(kind, it)),
            Intrinsic::Abs(kind) => self.in_place(|this, register| {
                this.asm.copy(kind, RAX, register);
                this.asm.unary(Unary::Negate, kind, register);
                this.asm.copy_if(When::LESS, kind, register, RAX);
            }),
            Intrinsic::Min(kind) if !kind.is_floating() => self.replace_left_if(When::GREATER),
            Intrinsic::Max(kind) if !kind.is_floating() => self.replace_left_if(When::LESS),
            Intrinsic::RawBits(kind) => self.reinterpret(kind),
            Intrinsic::GetThreadRoot(root) => self.push_from_root(Kind::Ref, RootSlot::of_thread(root)),
            Intrinsic::GetClass => self.in_place(|this, register| {
                this.asm.copy(Kind::Int, RAX, register.at(object::CLASS));
                this.asm.copy(Kind::Int, RAX, RAX.at(class::MIRROR_SLOT));
                this.load_from_root(Kind::Ref, register, RootSlot::addressed_by(RAX));
            }),
            Intrinsic::LoadFence | Intrinsic::StoreFence | Intrinsic::Nothing => {
                self.drop_slots(callee.argument_slots.into())
            }
            // This tier computes each value where the bytecode does, used or not.
            Intrinsic::Blackhole => self.drop_slots(callee.argument_slots.into()),
            Intrinsic::IsInstance
                if let Some(class) = self.mirrored_class_at(self.depth() - 2).filter(|class| !class.is_primitive()) =>
            {
                self.test_instance(2, |_| ClassOperand::Known(class))
            }
            // At level 3 the test would count the object's class as the call's receiver.
            Intrinsic::IsInstance if self.profile.is_none() => {
                let mirror = self.peek(2);
                let class = HeapSlot::field(self.readable(mirror), self.query.mirrored_class_field());
                self.load_from_heap(RAX, class);
                self.test_instance(2, |_| ClassOperand::InRax)
            }
            Intrinsic::AllocateInstance
                if let Some(class) = self.mirrored_class_at(self.depth() - 1)
                    && self.query.allocates_without_checks(class) =>
            {
                self.drop_slots(2);
                self.allocate_instance(ClassOperand::Known(class))
            }
            Intrinsic::SpinWait => self.asm.pause(),
            Intrinsic::FullFence => {
                self.drop_slots(callee.argument_slots.into());
                self.asm.fence();
            }
            // A boolean may be any byte in memory, and the native normalizes it.
            Intrinsic::UnsafeGet { ty, .. } if ty != Type::Boolean => {
                let slot = self.pop_unsafe_slot(ty);
                self.push_from_heap(slot);
            }
            Intrinsic::UnsafePut { ty, volatile } => {
                let (value, slot) = (self.pop(), self.pop_unsafe_slot(ty));
                self.store_in_heap(slot, value);
                if volatile {
                    self.asm.fence();
                }
            }
            Intrinsic::CompareAndSet(ty) => {
                self.unsafe_compare_and_swap(ty);
                self.push_loaded(Type::Boolean, RCX);
            }
            Intrinsic::CompareAndExchange(ty) => {
                self.unsafe_compare_and_swap(ty);
                self.push_loaded(ty, RAX);
            }
            _ => return false,
        }
        true
    }

    /// Replaces the top value by another of its kind.
    fn in_place(&mut self, emit: impl FnOnce(&mut Self, Register)) {
        let value = self.pop();
        let register = self.writable(value);
        emit(self, register);
        self.push_register(value.kind, register);
    }

    fn replace_left_if(&mut self, when: When) {
        let right = self.pop();
        let operand = self.operand(right);
        self.in_place(|this, left| {
            this.asm.alu(Alu::Compare, right.kind, left, operand);
            this.asm.copy_if(when, right.kind, left, operand);
        });
    }

    fn reinterpret(&mut self, from: Kind) {
        let to = match from {
            Kind::Int => Kind::Float,
            Kind::Float => Kind::Int,
            Kind::Double => Kind::Long,
            Kind::Long | Kind::Ref => Kind::Double,
        };
        let value = self.pop();
        let (source, result) = (self.readable(value), self.temporary(to));
        self.asm.move_bits(from, result, source);
        self.push_register(to, result);
    }

    /// Pops an offset, an object or null, and the `Unsafe` itself. Uses rdx and r11.
    fn pop_unsafe_slot(&mut self, ty: Type) -> HeapSlot {
        let (offset, base) = (self.pop(), self.pop());
        self.drop_slots(1);
        self.load_into(RDX, offset);
        self.load_into(R11, base);
        if offset.bits().is_some_and(|offset| offset < LOWEST_STATIC_OFFSET.into()) {
            self.asm.alu(Alu::Add, Kind::Long, RDX, R11);
            return HeapSlot::addressed_by(ty, RDX);
        }
        let (in_object, done) = (self.asm.label(), self.asm.label());
        self.asm.alu_immediate(Alu::Compare, Kind::Long, RDX, LOWEST_STATIC_OFFSET);
        self.asm.jump_if(When::BELOW, in_object);
        self.asm.test(Kind::Ref, R11);
        self.asm.jump_if(When::EQUAL, done);
        let mirrors = self.query.class_class().address() as i32;
        self.asm.alu_immediate(Alu::Compare, Kind::Int, R11.at(object::CLASS), mirrors);
        self.asm.jump_if(When::EQUAL, done);
        self.asm.bind(in_object);
        self.asm.alu(Alu::Add, Kind::Long, RDX, R11);
        self.asm.bind(done);
        HeapSlot::addressed_by(ty, RDX)
    }

    /// Leaves the value found in rax, and whether it was replaced in the low byte of rcx.
    fn unsafe_compare_and_swap(&mut self, ty: Type) {
        let (new, expected) = (self.pop(), self.pop());
        self.load_into(RCX, new);
        self.load_into(RAX, expected);
        self.held = 0;
        let slot = self.pop_unsafe_slot(ty);
        self.compare_and_swap_in_heap(slot);
    }
}
