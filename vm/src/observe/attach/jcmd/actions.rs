//! What the diagnostic commands do. Each gives the text to print.

use lanner_flags::Origin;

use super::arguments::Arguments;
use crate::base::{jdk, launch, uptime};
use crate::heap;
use crate::heap::{Cause, Extent};
use crate::model::{Exception, known};
use crate::observe::attach::commands::{gzip_level, load_agent, serialized_properties};
use crate::observe::attach::management_agent;
use crate::observe::heap_dump::Destination;
use crate::observe::properties::system_property;
use crate::observe::{heap_dump, histogram, native_memory, options};
use crate::runtime::{CallJava, Throw, dump};
use crate::thread::{Result, Thread};

fn extent(arguments: &Arguments) -> Extent {
    if arguments.is_on("-all") { Extent::All } else { Extent::Live }
}

pub fn class_histogram(thread: &Thread, arguments: &Arguments) -> Result<String> {
    Ok(histogram::text(thread, extent(arguments)))
}

pub fn dump_heap(thread: &Thread, arguments: &Arguments) -> Result<String> {
    let gzip_level = match gzip_level(arguments.text("-gz").unwrap_or_default()) {
        Ok(level) => level,
        Err(fault) => return Ok(fault),
    };
    let path = arguments.text("filename").unwrap_or_default().into();
    let destination = Destination { path, gzip_level, overwrites: arguments.is_on("-overwrite") };
    Ok(heap_dump::dump_for_tool(thread, &destination, extent(arguments)))
}

pub fn collect(thread: &Thread, _: &Arguments) -> Result<String> {
    heap::collect(thread, Cause::Requested);
    Ok(String::new())
}

pub fn finalize(thread: &Thread, _: &Arguments) -> Result<String> {
    thread.call_static(known().system, "runFinalization", "()V", &[]).map(|_| String::new())
}

pub fn load_java_agent(thread: &Thread, arguments: &Arguments) -> Result<String> {
    let path = arguments.text("library path").unwrap_or_default();
    let reply = match (path.ends_with(".jar"), arguments.text("agent option")) {
        (false, options) => load_agent(thread, path, options.unwrap_or_default()),
        (true, None) => load_agent(thread, "instrument", path),
        (true, Some(options)) => load_agent(thread, "instrument", &format!("{path}={options}")),
    };
    Ok(reply.unwrap_or_else(|refusal| refusal + "\n"))
}

pub fn start_remote_agent(thread: &Thread, arguments: &Arguments) -> Result<String> {
    management_agent::start_remote(thread, arguments.all()).map(|()| String::new())
}

pub fn start_local_agent(thread: &Thread, _: &Arguments) -> Result<String> {
    management_agent::start_local(thread).map(|()| String::new())
}

pub fn stop_remote_agent(thread: &Thread, _: &Arguments) -> Result<String> {
    management_agent::stop_remote(thread).map(|()| String::new())
}

pub fn print_threads(thread: &Thread, arguments: &Arguments) -> Result<String> {
    dump::text(thread, arguments.is_on("-l"))
}

pub fn command_line(_: &Thread, _: &Arguments) -> Result<String> {
    Ok(format!(
        "VM Arguments:\njvm_args: {}\njava_command: {}\njava_class_path (initial): {}\nLauncher Type: SUN_STANDARD\n",
        launch().options.join(" "),
        system_property("sun.java.command"),
        system_property("java.class.path")
    ))
}

pub fn list_flags(_: &Thread, arguments: &Arguments) -> Result<String> {
    let flags = options::current();
    Ok(if arguments.is_on("-all") { flags.listing() } else { flags.as_command_line() })
}

pub fn native_memory(thread: &Thread, arguments: &Arguments) -> Result<String> {
    let scale = arguments.text("scale").unwrap_or("KB").to_uppercase();
    if !["KB", "MB", "GB"].contains(&&*scale) {
        return Err(thread.throw(Exception::IllegalArgument, format_args!("Incorrect scale value: {scale}")));
    }
    if arguments.is_on("baseline") {
        return Ok(native_memory::take_baseline(thread));
    }
    let shows_changes = arguments.is_on("summary.diff") || arguments.is_on("detail.diff");
    let shows_map = arguments.is_on("detail") || arguments.is_on("detail.diff");
    Ok(native_memory::Report { unit: &scale, shows_changes, shows_map }.text(thread))
}

pub fn set_flag(_: &Thread, arguments: &Arguments) -> Result<String> {
    let outcome = match arguments.text("string value") {
        Some(value) => options::set(arguments.text("flag name").unwrap_or_default(), value, Origin::Management),
        None => Err("flag value is missing".into()),
    };
    Ok(outcome.err().map(|fault| fault + "\n").unwrap_or_default())
}

pub fn system_properties(thread: &Thread, _: &Arguments) -> Result<String> {
    serialized_properties(thread, "")
}

pub fn tell_uptime(_: &Thread, _: &Arguments) -> Result<String> {
    Ok(format!("{:.3} s\n", uptime().as_secs_f64()))
}

pub fn version(_: &Thread, _: &Arguments) -> Result<String> {
    let [name, version] = ["java.vm.name", "java.vm.version"].map(system_property);
    Ok(format!("{name} version {version}\nJDK {}\n", jdk().version))
}
