//! The readers that write logs and views. Only those that a flag asks for exist.

mod compiles;
mod explain;
mod jit_dump;
mod json;
mod names;
mod output;
mod perf_map;
mod profile;
pub mod stable;
mod tally;
pub mod trial;
pub mod unified;
mod unmatched;
mod views;
mod xml;

use lanner_flags::Command;

use self::unified::options::LogOptions;
use crate::base::flags;
use crate::event::Reader;
use crate::model::MethodRef;

/// Opens the files.
pub fn open_logs(options: LogOptions) -> std::result::Result<Vec<Box<dyn Reader>>, String> {
    output::divert_stdout()?;
    let (flags, profiler) = (&flags().logs, &flags().profiler);
    let mut readers: Vec<Box<dyn Reader>> = vec![Box::new(unified::UnifiedLog::open(options)?)];
    readers.push(Box::new(trial::Reporter));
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
    if !profiler.jit_dump_folder.is_empty() {
        readers.push(Box::new(jit_dump::JitDump::create(&profiler.jit_dump_folder)?));
    }
    if !profiler.files.is_empty() {
        readers.push(Box::new(profile::Profiler::start()?));
    }
    if let Some(watcher) = unmatched::PatternWatcher::if_needed() {
        readers.push(Box::new(watcher));
    }
    Ok(readers)
}

fn is_given(command: Command) -> bool {
    flags().tiering.compile_commands.values(command).next().is_some()
}

/// A `CompileCommand` for the method overrides the flag.
fn is_asked(flag: bool, command: Command, method: MethodRef) -> bool {
    let value =
        flags().tiering.compile_commands.value(command, method.holder.name(), method.name(), method.descriptor());
    value.map_or_else(|| flag && stable::shows(method), |value| value != 0.0)
}
