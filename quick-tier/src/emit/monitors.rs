//! Thin locks, by the protocol that `layout::thread::LOCK_TOP` describes.

use lanner_bytecode::Kind;
use lanner_vm::compiler::layout::{object, thread};
use lanner_vm::compiler::{Fault, Runtime};

use super::Emitter;
use super::slots::RootSlot;
use super::slow_paths::Position;
use crate::frame::THREAD;
use crate::state::{Place, Value};
use crate::x64::*;

impl Emitter<'_> {
    /// Changes the lock bits from `from` to `to`, or jumps. Uses rax and rcx.
    fn swap_lock_bits(&mut self, locked: Register, from: u32, to: u32, failed: Label) {
        let status = locked.at(object::STATUS);
        self.asm.copy(Kind::Int, RAX, status);
        self.asm.alu_immediate(Alu::And, Kind::Int, RAX, !(object::LOCKED | object::CONTENDED) as i32);
        self.asm.load_address(Kind::Int, RCX, RAX.at(to as i32));
        if from != 0 {
            self.asm.alu_immediate(Alu::Or, Kind::Int, RAX, from as i32);
        }
        self.asm.compare_and_swap(Kind::Int, status, RCX);
        self.asm.jump_if(When::NOT_EQUAL, failed);
    }

    fn lock(&mut self, at: Position, locked: Register) {
        let slow = self.slow_call(at, Runtime::Lock, [locked.into()]);
        self.asm.copy(Kind::Long, RDX, THREAD.at(thread::LOCK_TOP));
        self.asm.alu(Alu::Compare, Kind::Long, RDX, THREAD.at(thread::LOCK_END));
        self.asm.jump_if(When::NOT_BELOW, slow.entry);
        self.swap_lock_bits(locked, 0, object::LOCKED, slow.entry);
        self.store_register_in_root(Kind::Ref, RootSlot::in_row(RDX, 0), locked);
        self.asm.alu_immediate(Alu::Add, Kind::Long, THREAD.at(thread::LOCK_TOP), 8);
        self.asm.bind(slow.resume);
    }

    /// Loads the top entry of the lock stack into rdx.
    fn top_lock(&mut self) {
        self.asm.copy(Kind::Long, RDX, THREAD.at(thread::LOCK_TOP));
        self.load_from_root(Kind::Ref, RDX, RootSlot::in_row(RDX, -1));
    }

    /// Releases the top entry, which is in rdx.
    fn release_top_lock(&mut self, failed: Label) {
        let released = self.asm.label();
        self.asm.test_bits(RDX, thread::RECURSIVE as u32);
        self.asm.jump_if(When::NOT_EQUAL, released);
        self.swap_lock_bits(RDX, object::LOCKED, 0, failed);
        self.asm.bind(released);
        self.asm.alu_immediate(Alu::Sub, Kind::Long, THREAD.at(thread::LOCK_TOP), 8);
    }

    pub(super) fn monitor_enter(&mut self) {
        let locked = self.pop();
        let locked = self.non_null(locked);
        self.lock(Position::Instruction, locked);
    }

    pub(super) fn monitor_exit(&mut self) {
        let locked = self.pop();
        let locked = self.non_null(locked);
        let entered = self.analysis.monitors_at(self.pc) as u32;
        let not_owner = self.fault(Fault::IllegalMonitorState, []);
        let slow = self.slow_path(move |this| {
            this.call_runtime(Runtime::Unlock, &[locked.into(), entered.into()]);
            this.asm.test(Kind::Int, RAX);
            this.asm.jump_if(When::EQUAL, not_owner);
            this.reload_copies();
        });
        self.top_lock();
        self.asm.copy(Kind::Long, RAX, RDX);
        self.asm.alu_immediate(Alu::And, Kind::Long, RAX, !thread::RECURSIVE as i32);
        self.asm.alu(Alu::Compare, Kind::Long, RAX, locked);
        self.asm.jump_if(When::NOT_EQUAL, slow.entry);
        self.release_top_lock(slow.entry);
        self.asm.bind(slow.resume);
    }

    pub(super) fn lock_for_method(&mut self) {
        let (method, locked) = (self.body.method, self.temporary(Kind::Ref));
        match method.access.is_static() {
            true => self.load_from_root(Kind::Ref, locked, RootSlot::global(method.holder.mirror_slot())),
            false => self.load_into(locked, Value::new(Kind::Ref, Place::Slot(0))),
        }
        self.lock(Position::Prologue, locked);
    }

    pub(super) fn unlock_for_method(&mut self) {
        let slow = self.slow_path(|this| this.call_runtime(Runtime::UnlockTop, &[]));
        self.top_lock();
        self.release_top_lock(slow.entry);
        self.asm.bind(slow.resume);
    }
}
