//! One compile, on a compiler thread: runs the compiler, and installs its code.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use super::assumptions::{self, Assumption};
use super::cache::{Refusal, Space};
use super::saved::{self, Draft};
use super::{Bailout, Code, CompiledMethod, Compiler, Placer, Query, Task, tiering};
use crate::events::{self, Event};
use crate::heap::Global;
use crate::thread::safepoint;
use crate::{stress, vm};

fn thread_cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn describe(panic: &(dyn Any + Send)) -> Bailout {
    let message = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
    Bailout(format!("the compiler panicked: {}", message.and_then(|text| text.lines().next()).unwrap_or_default()))
}

/// Gives the CPU time that it took.
pub(super) fn run(compiler: &dyn Compiler, task: &Task, queue_wait: Duration) -> Duration {
    events::emit(Event::Compiling { task });
    let (start, cpu_start) = (Instant::now(), thread_cpu_time());
    let (mut query, mut placer) = (Query::new(task), Placer::new(task.level));
    let compile =
        || compiler.compile(task, &mut query, &mut placer).and_then(|code| stress::bail_out(task).map(|()| code));
    let compiled = catch_unwind(AssertUnwindSafe(compile)).unwrap_or_else(|panic| Err(describe(&*panic)));
    let compiled = compiled.and_then(|code| Ok((placer.finish(&code)?, code)));
    let has_failed = compiled.is_err() && placer.refusal != Some(Refusal::Full);
    let (time, cpu_time) = (start.elapsed(), thread_cpu_time() - cpu_start);
    let (notes, code) = (query.notes.take(), compiled.as_ref().ok().map(|(space, code)| (code, space.start())));
    // Its readers look at the classes in profiles.
    let no_unloading = safepoint::exclude();
    events::emit(Event::Noted { task, notes: &notes, code });
    drop(no_unloading);
    let inlined_bytes = notes.inlined_bytes();
    // The query's roots are read or dropped from here on.
    let no_collection = safepoint::exclude();
    let announce =
        |code: &CompiledMethod| events::emit(Event::Compiled { task, code, inlined_bytes, queue_wait, time, cpu_time });
    let draft = compiled.as_ref().ok().and_then(|(_, code)| Draft::new(&query, code, &no_collection));
    let Query { objects, mirrors, assumptions, .. } = query;
    let constants = objects.into_iter().chain(mirrors.into_inner().into_values()).collect();
    let installed = compiled.and_then(|(space, code)| match () {
        _ if tiering::is_overtaken(task) => Err(Bailout("level 4 was ready first".into())),
        _ => install(task, code, space, constants, &assumptions, announce),
    });
    drop(no_collection);
    if let Err(Bailout(reason)) = &installed {
        events::emit(Event::Skipped { task, reason, queue_wait, time, cpu_time });
        if has_failed {
            tiering::bar(task.body, task.level, reason);
        }
    }
    if let Some(draft) = draft.filter(|_| installed.is_ok()) {
        saved::give_up(task.body.method, task.osr_entry);
        draft.write(task);
    }
    tiering::finish(task);
    thread_cpu_time() - cpu_start
}

/// The caller is a running Java thread, or excludes safepoints.
pub(super) fn install(
    task: &Task,
    mut code: Code,
    space: Space,
    constants: Vec<Global>,
    assumptions: &[Assumption],
    announce: impl FnOnce(&CompiledMethod),
) -> Result<(), Bailout> {
    let (cache, bytes) = (&vm().code_cache, std::mem::take(&mut code.bytes));
    cache.write(&space, &bytes);
    code.relocations = Vec::new();
    code.sites.sort_by_key(|site| site.return_offset);
    let publish = || {
        constants.iter().for_each(Global::make_conditional);
        let compiled = cache.register(CompiledMethod {
            task: *task,
            space,
            size: bytes.len(),
            site_indices: code.sites.iter().map(|site| site.return_offset).zip(0..).collect(),
            faults: 0.into(),
            code,
            assumptions: assumptions.to_vec(),
            constants,
            is_retired: false.into(),
        });
        announce(compiled);
        tiering::publish(compiled);
        compiled
    };
    assumptions::install_if_valid(assumptions, publish).map(drop).ok_or_else(|| {
        tiering::count_recompilation(task.body);
        Bailout("an assumption broke during the compile".into())
    })
}
