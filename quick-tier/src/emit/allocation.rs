//! Objects and arrays, from the thread's buffer of zeroed memory.

use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::Runtime;
use lanner_vm::compiler::layout::{class, object, thread};

use super::Emitter;
use super::slots::HeapSlot;
use super::slow_paths::Position;
use super::type_checks::ClassOperand;
use crate::frame::THREAD;
use crate::state::{Place, Value};
use crate::x64::*;

/// Longer arrays, and negative lengths, go to the runtime.
const MAX_INLINE_LENGTH: i32 = 1 << 20;

impl Emitter<'_> {
    /// Takes the number of bytes in rcx, and leaves the object in rax.
    fn bump(&mut self, class: ClassOperand, no_room: Label) {
        self.asm.copy(Kind::Long, RDX, THREAD.at(thread::ALLOCATION_TOP));
        self.asm.alu(Alu::Add, Kind::Long, RCX, RDX);
        self.asm.alu(Alu::Compare, Kind::Long, RCX, THREAD.at(thread::ALLOCATION_END));
        self.asm.jump_if(When::ABOVE, no_room);
        self.asm.store(Type::Long, THREAD.at(thread::ALLOCATION_TOP), RCX);
        match class {
            ClassOperand::Known(class) => {
                self.asm.store_immediate(Type::Int, RDX.at(object::CLASS), class.address() as i32)
            }
            ClassOperand::InRax => self.asm.store(Type::Int, RDX.at(object::CLASS), RAX),
        }
        self.asm.copy(Kind::Ref, RAX, RDX);
    }

    fn push_allocated(&mut self) {
        self.held = 0;
        let result = self.temporary(Kind::Ref);
        self.asm.copy(Kind::Ref, result, RAX);
        self.push(Value { kind: Kind::Ref, place: Place::Register(result), is_non_null: true });
    }

    pub(super) fn new_object(&mut self) {
        let class = self.link_class();
        self.allocate_instance(class);
    }

    pub(super) fn allocate_instance(&mut self, class: ClassOperand) {
        let slow = self.slow_call(Position::Instruction, Runtime::New, [class.into()]);
        match class {
            ClassOperand::Known(class) if class.allocates_inline() => self.asm.set(RCX, class.instance_size),
            ClassOperand::Known(class) => {
                self.asm.copy(Kind::Int, RCX, Memory::absolute(class.address() + class::INLINE_SIZE as u32));
            }
            ClassOperand::InRax => self.asm.copy(Kind::Int, RCX, RAX.at(class::INLINE_SIZE)),
        }
        self.bump(class, slow.entry);
        self.asm.bind(slow.resume);
        self.push_allocated();
    }

    /// Leaves the flags equal if the object's class has no finalizer. Uses rcx.
    pub(super) fn test_for_finalizer(&mut self, built: Register) {
        self.asm.copy(Kind::Int, RCX, built.at(object::CLASS));
        self.asm.compare_byte(RCX.at(class::HAS_FINALIZER), 0);
    }

    pub(super) fn register_finalizer(&mut self) {
        let built = self.pop();
        let built = self.readable(built);
        let slow = self.slow_call(Position::Instruction, Runtime::RegisterFinalizer, [built.into()]);
        self.test_for_finalizer(built);
        self.detour_if(When::NOT_EQUAL, slow);
    }

    pub(super) fn new_primitive_array(&mut self, element: Type) {
        self.new_array(ClassOperand::Known(self.query.primitive_array_class(element)), element);
    }

    pub(super) fn new_reference_array(&mut self) {
        let class = self.link_class();
        self.new_array(class, Type::Ref);
    }

    fn new_array(&mut self, class: ClassOperand, element: Type) {
        let length = self.pop();
        let length = self.readable(length);
        let slow = self.slow_call(Position::Instruction, Runtime::NewArray, [class.into(), length.into()]);
        self.asm.alu_immediate(Alu::Compare, Kind::Int, length, MAX_INLINE_LENGTH);
        self.asm.jump_if(When::ABOVE, slow.entry);
        let unaligned_size = Memory::absolute(object::ARRAY_DATA as u32 + 7).indexed(length, HeapSlot::size(element));
        self.asm.load_address(Kind::Int, RCX, unaligned_size);
        self.asm.alu_immediate(Alu::And, Kind::Int, RCX, -8);
        self.bump(class, slow.entry);
        self.asm.store(Type::Int, RAX.at(object::ARRAY_LENGTH), length);
        self.asm.bind(slow.resume);
        self.push_allocated();
    }

    pub(super) fn new_multi_array(&mut self, dimensions: usize) {
        let class = self.link_class();
        self.flush();
        self.drop_slots(dimensions);
        self.load_frame_address(RDX, self.home(self.depth()));
        let arguments = [class.into(), (dimensions as u32).into(), RDX.into()];
        self.call_keeping_state(Position::Instruction, Runtime::NewMultiArray, &arguments);
        self.push_allocated();
    }
}
