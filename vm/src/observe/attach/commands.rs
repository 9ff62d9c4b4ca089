//! The operations of the attach protocol.

use lanner_flags::Origin;
use lanner_host::os_text;

use super::jcmd::Source;
use super::{describe, jcmd};
use crate::base::flags;
use crate::heap::Extent;
use crate::observe::heap_dump::Destination;
use crate::observe::{heap_dump, histogram, options};
use crate::runtime::{CallJava, Throw, agents, dump};
use crate::thread::{Result, Thread};

/// The text of a success or of a failure.
pub type Reply = std::result::Result<String, String>;

pub fn perform(thread: &Thread, operation: &str, [first, second, third]: &[String; 3]) -> Reply {
    let outcome = match operation {
        // `jcmd` prints the text of a failure only as part of a stack trace of its own.
        "jcmd" => return Ok(run_lines(thread, first)),
        "threaddump" => dump::text(thread, first.contains('l')),
        "properties" => serialized_properties(thread, ""),
        "agentProperties" => serialized_properties(thread, "Agent"),
        "load" => return load_agent(thread, first, third),
        "printflag" => return Ok(print_flag(first)),
        "setflag" => return options::set(first, second, Origin::Attach).map(|()| String::new()),
        "dumpheap" => return dump_heap(thread, first, extent(operation, second)?, third),
        "inspectheap" => return inspect_heap(thread, extent(operation, first)?, second),
        _ => return Err(format!("Operation {operation} is not implemented in Lanner")),
    };
    outcome.map_err(|thrown| describe(thread, &thread.catch(thrown)))
}

/// Stops at the first command that fails.
fn run_lines(thread: &Thread, lines: &str) -> String {
    let mut text = String::new();
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match jcmd::run(thread, Source::Attach, line) {
            Ok(output) => text += &output,
            Err(thrown) => return text + &describe(thread, &thread.catch(thrown)) + "\n",
        }
    }
    text
}

pub(super) fn load_agent(thread: &Thread, library: &str, jar_and_options: &str) -> Reply {
    if library != "instrument" {
        return Err(format!("Native agents (JVMTI) are not implemented in Lanner: {library}"));
    }
    if !flags().runtime.enable_dynamic_agent_loading {
        return Err(
            "Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM.".into()
        );
    }
    Ok(format!("return code: {}\n", agents::start_attached(thread, jar_and_options)))
}

/// `kind` is empty for the system's.
pub(super) fn serialized_properties(thread: &Thread, kind: &str) -> Result<String> {
    let (support, method) =
        (thread.boot_class("jdk/internal/vm/VMSupport")?, format!("serialize{kind}PropertiesToByteArray"));
    let bytes = thread.non_null(thread.call_static(support, &method, "()[B", &[])?.object())?;
    Ok(String::from_utf8_lossy(&bytes.to_vec()).into_owned())
}

fn print_flag(name: &str) -> String {
    match options::find(name) {
        Some((flag, _)) => format!("-XX:{}\n", flag.as_setting()),
        None => format!("no such flag '{name}'\n"),
    }
}

fn extent(operation: &str, argument: &str) -> std::result::Result<Extent, String> {
    match argument {
        "" | "-live" => Ok(Extent::Live),
        "-all" => Ok(Extent::All),
        _ => Err(format!("Invalid argument to {operation} operation: {argument}\n")),
    }
}

/// An empty text is 0, which means no compression.
pub(super) fn gzip_level(text: &str) -> std::result::Result<u32, String> {
    match text.parse::<i64>() {
        Ok(level @ 1..=9) => Ok(level as u32),
        Ok(level) => Err(format!("Compression level out of range (1-9): {level}\n")),
        Err(_) if text.is_empty() => Ok(0),
        Err(_) => Err(format!("Invalid compress level: [{text}]\n")),
    }
}

fn dump_heap(thread: &Thread, path: &str, extent: Extent, level: &str) -> Reply {
    if path.is_empty() {
        return Ok("No dump file specified\n".into());
    }
    let destination = Destination { path: path.into(), gzip_level: gzip_level(level)?, overwrites: false };
    Ok(heap_dump::dump_for_tool(thread, &destination, extent))
}

/// Without a path, the histogram is the reply.
fn inspect_heap(thread: &Thread, extent: Extent, path: &str) -> Reply {
    let text = histogram::text(thread, extent);
    if path.is_empty() {
        return Ok(text);
    }
    match thread.blocking(|| std::fs::write(os_text::to_path(path), text)) {
        Ok(()) => Ok(format!("Heap inspection file created: {path}\n")),
        Err(error) => Err(format!("Unable to create {path}: {error}\n")),
    }
}
