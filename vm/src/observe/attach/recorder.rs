//! The flight recorder's commands. Each is a class in `jdk.jfr.internal.dcmd`, which reads the arguments and has the help.

use super::{class_in_module, describe};
use crate::base::release;
use crate::object::{Local, args};
use crate::observe::jfr;
use crate::runtime::{CallJava, MakeStrings};
use crate::thread::{Result, Thread};

pub(super) fn full_name(class: &str) -> String {
    format!("jdk/jfr/internal/dcmd/{class}")
}

fn new_command(thread: &Thread, class: &str) -> Result<Local> {
    thread.construct(class_in_module(thread, "jdk.jfr", &full_name(class))?, "()V", &[])
}

fn join_lines(lines: Option<Local>) -> String {
    lines.iter().flat_map(Local::elements).flatten().map(|line| line.text() + "\n").collect()
}

pub(super) fn run(thread: &Thread, class: &str, source: &str, arguments: &str, separator: u8) -> Result<String> {
    let command = new_command(thread, class)?;
    let arguments = args![&command, thread.new_string(source)?, thread.new_string(arguments)?, u16::from(separator)];
    let descriptor = "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;";
    Ok(join_lines(thread.call_exact(command.class(), "execute", descriptor, arguments)?.object()))
}

pub(super) fn help(thread: &Thread, class: &str) -> Result<String> {
    let command = new_command(thread, class)?;
    let method = release().recorder_help_method;
    Ok(join_lines(thread.call_exact(command.class(), method, "()[Ljava/lang/String;", args![&command])?.object()))
}

/// For `-XX:StartFlightRecording`. Says whether it began.
pub fn start_recording(thread: &Thread, options: &str) -> bool {
    let (level, text) = match run(thread, "DCmdStart", "internal", options, b',') {
        Ok(text) => ("info", text),
        Err(thrown) => ("error", describe(thread, &thread.catch(thrown))),
    };
    text.lines().for_each(|line| jfr::log(level, "jfr,startup", line));
    level == "info"
}
