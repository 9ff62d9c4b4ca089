//! Makes the new revisions of classes take effect, and withdraws the code that has built in what they replace.

use lanner_policy::Level;
use rustc_hash::FxHashSet;

use super::{assumptions, levels};
use crate::code::{Assumption, CompiledMethod, code_cache};
use crate::event::Retirement;
use crate::model::RevisionRef;
use crate::thread::{Thread, safepoint};

pub fn install(thread: &Thread, revisions: &[RevisionRef]) {
    safepoint::stop_the_world(thread, "RedefineClasses", |world| {
        let replaced: FxHashSet<_> = revisions.iter().flat_map(|revision| revision.take_effect()).collect();
        let broken_in = |code: &CompiledMethod| {
            code.code.inlined.iter().find(|method| replaced.contains(method)).copied().map(Assumption::NotRedefined)
        };
        let (broken, sound): (Vec<_>, Vec<_>) =
            code_cache().residents().into_iter().partition(|code| broken_in(code).is_some());
        assumptions::announce(world, &broken, None, broken_in);
        let (optimized, quick): (Vec<_>, Vec<_>) = broken.iter().partition(|code| code.task.level == Level::Optimized);
        assumptions::withdraw(world, &optimized, Retirement::Redefined);
        quick.iter().for_each(|code| code_cache().open_exits(code));
        // The frames of a replaced method finish in its code.
        let obsolete = sound.into_iter().filter(|code| replaced.contains(&code.task.body.method));
        quick.into_iter().chain(obsolete).for_each(|code| levels::retire(code, Retirement::Redefined));
    });
}
