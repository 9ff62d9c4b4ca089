//! The compile queues, and the threads that serve them: one for the quick tier and one for level 4.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use crossbeam::channel::{Receiver, Sender, bounded, unbounded};
use lanner_bytecode::Pc;
use lanner_flags::Flags;
use lanner_policy::{Level, Load, Policy};
use once_cell::sync::OnceCell;

use super::{Bailout, Code, CompiledMethod, Compiler, Compilers, Placer, Query, Task, assumptions, tiering};
use crate::class::Body;
use crate::events::{self, Event};
use crate::thread::{Thread, safepoint};
use crate::vm;

/// LLVM recurses over large functions.
const COMPILER_STACK: usize = 64 << 20;

struct Request {
    task: Task,
    /// Dropped when the task is done, which wakes a thread that waits for it.
    done: Option<Sender<()>>,
}

struct Queue {
    thread_name: &'static str,
    compiler: Box<dyn Compiler>,
    /// Its thread starts with the first request. `None` if it could not.
    sender: OnceCell<Option<Sender<Request>>>,
    length: AtomicUsize,
}

pub struct Broker {
    pub policy: Policy,
    quick: Queue,
    optimizing: Queue,
    last_id: AtomicU32,
}

impl Broker {
    pub fn new(flags: &Flags, compilers: Compilers) -> Broker {
        let queue = |thread_name, compiler| Queue { thread_name, compiler, sender: OnceCell::new(), length: 0.into() };
        let stop_level = match flags.tiering.tiered_compilation {
            _ if !flags.tiering.use_compiler => Level::Interpreted,
            true => Level::ALL[flags.tiering.tiered_stop_at_level as usize],
            false => Level::Optimized,
        };
        Broker {
            policy: Policy { tiered: flags.tiering.tiered_compilation, stop_level },
            quick: queue("Quick compiler", compilers.quick),
            optimizing: queue("LLVM compiler", compilers.optimizing),
            last_id: 0.into(),
        }
    }

    pub(super) fn load(&self) -> Load {
        Load { quick: self.quick.length.load(Relaxed) as f64, optimizing: self.optimizing.length.load(Relaxed) as f64 }
    }

    /// Without background compilation, returns when the task is done.
    pub(super) fn submit(&'static self, thread: &Thread, body: &'static Body, level: Level, osr_entry: Option<Pc>) {
        let queue = if level == Level::Optimized { &self.optimizing } else { &self.quick };
        let task = Task { id: self.last_id.fetch_add(1, Relaxed) + 1, body, level, osr_entry };
        let (done, finished) = (!vm().flags.tiering.background_compilation).then(|| bounded(0)).unzip();
        queue.length.fetch_add(1, Relaxed);
        if queue.sender().is_none_or(|sender| sender.send(Request { task, done }).is_err()) {
            queue.length.fetch_sub(1, Relaxed);
            events::emit(Event::Skipped { task: &task, reason: "no compiler thread could be started" });
            return tiering::finish(&task, true);
        }
        if let Some(finished) = finished {
            _ = thread.blocking(|| finished.recv());
        }
    }
}

impl Queue {
    fn sender(&'static self) -> Option<&'static Sender<Request>> {
        let start = || {
            let (sender, receiver) = unbounded();
            let builder = std::thread::Builder::new().name(self.thread_name.into()).stack_size(COMPILER_STACK);
            builder.spawn(move || self.serve(&receiver)).ok().map(|_| sender)
        };
        self.sender.get_or_init(start).as_ref()
    }

    /// Takes the hottest task first, as of the moment of choosing.
    fn serve(&self, receiver: &Receiver<Request>) {
        let mut waiting: Vec<Request> = Vec::new();
        loop {
            waiting.extend(receiver.try_iter());
            let hottest = (0..waiting.len()).max_by_key(|&index| waiting[index].task.body.priority());
            let Some(request) = hottest.map(|index| waiting.swap_remove(index)).or_else(|| receiver.recv().ok()) else {
                return;
            };
            self.length.fetch_sub(1, Relaxed);
            self.run(&request.task);
            drop(request.done);
        }
    }

    fn run(&self, task: &Task) {
        events::emit(Event::Compiling { task });
        let start = Instant::now();
        let (mut query, mut placer) = (Query::default(), Placer::default());
        let compiled = catch_unwind(AssertUnwindSafe(|| self.compiler.compile(task, &mut query, &mut placer)));
        let compiled = compiled.unwrap_or_else(|_| Err(Bailout("the compiler panicked".into())));
        let has_failed = compiled.is_err();
        // The query's roots are read or dropped from here on.
        let no_collection = safepoint::exclude();
        let installed = compiled.and_then(|code| install(task, code, query, placer));
        drop(no_collection);
        match installed {
            Ok(()) => events::emit(Event::Compiled { time: start.elapsed() }),
            Err(Bailout(reason)) => events::emit(Event::Skipped { task, reason: &reason }),
        }
        tiering::finish(task, has_failed);
    }
}

fn install(task: &Task, mut code: Code, query: Query, placer: Placer) -> Result<(), Bailout> {
    let space = placer.space.ok_or_else(|| Bailout("the code was never placed".into()))?;
    let (cache, Query { objects, assumptions }) = (&vm().code_cache, query);
    cache.write(&space, &std::mem::take(&mut code.bytes));
    code.sites.sort_by_key(|site| site.return_offset);
    let publish = || {
        let compiled = CompiledMethod {
            task: *task,
            space,
            code,
            assumptions: assumptions.clone(),
            _constants: objects,
            is_retired: false.into(),
        };
        let compiled = &*Box::leak(Box::new(compiled));
        cache.register(compiled);
        tiering::publish(compiled);
        compiled
    };
    assumptions::install_if_valid(&assumptions, publish)
        .map(drop)
        .ok_or_else(|| Bailout("an assumption broke during the compile".into()))
}
