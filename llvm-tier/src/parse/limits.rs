//! How much a compile may inline. A second compile is one of few, and of the hottest code, so it may inline more.

use lanner_vm::compiler::Query;

/// In a second compile, callees may be so many times as large, and nest so many times as deep.
const STUDIED_SCALE: u32 = 3;
/// Even what must be inlined is not, from this size of the graph on.
const BUDGET_FOR_FORCED: usize = 15_000;

#[derive(Clone, Copy)]
pub struct Limits {
    /// In values.
    pub budget: usize,
    /// What even a call of little benefit may use.
    pub plain_budget: usize,
    pub budget_for_forced: usize,
    pub depth: usize,
    /// In bytes of bytecode, for a frequent call.
    pub size: u32,
    /// In bytes of the callee's own machine code.
    pub code_size: f64,
}

impl Limits {
    pub fn of(query: &Query) -> Limits {
        let flags = &query.flags().optimizer;
        let (budget, scale) = match query.root_context() {
            Some(_) => (flags.studied_inline_budget, STUDIED_SCALE),
            None => (flags.inline_budget, 1),
        };
        Limits {
            budget: budget as usize,
            plain_budget: budget.min(flags.inline_budget) as usize,
            budget_for_forced: BUDGET_FOR_FORCED * scale as usize,
            depth: flags.max_inline_level.saturating_mul(scale) as usize,
            size: flags.freq_inline_size.max(flags.max_inline_size).saturating_mul(scale),
            code_size: f64::from(flags.inline_small_code) * f64::from(scale * scale),
        }
    }
}
