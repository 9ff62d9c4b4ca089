//! What `DeoptimizeALot` adds to the code.

use inkwell::values::InstructionOpcode;
use lanner_bytecode::Type;
use lanner_policy::Reason;
use lanner_vm::compiler::Trap;
use lanner_vm::compiler::layout::thread;

use super::Lowering;
use super::memory::Access;
use crate::ssa::State;

impl Lowering<'_, '_> {
    /// Counts the thread's guards down, and leaves through this one's exit at 0.
    pub(super) fn fail_guard_when_due(&mut self, trap: Trap, state: State) {
        // The guard of an unlock comes after it, so its state is right only if the unlock has really failed.
        if trap.reason == Reason::Unhandled {
            return;
        }
        let countdown = self.thread(thread::GUARD_COUNTDOWN);
        let left = self.ir.binary(InstructionOpcode::Sub, self.load(Type::Int, countdown, Access::Vm), self.ir.int(1));
        self.store(countdown, left, Access::Vm);
        let exit = self.exit(trap, state);
        self.ir.proceed_if(self.ir.is_nonzero(left), exit);
    }
}
