//! The diagnostic commands, which `jcmd` and the `DiagnosticCommand` bean run.

mod actions;
mod arguments;
mod table;
mod virtual_threads;

use self::arguments::Arguments;
pub use self::arguments::{Parameter, Place};
use self::table::COMMANDS;
use super::recorder;
use crate::base::jdk;
use crate::model::Exception;
use crate::runtime::Throw;
use crate::thread::{Result, Thread};

/// Who asks for a command.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Attach,
    Bean,
}

pub struct Command {
    pub name: &'static str,
    pub summary: &'static str,
    /// How much it disturbs the program.
    pub impact: &'static str,
    /// The `ManagementPermission` that the bean asks for. `None` if the bean does not offer the command.
    pub permission: Option<&'static str>,
    pub parameters: &'static [Parameter],
    action: Action,
    /// The class of `java.base` that does its work. A release without that has no such command.
    needs_class: Option<&'static str>,
}

enum Action {
    Own(fn(&Thread, &Arguments) -> Result<String>),
    /// The name of the flight recorder's class for it.
    Recorder(&'static str),
    Help,
}

pub fn commands(source: Source) -> impl Iterator<Item = &'static Command> {
    let exists = |command: &&Command| match command.action {
        Action::Recorder(class) => jdk().class_bytes("jdk.jfr", &recorder::full_name(class)).is_some(),
        _ => command.needs_class.is_none_or(|it| jdk().class_bytes("java.base", it).is_some()),
    };
    COMMANDS.iter().filter(exists).filter(move |command| source == Source::Attach || command.permission.is_some())
}

pub fn find(thread: &Thread, source: Source, name: &str) -> Result<&'static Command> {
    let command = commands(source).find(|command| command.name == name);
    command.ok_or_else(|| thread.throw(Exception::IllegalArgument, "Unknown diagnostic command"))
}

/// Runs one command, and gives its text.
pub fn run(thread: &Thread, source: Source, line: &str) -> Result<String> {
    let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let command = find(thread, source, name)?;
    let arguments =
        || Arguments::parse(command.parameters, rest).map_err(|fault| thread.throw(Exception::IllegalArgument, fault));
    match (&command.action, source) {
        (Action::Own(action), _) => action(thread, &arguments()?),
        (Action::Recorder(class), Source::Attach) => recorder::run(thread, class, "attach", rest, b' '),
        (Action::Recorder(class), Source::Bean) => recorder::run(thread, class, "mbean", rest, b' '),
        (Action::Help, _) => match arguments()?.text("command name") {
            Some(subject) => help(thread, source, subject),
            None => Ok(overview(source)),
        },
    }
}

fn overview(source: Source) -> String {
    let names: String = commands(source).map(|command| format!("{}\n", command.name)).collect();
    format!(
        "The following commands are available:\n{names}\nFor more information about a specific command use 'help <command>'.\n"
    )
}

fn help(thread: &Thread, source: Source, subject: &str) -> Result<String> {
    let Some(command) = commands(source).find(|command| command.name == subject) else {
        return Ok(format!("Help unavailable : '{subject}' : No such command\n"));
    };
    let Command { name, summary, impact, parameters, .. } = command;
    let syntax = match command.action {
        // The bean asks for all help as it is registered, which is no reason to load the recorder.
        Action::Recorder(class) if source == Source::Attach => recorder::help(thread, class)?,
        _ => arguments::syntax(name, parameters),
    };
    Ok(format!("{name}\n{summary}\n\nImpact: {impact}\n\n{syntax}"))
}
