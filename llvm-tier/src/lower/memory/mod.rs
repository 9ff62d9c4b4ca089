//! Loads and stores, with their ordering and alias class.
//!
//! The functions here take only numbers, and pointers that the collector ignores. A reference lies either in a field or
//! an element, where `heap_slots` touches it, or elsewhere, where `roots` does.

mod heap_slots;
mod narrow;
mod roots;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::llvm_sys::core::LLVMBuildAtomicRMW;
use inkwell::types::BasicTypeEnum;
use inkwell::values::InstructionOpcode::LShr;
use inkwell::values::{AsValueRef, BasicValue, InstructionValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp, IntPredicate};
use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::FieldRef;
use lanner_vm::compiler::layout::{card, object};

pub use self::heap_slots::HeapSlot;
pub use self::roots::Root;
use super::Lowering;
use super::emit::{Ir, built, result};
use crate::ssa::{Fence, Heap, Order};

/// The header and an array's length. Any more would let a load of a field rise above the check of its class.
pub const DEREFERENCEABLE_BYTES: u64 = object::ARRAY_LENGTH as u64 + 4;

#[derive(Clone, Copy)]
pub enum Access {
    /// Java's memory. Without a `Heap` it may be anywhere.
    Java(Option<Heap>, AtomicOrdering),
    /// The same, where it cannot be atomic. LLVM neither splits nor repeats a volatile access.
    Unaligned(Option<Heap>),
    /// An object's class or an array's length, which are written once.
    Header,
    /// A value's home in the frame.
    Home,
    /// An object's status word.
    Status,
    /// A word of the thread or its lock stack, or a method's entry. The VM changes these unseen by LLVM.
    Vm,
    /// It has one value for as long as the code can read it.
    Invariant,
}

impl Access {
    pub fn java(heap: Option<Heap>, order: Order) -> Access {
        let ordering = match order {
            Order::Plain => AtomicOrdering::Unordered,
            Order::Release => AtomicOrdering::Release,
            Order::Volatile => AtomicOrdering::SequentiallyConsistent,
        };
        Access::Java(heap, ordering)
    }

    pub fn of_field(field: FieldRef, order: Order) -> Access {
        Access::java(Some(Heap::Field(field)), order)
    }

    pub fn of_elements(array: Type) -> Access {
        Access::java(Some(Heap::elements(array)), Order::Plain)
    }
}

impl<'ctx> Lowering<'_, 'ctx> {
    /// Accesses with different names do not overlap.
    pub(super) fn set_alias_class(&self, instruction: InstructionValue<'ctx>, access: Access) {
        let name = match access {
            Access::Java(heap, _) | Access::Unaligned(heap) => match heap {
                Some(Heap::Field(field)) => format!("{field}"),
                Some(Heap::Elements(ty)) => format!("{}[]", ty.name()),
                Some(Heap::Native) => "native".into(),
                None => return,
            },
            Access::Header => "header".into(),
            Access::Home => "home".into(),
            Access::Status => "status".into(),
            Access::Vm => "vm".into(),
            Access::Invariant => return,
        };
        let (context, zero) = (self.ir.context, self.ir.long(0).into());
        let root = context.metadata_node(&[context.metadata_string("java").into()]);
        let class = context.metadata_node(&[context.metadata_string(&name).into(), root.into(), zero]);
        self.ir.annotate(instruction, "tbaa", &[class.into(), class.into(), zero]);
    }

    fn describe(&self, instruction: InstructionValue<'ctx>, access: Access) {
        self.set_alias_class(instruction, access);
        match access {
            Access::Java(_, ordering) => built(instruction.set_atomic_ordering(ordering)),
            Access::Unaligned(_) => {
                built(instruction.set_volatile(true));
                built(instruction.set_alignment(1));
            }
            Access::Header => built(instruction.set_atomic_ordering(AtomicOrdering::Unordered)),
            Access::Status => built(instruction.set_atomic_ordering(AtomicOrdering::Monotonic)),
            Access::Vm => built(instruction.set_volatile(true)),
            Access::Invariant => self.ir.annotate(instruction, "invariant.load", &[]),
            Access::Home => {}
        }
    }

    /// Only this module and those within it may touch a reference.
    fn refuse_reference(&self, ty: BasicTypeEnum<'ctx>) {
        assert!(ty != self.ir.kind_type(Kind::Ref), "a reference is touched through a HeapSlot or a Root");
    }

    pub(super) fn load(&self, ty: Type, address: Ir<'ctx>, access: Access) -> Ir<'ctx> {
        self.load_as(self.ir.storage_type(ty), address, access)
    }

    pub(super) fn load_as(&self, ty: BasicTypeEnum<'ctx>, address: Ir<'ctx>, access: Access) -> Ir<'ctx> {
        self.refuse_reference(ty);
        self.build_load(ty, address, access)
    }

    pub(super) fn store(&self, address: Ir<'ctx>, value: Ir<'ctx>, access: Access) {
        self.refuse_reference(value.get_type());
        self.build_store(address, value, access);
    }

    /// The old value.
    pub(super) fn modify_atomically(&self, op: AtomicRMWBinOp, address: Ir<'ctx>, operand: Ir<'ctx>) -> Ir<'ctx> {
        self.refuse_reference(operand.get_type());
        self.build_modify(op, address, operand)
    }

    /// The old value, and whether it was the expected one.
    pub(super) fn exchange(&self, address: Ir<'ctx>, expected: Ir<'ctx>, new: Ir<'ctx>) -> [Ir<'ctx>; 2] {
        self.refuse_reference(new.get_type());
        self.build_exchange(address, expected, new)
    }

    fn build_load(&self, ty: BasicTypeEnum<'ctx>, address: Ir<'ctx>, access: Access) -> Ir<'ctx> {
        let value = built(self.ir.builder.build_load(ty, address.into_pointer_value(), ""));
        self.describe(instruction(value), access);
        value
    }

    fn build_store(&self, address: Ir<'ctx>, value: Ir<'ctx>, access: Access) {
        let store = built(self.ir.builder.build_store(address.into_pointer_value(), value));
        self.describe(store, access);
    }

    /// Inkwell's own takes no reference.
    fn build_modify(&self, op: AtomicRMWBinOp, address: Ir<'ctx>, operand: Ir<'ctx>) -> Ir<'ctx> {
        let (builder, ordering) = (self.ir.builder.as_mut_ptr(), AtomicOrdering::SequentiallyConsistent.into());
        // SAFETY: the builder is in a block, and it and the values belong to the live context.
        unsafe {
            Ir::new(LLVMBuildAtomicRMW(builder, op.into(), address.as_value_ref(), operand.as_value_ref(), ordering, 0))
        }
    }

    fn build_exchange(&self, address: Ir<'ctx>, expected: Ir<'ctx>, new: Ir<'ctx>) -> [Ir<'ctx>; 2] {
        let (builder, ordering) = (&self.ir.builder, AtomicOrdering::SequentiallyConsistent);
        let pair = built(builder.build_cmpxchg(address.into_pointer_value(), expected, new, ordering, ordering));
        [0, 1].map(|index| built(builder.build_extract_value(pair, index, "")))
    }

    /// Tells LLVM that a load has given null or the start of an object.
    fn promise_object_or_null(&self, loaded: Ir<'ctx>) {
        let extent = self.ir.long(DEREFERENCEABLE_BYTES as i64);
        self.ir.annotate(instruction(loaded), "align", &[self.ir.long(8).into()]);
        self.ir.annotate(instruction(loaded), "dereferenceable_or_null", &[extent.into()]);
    }

    fn promise_non_null(&self, loaded: Ir<'ctx>) {
        self.ir.annotate(instruction(loaded), "nonnull", &[]);
    }

    /// Tells the collector that the slot at `address` may now hold a young object.
    fn mark_card(&self, address: Ir<'ctx>) {
        if address.get_type() == self.ir.kind_type(Kind::Ref) {
            self.call_leaf("mark_card", &[address]);
            return;
        }
        // What lies outside the heap does not move, so its card may be computed anywhere.
        let ir = &self.ir;
        let cards = ir.module.get_global("cards").expect("the prelude declares it").as_pointer_value().into();
        let index = ir.binary(LShr, ir.address_of(address, Kind::Long), ir.long(card::SHIFT.into()));
        let dirty = ir.context.i8_type().const_int(card::DIRTY.into(), false).into();
        self.store(ir.index(cards, Type::Byte, index, false), dirty, Access::Vm);
    }

    pub(super) fn fence(&self, fence: Fence) {
        let ordering = match fence {
            Fence::Acquire => AtomicOrdering::Acquire,
            Fence::Release => AtomicOrdering::Release,
            Fence::Full => AtomicOrdering::SequentiallyConsistent,
        };
        built(self.ir.builder.build_fence(ordering, false, ""));
    }

    /// A register is read anew after each call, so that no copy of it is saved across one.
    pub(super) fn register(&self, name: &str) -> Ir<'ctx> {
        let (ir, context) = (&self.ir, self.ir.context);
        let read = ir.declare_intrinsic("llvm.read_register", &[ir.kind_type(Kind::Long)]);
        let name = context.metadata_node(&[context.metadata_string(name).into()]);
        let call = built(ir.builder.build_call(read, &[name.into()], ""));
        // The prelude's `Select` has the wanted effects: it reads only what no load or store can reach.
        let memory = Attribute::get_named_enum_kind_id("memory");
        let effects = self.routine("Select").get_enum_attribute(AttributeLoc::Function, memory);
        if let Some(effects) = effects {
            call.add_attribute(AttributeLoc::Function, effects);
        }
        result(call)
    }

    /// The address of a field of the thread.
    pub(super) fn thread(&self, offset: i32) -> Ir<'ctx> {
        self.ir.offset(self.ir.pointer_to(self.register("r15")), offset)
    }

    pub(super) fn has_stack_room(&self) -> Ir<'ctx> {
        let limit = self.load(Type::Long, self.thread(lanner_vm::compiler::layout::thread::STACK_LIMIT), Access::Vm);
        self.ir.compare(IntPredicate::UGE, self.register("rsp"), limit)
    }
}

pub fn instruction(value: Ir) -> InstructionValue {
    value.as_instruction_value().expect("a load is an instruction")
}
