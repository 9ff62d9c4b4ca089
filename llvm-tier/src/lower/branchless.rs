//! Keeps a tight loop's `min` and `max` of integers free of branches.
//!
//! LLVM's x86 back end makes a branch of a conditional move for which the next iteration would wait, unless it is marked
//! as unpredictable. The intrinsics cannot carry that mark, and in a table of best scores their outcome is a coin's toss.

use inkwell::IntPredicate;
use inkwell::module::Module;

use crate::ir::Function;

/// LLVM's name for scalars, and the comparison by which the first operand wins.
const SORTS: [(&str, IntPredicate); 2] = [("llvm.smax.i", IntPredicate::SGT), ("llvm.smin.i", IntPredicate::SLT)];

/// It must follow the last `instcombine`. A constant operand is mostly a bound that is seldom reached, so that stays.
pub fn mark_extremes(module: &Module) {
    let function = Function::of(module);
    for (name, wins) in SORTS {
        let calls = function.instructions().filter(|node| node.calls(name));
        for call in calls.filter(|call| call.operands().all(|it| it.as_integer().is_none())) {
            call.replace_by_choice(wins);
        }
    }
}
