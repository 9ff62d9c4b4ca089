//! What lets the JDK's tools reach a running VM: `jps` finds it by its file of counters, and `jcmd`, `jstack` and
//! `jconsole` send it requests through a socket.

mod commands;
pub mod counters;
mod heap_counters;
pub mod jcmd;
mod listener;
pub mod management_agent;
mod recorder;
mod request;

pub use self::listener::start_if_asked;
pub use self::recorder::start_recording;
use super::{histogram, options};
use crate::base::flags;
use crate::heap::Extent;
use crate::model::{ClassRef, known};
use crate::object::{Local, args};
use crate::runtime::{CallJava, MakeStrings, dump};
use crate::thread::{Result, Thread};

/// The tools look here, whatever `java.io.tmpdir` is.
const TEMPORARY_FOLDER: &str = "/tmp";

/// Once the class library runs.
pub fn announce(thread: &Thread) -> Result<()> {
    let flags = &flags().runtime;
    if flags.use_perf_data {
        // A VM that cannot be listed can still be attached to, and runs its program.
        _ = counters::publish();
    }
    if flags.disable_attach_mechanism {
        return Ok(());
    }
    listener::remove_socket();
    if flags.start_attach_listener { listener::start(thread) } else { Ok(()) }
}

/// At exit.
pub fn withdraw() {
    counters::remove();
    listener::stop();
}

/// What a SIGQUIT prints that comes from no tool.
pub fn quit_text(thread: &Thread) -> Result<String> {
    let flags = options::operations();
    let mut text = dump::text(thread, flags.print_concurrent_locks)?;
    if flags.print_class_histogram {
        text += &histogram::text(thread, Extent::Live);
    }
    Ok(text)
}

/// For a tool. The recorder's own exception is a message for the user.
fn describe(thread: &Thread, exception: &Local) -> String {
    let method =
        if exception.class().name() == "jdk/jfr/internal/dcmd/DCmdException" { "getMessage" } else { "toString" };
    let text = thread.call_virtual(known().throwable, method, "()Ljava/lang/String;", args![exception]);
    let text = text.map_err(|thrown| thread.catch(thrown)).ok().and_then(|text| text.object());
    text.map_or_else(|| exception.class().to_string(), |text| text.text())
}

/// From a module that the program need not have asked for.
fn class_in_module(thread: &Thread, module: &str, name: &str) -> Result<ClassRef> {
    let (modules, descriptor) =
        (thread.boot_class("jdk/internal/module/Modules")?, "(Ljava/lang/String;)Ljava/lang/Module;");
    thread.call_static(modules, "loadModule", descriptor, args![thread.new_string(module)?])?;
    thread.boot_class(name)
}
