//! The readers that write logs and views. Only those that a flag asks for exist.
//!
//! A reader keeps no class or method beyond the event, since it may be unloaded.

mod compiles;
mod explain;
mod json;
mod names;
mod output;
mod perf_map;
pub(super) mod stable;
mod unified;
mod views;
mod xml;

use lanner_flags::Command;
pub use lanner_host::streams::print;
use once_cell::sync::OnceCell;
pub use unified::{LogOptions, Verbosity};

use super::Event;
use crate::class::MethodRef;
use crate::jit::Task;
use crate::jit::notes::Wanted;
use crate::vm;

trait Reader: Send + Sync {
    fn read(&self, event: &Event);

    /// Adds what it needs the compiler to note.
    fn want(&self, _: &Task, _: &mut Wanted) {}
}

static READERS: OnceCell<Vec<Box<dyn Reader>>> = OnceCell::new();

/// Opens the files.
pub fn start() -> Result<(), String> {
    let flags = &vm().flags.logs;
    let mut readers: Vec<Box<dyn Reader>> = vec![Box::new(unified::UnifiedLog::open(&vm().launch.logs)?)];
    if compiles::Printer::is_needed() {
        readers.push(Box::new(compiles::Printer));
    }
    if views::Views::is_needed() {
        readers.push(Box::new(views::Views::create()?));
    }
    if !flags.jit_event_log.is_empty() {
        readers.push(Box::new(json::EventLog::create(&flags.jit_event_log)?));
    }
    if flags.log_compilation {
        readers.push(Box::new(xml::CompilationLog::create(&flags.log_file)?));
    }
    if flags.explain_jit.is_some() {
        readers.push(Box::<explain::Explainer>::default());
    }
    if flags.dump_perf_map_at_exit {
        readers.push(Box::new(perf_map::PerfMap::create()?));
    }
    _ = READERS.set(readers);
    Ok(())
}

pub(super) fn read(event: &Event) {
    READERS.get().into_iter().flatten().for_each(|reader| reader.read(event));
}

pub fn wanted(task: &Task) -> Wanted {
    let mut wanted = Wanted::default();
    READERS.get().into_iter().flatten().for_each(|reader| reader.want(task, &mut wanted));
    wanted
}

fn is_given(command: Command) -> bool {
    vm().flags.tiering.compile_commands.values(command).next().is_some()
}

/// A `CompileCommand` for the method overrides the flag.
fn is_asked(flag: bool, command: Command, method: MethodRef) -> bool {
    let value = vm().flags.tiering.compile_commands.value(command, method.holder.name, method.name, method.descriptor);
    value.map_or_else(|| flag && stable::shows(method), |value| value != 0.0)
}

fn thread_id() -> i32 {
    // SAFETY: `gettid` has no preconditions.
    unsafe { libc::gettid() }
}
