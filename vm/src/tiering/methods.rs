//! What tiering knows of one method: its record, its code, and what keeps it from a compiler.

use std::time::Duration;

use lanner_bytecode::Instruction::{MonitorEnter, MonitorExit};
use lanner_bytecode::Pc;
use lanner_flags::Command;
use lanner_policy::{Counts, History, MethodState, Policy, Reason, Tier, Traits};
use parking_lot::{MappedMutexGuard, MutexGuard};

use super::broker::broker;
use super::{commands, saved};
use crate::base::{flags, is_output_stable, uptime};
use crate::code::{CompiledMethod, code_cache};
use crate::model::{Body, Record, vectors};

const HUGE_METHOD_SIZE: u32 = 8000;

/// The reason in `Event::NotCompilable` for a method that the user has excluded.
pub const EXCLUDED: &str = "excluded by CompileCommand";

pub(super) fn policy() -> &'static Policy {
    &broker().policy
}

/// Below level 4, a loop of the Vector API takes hundreds of times as long for each iteration as another.
const SCALE_FOR_VECTORS: f64 = 0.1;

/// The time for the policy's decisions. It stands still if they are to repeat: no counter decays.
pub(super) fn now() -> Duration {
    if is_output_stable() && !flags().tiering.background_compilation { Duration::ZERO } else { uptime() }
}

fn traits_of(body: &Body) -> Traits {
    let scale = commands::option(Command::CompileThresholdScaling, body.method).or_else(|| saved::promoted_scale(body));
    let scale = scale.unwrap_or_else(|| if vectors::is_called_by(body) { SCALE_FOR_VECTORS } else { 1.0 });
    let (is_boot, needs_caller) = (body.method.holder.is_boot(), vectors::is_of_library(&body.method.holder));
    Traits { scale, is_trivial: body.is_trivial(), is_boot, needs_caller }
}

pub(super) fn record_of(body: &Body) -> MappedMutexGuard<'_, Record> {
    MutexGuard::map(body.record.lock(), |record| {
        &mut **record.get_or_insert_with(|| {
            let history = History::new(policy(), traits_of(body), now());
            Box::new(Record { code: Vec::new(), history, reserve: None, study: None })
        })
    })
}

/// The installed code for calls, or for a loop. It is good until the next safepoint.
pub(super) fn code_for(body: &Body, osr_entry: Option<Pc>) -> Option<&'static CompiledMethod> {
    code_cache().find(record_of(body).code_for(osr_entry)?.entry)
}

/// What the policy knows of the method, whose calls run at the state's level.
pub fn policy_view(body: &Body) -> (MethodState, History) {
    let record = record_of(body);
    (record.state(body, record.level_of(None)), record.history.clone())
}

pub fn may_speculate(body: &Body, pc: Pc, reason: Reason) -> bool {
    policy().may_speculate(&record_of(body).history, pc, reason)
}

pub(super) fn lasting_failures(body: &Body) -> Vec<(Reason, Pc)> {
    record_of(body).history.lasting_failures()
}

pub(super) fn inherit(body: &Body, failures: &[(Reason, Pc)], added: Counts) {
    record_of(body).history.inherit(failures, added);
}

/// Why this compiler may not have it.
pub fn obstacle(body: &Body, tier: Tier) -> Option<&'static str> {
    let (flags, method) = (&flags().tiering, body.method);
    if commands::is_excluded(tier, method) {
        Some(EXCLUDED)
    } else if flags.dont_compile_huge_methods && method.bytecode_size > HUGE_METHOD_SIZE {
        Some("it has over 8000 bytes of bytecode (DontCompileHugeMethods)")
    } else {
        // The analysis is better left to the compiler's thread.
        let has_monitors = body.code.instructions.iter().any(|it| matches!(it, MonitorEnter | MonitorExit));
        (has_monitors && !body.analysis().has_balanced_monitors()).then_some("its monitors are not balanced")
    }
}
