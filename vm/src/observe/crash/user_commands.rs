//! Runs the shell commands of `OnError` and `OnOutOfMemoryError`.

use std::process::Command;

use lanner_host::os_text;
use lanner_host::streams::print;

const SHELL: &str = "/bin/sh";

/// `commands` are separated by semicolons. `ellipsis` ends the line that announces each.
pub fn run_each(commands: &str, ellipsis: &str) {
    let commands = commands.split(';').map(|command| command.trim_start_matches(' '));
    for command in commands.filter(|command| !command.is_empty()).map(with_process_id) {
        print(&format!("#   Executing {SHELL} -c \"{command}\"{ellipsis}\n"));
        if let Err(error) = Command::new(SHELL).arg("-c").arg(os_text::to_path(&command)).status() {
            print(&format!("# {SHELL} could not be started: {error}\n"));
        }
    }
}

/// `%p` is the process's id, and `%%` a percent sign.
fn with_process_id(command: &str) -> String {
    let id = std::process::id().to_string();
    command.split("%%").map(|part| part.replace("%p", &id)).collect::<Vec<_>>().join("%")
}
