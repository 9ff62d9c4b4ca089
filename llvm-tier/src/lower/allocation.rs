//! New objects, arrays and boxes.

use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode::{Add, And, Mul, Sub};
use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::layout::{object, thread};
use lanner_vm::compiler::{BoxCache, ClassRef, Form, OnException};

use super::Lowering;
use super::emit::{Ir, built, result};
use super::memory::{Access, Root};
use crate::ssa::{Fence, Graph, Order, State};

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn allocate(&mut self, form: Form, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        if let Form::Box(cache) = form { self.value_of(cache, args[0]) } else { self.allocate_blank(form) }
    }

    fn allocate_blank(&mut self, form: Form) -> Ir<'ctx> {
        let length = if let Form::Array(_, length) = form { length as i32 } else { 0 };
        let args = [self.ir.long(form.size().into()), self.class_constant(form.class()), self.ir.int(length)];
        result(self.call_leaf("allocate", &args))
    }

    fn value_of(&mut self, cache: BoxCache, value: Ir<'ctx>) -> Ir<'ctx> {
        let from_cache = |this: &mut Self, outside| {
            let ir = &this.ir;
            let (index, inside) = (ir.binary(Sub, value, ir.like(value, cache.lowest.into())), ir.next_block());
            ir.branch(
                ir.compare(IntPredicate::ULT, index, ir.like(value, cache.count.into())),
                [(inside, 1), (outside, 1)],
            );
            ir.enter(inside);
            let slot = this.static_slot(cache.cache);
            let boxes = this.load_non_null_slot(slot);
            this.load_non_null_slot(this.element_slot(boxes, index))
        };
        self.either_value(from_cache, |this| {
            let boxed = this.allocate_blank(Form::Box(cache));
            this.store_field(cache.value, Order::Plain, &[boxed, value], false);
            this.call_leaf("publish", &[boxed]);
            boxed
        })
    }

    /// Takes zeroed memory from the thread's buffer if that has room.
    pub(super) fn new_array(&mut self, element: Type, args: &[Ir<'ctx>], state: State) -> Ir<'ctx> {
        let from_buffer = |this: &mut Self, slow| {
            let ir = &this.ir;
            let data_size =
                ir.binary(Mul, ir.zero_extend(args[1], Kind::Long), ir.long(object::stored_size(element) as i64));
            let size =
                ir.binary(And, ir.binary(Add, data_size, ir.long(i64::from(object::ARRAY_DATA) + 7)), ir.long(-8));
            let array = this.load_bare_root(Root::of_thread(this.thread(thread::ALLOCATION_TOP)));
            let top = ir.index(array, Type::Byte, size, false);
            let end = this.load_bare_root(Root::of_thread(this.thread(thread::ALLOCATION_END)));
            ir.proceed_if(ir.compare(IntPredicate::ULE, top, end), slow);
            this.store_root(Root::of_thread(this.thread(thread::ALLOCATION_TOP)), top);
            for (&word, offset) in args.iter().zip([object::CLASS, object::ARRAY_LENGTH]) {
                this.store(ir.offset(array, offset), word, Access::Header);
            }
            this.fence(Fence::Release);
            array
        };
        self.either_value(from_buffer, |this| {
            this.allocate_in_vm("NewArray", &[args[0], args[1], this.homes_to_clobber()], state)
        })
    }

    pub(super) fn clone_object(&mut self, original: Ir<'ctx>, state: State) -> Ir<'ctx> {
        let in_buffer = |this: &mut Self, slow| {
            let copy = result(this.call_leaf("CloneInBuffer", &[original]));
            this.ir.proceed_if(this.ir.is_nonzero(copy), slow);
            copy
        };
        self.either_value(in_buffer, |this| this.allocate_in_vm("Clone", &[original], state))
    }

    pub(super) fn allocate_in_vm(&mut self, routine: &str, args: &[Ir<'ctx>], state: State) -> Ir<'ctx> {
        result(self.call_runtime(routine, args, state, OnException::Dispatch))
    }

    pub(super) fn new_multi_array(&mut self, class: ClassRef, lengths: &[Ir<'ctx>], state: State) -> Ir<'ctx> {
        let (class, ir) = (self.class_constant(class), &self.ir);
        // Only an `alloca` in the entry block has a fixed place in the frame.
        let (entry, at_entry) = (self.blocks[&Graph::ENTRY], ir.context.create_builder());
        match entry.get_first_instruction() {
            Some(first) => at_entry.position_before(&first),
            None => at_entry.position_at_end(entry),
        }
        let slots =
            built(at_entry.build_alloca(ir.context.i64_type().array_type(lengths.len() as u32), "lengths")).into();
        for (index, &length) in lengths.iter().enumerate() {
            self.store(ir.offset(slots, 8 * index as i32), ir.zero_extend(length, Kind::Long), Access::Vm);
        }
        let args = [class, ir.int(lengths.len() as i32), slots];
        self.allocate_in_vm("NewMultiArray", &args, state)
    }
}
