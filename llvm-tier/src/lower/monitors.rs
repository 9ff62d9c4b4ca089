//! The thin-lock protocol of `layout::thread::LOCK_TOP`.

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionOpcode::{And, LShr, Xor};
use lanner_bytecode::Type;
use lanner_vm::compiler::OnException;
use lanner_vm::compiler::layout::{object, thread};

use super::Lowering;
use super::emit::{Ir, result};
use super::memory::{Access, Root};
use crate::ssa::{Fence, State};

const LOCK_BITS: i32 = (object::LOCKED | object::CONTENDED) as i32;

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn identity_hash(&self, object: Ir<'ctx>) -> Ir<'ctx> {
        let status = self.load(Type::Int, self.ir.offset(object, object::STATUS), Access::Status);
        self.ir.binary(LShr, status, self.ir.int(object::HASH_SHIFT as i32))
    }

    /// Goes to `slow` unless it can change the lock bits from the first pattern to the second.
    fn swap_lock_bits(&self, object: Ir<'ctx>, [from, to]: [u32; 2], slow: BasicBlock<'ctx>) {
        let (ir, address) = (&self.ir, self.ir.offset(object, object::STATUS));
        let status = self.load(Type::Int, address, Access::Status);
        // An exchange that fails would cost as much as one that succeeds, and take the cache line from the owner.
        ir.proceed_if(ir.equals(ir.binary(And, status, ir.int(LOCK_BITS)), ir.int(from as i32)), slow);
        ir.proceed_if(self.exchange(address, status, ir.binary(Xor, status, ir.int((from ^ to) as i32)))[1], slow);
    }

    /// A recursive entry or exit runs no locked instruction of its own.
    fn fence_on_slow_path(&self) {
        if self.graph.has_fencing_monitors {
            self.fence(Fence::Full);
        }
    }

    fn lock_pointer(&self, offset: i32) -> Ir<'ctx> {
        self.load_as(self.ir.pointer_type(), self.thread(offset), Access::Vm)
    }

    pub(super) fn lock(&mut self, object: Ir<'ctx>, state: State) {
        let thin = |this: &mut Self, slow| {
            let top = this.lock_pointer(thread::LOCK_TOP);
            this.ir.proceed_if(this.ir.compare(IntPredicate::ULT, top, this.lock_pointer(thread::LOCK_END)), slow);
            this.swap_lock_bits(object, [0, object::LOCKED], slow);
            this.store_root(Root::of_thread(top), object);
            this.store(this.thread(thread::LOCK_TOP), this.ir.offset(top, 8), Access::Vm);
        };
        self.either_way(thin, |this| {
            this.fence_on_slow_path();
            this.call_runtime("Lock", &[object], state, OnException::Dispatch);
        });
    }

    /// Pops the top of the lock stack, if `is_thin` accepts that entry, given its address, and nobody waits.
    fn unlock_thin(&self, slow: BasicBlock<'ctx>, is_thin: impl FnOnce(Ir<'ctx>, Ir<'ctx>) -> Ir<'ctx>) {
        let address = self.ir.offset(self.lock_pointer(thread::LOCK_TOP), -8);
        let entry = self.load_bare_root(Root::of_thread(address));
        self.ir.proceed_if(is_thin(entry, address), slow);
        self.swap_lock_bits(entry, [object::LOCKED, 0], slow);
        self.store(self.thread(thread::LOCK_TOP), address, Access::Vm);
    }

    pub(super) fn unlock(&mut self, object: Ir<'ctx>, entered: u16) -> Ir<'ctx> {
        let thin = |this: &mut Self, slow| {
            this.unlock_thin(slow, |entry, _| this.ir.equals(entry, object));
            this.ir.truth(true)
        };
        self.either_value(thin, |this| {
            this.fence_on_slow_path();
            this.ir.is_nonzero(result(this.call_leaf("Unlock", &[object, this.ir.int(entered.into())])))
        })
    }

    pub(super) fn relock(&self, object: Ir<'ctx>, above: u16) {
        self.call_leaf("Relock", &[object, self.ir.int(above.into())]);
    }

    pub(super) fn unlock_top(&mut self) {
        let thin = |this: &mut Self, slow| {
            let ir = &this.ir;
            this.unlock_thin(slow, |_, address| {
                let tag = ir.binary(And, this.load(Type::Long, address, Access::Vm), ir.long(thread::RECURSIVE as i64));
                ir.equals(tag, ir.long(0))
            });
        };
        self.either_way(thin, |this| {
            this.fence_on_slow_path();
            this.call_leaf("UnlockTop", &[]);
        });
    }
}
