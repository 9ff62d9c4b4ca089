//! The commands that show virtual threads. The class library keeps the list of those, and writes the text.

use super::arguments::Arguments;
use crate::object::{Value, args};
use crate::runtime::{CallJava, MakeStrings, Throw};
use crate::thread::{Result, Thread};

pub const DUMPER: &str = "jdk/internal/vm/ThreadDumper";
pub const INSPECTOR: &str = "jdk/internal/vm/JcmdVThreadCommands";

fn text_from(thread: &Thread, class: &str, method: &str, descriptor: &str, arguments: &[Value]) -> Result<String> {
    let bytes = thread.call_static(thread.boot_class(class)?, method, descriptor, arguments)?;
    Ok(String::from_utf8_lossy(&thread.non_null(bytes.object())?.to_vec()).into_owned())
}

pub fn dump_to_file(thread: &Thread, arguments: &Arguments) -> Result<String> {
    let method = if arguments.text("-format") == Some("json") { "dumpThreadsToJson" } else { "dumpThreads" };
    let path = thread.new_string(arguments.text("filepath").unwrap_or_default())?;
    text_from(thread, DUMPER, method, "(Ljava/lang/String;Z)[B", args![path, arguments.is_on("-overwrite")])
}

pub fn print_scheduler(thread: &Thread, _: &Arguments) -> Result<String> {
    text_from(thread, INSPECTOR, "printScheduler", "()[B", &[])
}

pub fn print_pollers(thread: &Thread, _: &Arguments) -> Result<String> {
    text_from(thread, INSPECTOR, "printPollers", "()[B", &[])
}
