//! One compile, on a compiler thread: runs the compiler, and installs its code.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use lanner_policy::Cause;
use parking_lot::Mutex;

use super::compiler::{Compiler, Placer};
use super::query::Query;
use super::saved::save::Draft;
use super::{assumptions, levels, saved};
use crate::base::{CpuClock, Global, dice_for, flags};
use crate::code::{Assumption, Bailout, Code, CompiledMethod, Sites, Space, Task, code_cache};
use crate::event;
use crate::event::Event;
use crate::object::NoCollection;
use crate::thread::safepoint;

pub const ASSUMPTION_BROKE: &str = "an assumption broke during the compile";

fn thread_cpu_time() -> Duration {
    CpuClock::of_this_thread().read()
}

fn describe(panic: &(dyn Any + Send)) -> Bailout {
    let message = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
    Bailout(format!("the compiler panicked: {}", message.and_then(|text| text.lines().next()).unwrap_or_default()))
}

/// Gives the CPU time that it took.
pub(super) fn run(compiler: &dyn Compiler, task: &Task, queue_wait: Duration) -> Duration {
    event::emit(Event::Compiling { task });
    let (start, cpu_start) = (Instant::now(), thread_cpu_time());
    let (mut query, mut placer) = (Query::new(task), Placer::new(task.level));
    let compile =
        || compiler.compile(task, &mut query, &mut placer).and_then(|code| bail_out_by_chance(task).map(|()| code));
    let compiled = catch_unwind(AssertUnwindSafe(compile)).unwrap_or_else(|panic| Err(describe(&*panic)));
    let inlined = query.inlined.take().into_iter().collect();
    let compiled = compiled.and_then(|code| Ok((placer.finish(&code)?, Code { inlined, ..code })));
    // If a second compile fails, the first one's code stays.
    let has_failed = compiled.is_err() && !placer.found_cache_full && task.cause != Cause::Studied;
    let (time, cpu_time) = (start.elapsed(), thread_cpu_time() - cpu_start);
    let (notes, code) = (query.notes.take(), compiled.as_ref().ok().map(|(space, code)| (code, space.start())));
    // Its readers look at the classes in profiles.
    let no_unloading = safepoint::exclude();
    event::emit(Event::Noted { task, notes: &notes, code });
    let saved_notes = if query.learned.borrow().is_some() { saved::notes::save(&notes) } else { Vec::new() };
    drop(no_unloading);
    let inlined_bytes = notes.inlined_bytes();
    // The query's roots are read or dropped from here on.
    let no_collection = safepoint::exclude();
    let announce =
        |code: &CompiledMethod| event::emit(Event::Compiled { task, code, inlined_bytes, queue_wait, time, cpu_time });
    let draft = compiled.as_ref().ok().and_then(|(_, code)| Draft::new(&query, code, saved_notes, &no_collection));
    let Query { objects, mirrors, anchors, assumptions, .. } = query;
    let metadata = mirrors.into_inner().into_values().chain(anchors.into_inner().into_values());
    let constants = objects.into_iter().chain(metadata).collect();
    let installed = compiled
        .and_then(|(space, code)| install(&no_collection, task, code, space, constants, &assumptions, announce));
    drop(no_collection);
    if let Err(Bailout(reason)) = &installed {
        event::emit(Event::Skipped { task, reason, queue_wait, time, cpu_time });
        if has_failed {
            levels::bar(task.body, task.level, reason);
        }
    }
    if let Some(draft) = draft.filter(|_| installed.is_ok()) {
        saved::give_up(task.body.method, task.osr_entry);
        draft.write(task);
    }
    levels::finish(task);
    thread_cpu_time() - cpu_start
}

pub(super) fn install(
    token: &NoCollection,
    task: &Task,
    mut code: Code,
    mut space: Space,
    constants: Vec<Global>,
    assumptions: &[Assumption],
    announce: impl FnOnce(&CompiledMethod),
) -> Result<(), Bailout> {
    // A Java thread may install saved code while a compiler's thread installs its own.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _installing = ONE_AT_A_TIME.lock();
    if levels::is_overtaken(task) {
        return Err(Bailout("level 4 was ready first".into()));
    }
    // A redefinition stops the world, so none comes between this and the installation.
    if let Some(&method) = code.inlined.iter().find(|method| method.is_replaced()) {
        event::emit(Event::Outdated { task, assumption: Assumption::NotRedefined(method) });
        return Err(Bailout(ASSUMPTION_BROKE.into()));
    }
    let (cache, bytes) = (code_cache(), std::mem::take(&mut code.bytes));
    cache.write(&mut space, &bytes);
    code.relocations = Vec::new();
    let sites = Sites::new(std::mem::take(&mut code.sites));
    let publish = || {
        constants.iter().for_each(Global::make_conditional);
        let compiled = cache.register(CompiledMethod {
            task: *task,
            space,
            size: bytes.len(),
            sites,
            faults: 0.into(),
            code,
            assumptions: assumptions.to_vec(),
            constants,
            is_retired: false.into(),
            is_withdrawn: false.into(),
        });
        announce(compiled);
        levels::publish(compiled);
        compiled
    };
    assumptions::install_if_valid(token, assumptions, publish).map(drop).map_err(|assumption| {
        event::emit(Event::Outdated { task, assumption });
        levels::count_recompilation(task.body);
        Bailout(ASSUMPTION_BROKE.into())
    })
}

/// After the compiler has made its code, so that all that it has taken must be given back.
fn bail_out_by_chance(task: &Task) -> Result<(), Bailout> {
    match flags().stress.bailout.then(|| dice_for(("bailout", task.id)).u8(..16)) {
        Some(0) => Err(Bailout("StressBailout".into())),
        Some(1) => std::panic::resume_unwind(Box::new("StressBailout")),
        _ => Ok(()),
    }
}
