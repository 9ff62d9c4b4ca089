//! The ways into and out of a frame: calls, on-stack replacement, exception handlers and returns.

use lanner_bytecode::{Instruction, Kind, Type};
use lanner_vm::compiler::Runtime;
use lanner_vm::compiler::layout::thread;
use lanner_vm::compiler::notes::Part;

use super::Emitter;
use super::slots::RootSlot;
use super::slow_paths::Position;
use crate::frame::{self, THREAD};
use crate::state::{Place, State, Value};
use crate::x64::*;

/// A smaller frame that calls nothing fits the stack's reserve.
const UNCHECKED_FRAME_LIMIT: i32 = 4096;
/// From rbp, above the saved rbp and the return address.
const STACK_ARGUMENTS: i32 = 16;

impl<'a> Emitter<'a> {
    /// The local and kind of each of the method's arguments.
    pub(super) fn arguments(&self) -> impl Iterator<Item = (usize, Kind)> + use<'a> {
        let kinds = self.root.method.arguments.iter();
        kinds.scan(0, |next, &kind| Some((std::mem::replace(next, *next + kind.slots()), kind)))
    }

    fn open_frame(&mut self) {
        self.without_frame(0, |asm| asm.push(RBP));
        self.without_frame(8, |asm| asm.copy(Kind::Long, RBP, RSP));
        self.asm.alu_immediate(Alu::Sub, Kind::Long, RSP, self.frame.size);
    }

    fn check_stack(&mut self, at: Position) {
        let slow = self.slow_call(at, Runtime::CheckStack, []);
        self.asm.alu(Alu::Compare, Kind::Long, RSP, THREAD.at(thread::STACK_LIMIT));
        self.detour_if(When::BELOW, slow);
    }

    pub(super) fn prologue(&mut self) {
        self.open_frame();
        let mut place_of = frame::argument_places(RBP, STACK_ARGUMENTS);
        for (local, kind) in self.arguments() {
            match place_of(kind) {
                Operand::Register(register) => {
                    self.store_register_in_root(kind, self.frame_slot(local), register);
                    if self.pinning.in_block(0).register(local, kind.is_floating()) == Some(register) {
                        if kind == Kind::Int {
                            self.asm.load(Type::Int, register, register);
                        }
                        self.state.note_copy(register, local, kind);
                    }
                }
                Operand::Memory(place) => self.fill_local(local, RootSlot::stack_argument(place)),
            }
        }
        let makes_calls = self.code.instructions.iter().any(|it| matches!(it, Instruction::Invoke(_)));
        if makes_calls || self.frame.size >= UNCHECKED_FRAME_LIMIT {
            self.check_stack(Position::Prologue);
        }
        self.count_entry();
        if self.body.method.access.is_synchronized() {
            self.lock_for_method();
        }
    }

    fn fill_local(&mut self, local: usize, source: RootSlot) {
        self.load_from_root(Kind::Long, R11, source);
        self.store_register_in_root(Kind::Long, self.frame_slot(local), R11);
    }

    pub(super) fn osr_prologue(&mut self) {
        self.open_frame();
        self.asm.copy(Kind::Long, RAX, THREAD.at(thread::OSR_LOCALS));
        for local in self.analysis.live_locals_at(self.code, self.pc).iter() {
            self.fill_local(local, RootSlot::in_row(RAX, local as i32));
        }
        self.check_stack(Position::Edge);
    }

    /// Gives the offset at which the unwinder enters a handler.
    pub(super) fn handler_entry(&mut self, block: usize) -> u32 {
        let offset = self.asm.offset();
        self.pc = self.analysis.blocks.all[block].start;
        self.state = State::default();
        self.mark(Part::Handler(self.pc));
        self.asm.load_address(Kind::Long, RSP, RBP.at(-self.frame.size));
        self.store_register_in_root(Kind::Ref, self.frame_slot(self.home(0)), RAX);
        self.push(Value::new(Kind::Ref, Place::Slot(self.home(0))));
        // A handler can close a cycle that has no backward branch.
        self.poll(Position::Edge);
        self.go_to(block);
        offset
    }

    pub(super) fn return_from_method(&mut self, kind: Option<Kind>) {
        if self.body.method.access.is_synchronized() {
            self.unlock_for_method();
        }
        if let Some(kind) = kind {
            let result = self.pop();
            match (self.body.method.result, result.bits()) {
                (Some(ty), Some(bits)) if kind == Kind::Int => self.asm.set(RAX, ty.narrow(bits as u64) as u32),
                (ty, _) => {
                    self.load_into(frame::result_register(kind), result);
                    match ty {
                        Some(Type::Boolean) => self.asm.alu_immediate(Alu::And, Kind::Int, RAX, 1),
                        Some(narrow @ (Type::Byte | Type::Char | Type::Short)) => self.asm.load(narrow, RAX, RAX),
                        _ => {}
                    }
                }
            }
        }
        self.asm.leave();
        self.without_frame(0, Assembler::ret);
    }
}
