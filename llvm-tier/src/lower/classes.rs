//! Subtype tests and method selection, over the tables that `layout::class` describes.

use inkwell::AtomicOrdering;
use inkwell::values::InstructionOpcode::{And, Or};
use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::layout::{class, object};
use lanner_vm::compiler::{ClassFact, ClassRef, Dispatch, MethodRef};

use super::Lowering;
use super::emit::Ir;
use super::memory::{Access, Root};

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn class_of(&self, object: Ir<'ctx>) -> Ir<'ctx> {
        self.load(Type::Int, self.ir.offset(object, object::CLASS), Access::Header)
    }

    /// The 32-bit word at `offset` from the 32-bit address `base`.
    fn word(&self, base: Ir<'ctx>, offset: i32) -> Ir<'ctx> {
        self.load(Type::Int, self.ir.offset(self.ir.pointer_to(base), offset), Access::Invariant)
    }

    pub(super) fn element_class(&self, array_class: Ir<'ctx>) -> Ir<'ctx> {
        self.word(array_class, class::ELEMENT_CLASS)
    }

    pub(super) fn array_class(&self, class: Ir<'ctx>) -> Ir<'ctx> {
        let address = self.ir.offset(self.ir.pointer_to(class), class::ARRAY_CLASS);
        self.load(Type::Int, address, Access::Java(None, AtomicOrdering::Acquire))
    }

    pub(super) fn class_fact(&self, class: Ir<'ctx>, fact: ClassFact) -> Ir<'ctx> {
        let address = self.ir.offset(self.ir.pointer_to(class), class::FACTS + fact as i32);
        self.ir.is_nonzero(self.load(Type::Byte, address, Access::Invariant))
    }

    pub(super) fn mirror(&self, class: Ir<'ctx>) -> Ir<'ctx> {
        self.load_non_null_root(Root::constant(self.ir.pointer_to(self.word(class, class::MIRROR_SLOT))))
    }

    /// Or is being initialized by this thread.
    pub(super) fn is_initialized(&self, class: Ir<'ctx>) -> Ir<'ctx> {
        let address = self.ir.offset(self.ir.pointer_to(class), class::STATE);
        let state = self.load(Type::Int, address, Access::Java(None, AtomicOrdering::Acquire));
        let address = self.ir.offset(self.ir.pointer_to(class), class::INITIALIZER);
        let initializer = self.load(Type::Long, address, Access::Java(None, AtomicOrdering::Monotonic));
        let is_done = self.ir.equals(state, self.ir.int(class::INITIALIZED as i32));
        self.ir.binary(Or, is_done, self.ir.equals(initializer, self.register("r15")))
    }

    pub(super) fn has_finalizer(&self, class: Ir<'ctx>) -> Ir<'ctx> {
        let address = self.ir.offset(self.ir.pointer_to(class), class::HAS_FINALIZER);
        self.ir.is_nonzero(self.load(Type::Byte, address, Access::Invariant))
    }

    /// One half of `class`'s secondary entry for `supertype`.
    fn secondary_entry(&self, class: Ir<'ctx>, supertype: Ir<'ctx>, half: i32) -> Ir<'ctx> {
        let ir = &self.ir;
        let index = ir.binary(And, self.word(supertype, class::SECONDARY_ID), self.word(class, class::SECONDARY_MASK));
        let table = ir.pointer_to(self.word(class, class::SECONDARY_TABLE));
        let entry = ir.index(table, Type::Long, ir.zero_extend(index, Kind::Long), false);
        self.load(Type::Int, ir.offset(entry, 4 * half), Access::Invariant)
    }

    /// `known` is the supertype, if that is a constant.
    pub(super) fn is_subtype(&mut self, class: Ir<'ctx>, supertype: Ir<'ctx>, known: Option<ClassRef>) -> Ir<'ctx> {
        let found = match known.map(|known| (known.is_final(), known.display_offset())) {
            Some((true, _)) => class,
            Some((_, Some(offset))) => self.word(class, offset),
            Some((_, None)) => self.secondary_entry(class, supertype, 0),
            None => {
                let in_display = |this: &mut Self, secondary| {
                    let (ir, offset) = (&this.ir, this.word(supertype, class::DISPLAY_OFFSET));
                    ir.proceed_if(ir.is_nonzero(offset), secondary);
                    let place = ir.index(ir.pointer_to(class), Type::Byte, ir.zero_extend(offset, Kind::Long), false);
                    this.load(Type::Int, place, Access::Invariant)
                };
                self.either_value(in_display, |this| this.secondary_entry(class, supertype, 0))
            }
        };
        self.ir.equals(found, supertype)
    }

    pub(super) fn is_instance(
        &mut self,
        object: Ir<'ctx>,
        class: Ir<'ctx>,
        known: Option<ClassRef>,
        if_null: bool,
    ) -> Ir<'ctx> {
        let of_object = |this: &mut Self, null| {
            let present = this.ir.next_block();
            this.ir.branch(this.ir.is_nonzero(object), [(present, 8), (null, 1)]);
            this.ir.enter(present);
            this.is_subtype(this.class_of(object), class, known)
        };
        self.either_value(of_object, |this| this.ir.truth(if_null))
    }

    pub(super) fn select_method(&mut self, resolved: MethodRef, class: Ir<'ctx>) -> Ir<'ctx> {
        match resolved.dispatch {
            Dispatch::Direct => self.method_constant(resolved),
            Dispatch::Vtable(index) => self.word(class, class::VTABLE + 4 * index as i32),
            Dispatch::Itable(index) => {
                let interface = self.class_constant(resolved.holder);
                self.word(self.secondary_entry(class, interface, 1), 4 * index as i32)
            }
        }
    }
}
