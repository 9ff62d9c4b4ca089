//! What a compile looked like on its way: its graphs, its IR and its machine code.

pub mod assembly;
mod bytecode;
mod graphs;
pub mod phases;
mod symbols;

use std::fmt::Write;

use lanner_flags::Command;
use lanner_host::streams::print;
use lanner_policy::Level;

use self::phases::Phases;
use super::output::LogFile;
use super::{is_asked, is_given, names, stable};
use crate::base::flags;
use crate::code::{Remark, Task, Wanted};
use crate::event::{Event, Reader};

pub struct Views {
    control_flow: Option<LogFile>,
    ssa: Option<LogFile>,
    phases: Phases,
}

pub fn shows_assembly(task: &Task) -> bool {
    let (flags, method) = (&flags().logs, task.body.method);
    is_asked(flags.print_assembly, Command::PrintAssembly, method)
        || is_asked(false, Command::Print, method)
        || (task.level == Level::Optimized && is_asked(flags.print_opto_assembly, Command::PrintOptoAssembly, method))
}

fn shows_ir(task: &Task) -> bool {
    stable::matches(&flags().logs.print_ir, task.body.method)
}

fn shows_lir(task: &Task) -> bool {
    task.level < Level::Optimized && is_asked(flags().logs.print_lir, Command::PrintLir, task.body.method)
}

fn shows_remark(pass: &str) -> bool {
    let flags = &flags().logs;
    match pass {
        Remark::ELIMINATED => flags.print_escape_analysis || flags.print_eliminate_allocations,
        Remark::ESCAPES | "locks" => flags.print_escape_analysis,
        _ => false,
    }
}

impl Views {
    pub fn is_needed() -> bool {
        let flags = &flags().logs;
        [flags.print_assembly, flags.print_opto_assembly, flags.print_lir, flags.print_cfg_to_file].contains(&true)
            || shows_remark(Remark::ELIMINATED)
            || flags.print_ir.is_some()
            || !flags.print_ir_phase.is_empty()
            || !flags.print_ideal_graph_file.is_empty()
            || [Command::Print, Command::PrintAssembly, Command::PrintOptoAssembly, Command::PrintLir]
                .into_iter()
                .any(is_given)
    }

    pub fn create() -> Result<Views, String> {
        let flags = &flags().logs;
        let file = |is_on: bool, name| is_on.then(|| LogFile::create(name, None)).transpose();
        Ok(Views {
            phases: Phases::from_flags()?,
            control_flow: file(flags.print_cfg_to_file, &flags.print_cfg_file)?,
            ssa: file(!flags.print_ideal_graph_file.is_empty(), &flags.print_ideal_graph_file)?,
        })
    }
}

impl Reader for Views {
    fn want(&self, task: &Task, wanted: &mut Wanted) {
        wanted.stages |= shows_ir(task);
        wanted.diagrams = self.ssa.is_some() && stable::shows(task.body.method);
        wanted.remarks |= shows_remark(Remark::ELIMINATED) && stable::shows(task.body.method);
        wanted.listing |= shows_assembly(task) || shows_lir(task);
    }

    fn read(&self, event: &Event) {
        let Event::Noted { task, notes, code } = *event else { return };
        if let Some(file) = self.control_flow.as_ref().filter(|_| stable::shows(task.body.method)) {
            file.write(&graphs::to_graphviz(task, &graphs::control_flow(&task.body)));
        }
        if let Some(file) = self.ssa.as_ref().filter(|_| !notes.diagrams.is_empty()) {
            file.write(&notes.diagrams.iter().map(|diagram| graphs::to_graphviz(task, diagram)).collect::<String>());
        }
        let mut text = String::new();
        for Remark { method, pc, text: what, .. } in notes.remarks.iter().filter(|remark| shows_remark(remark.pass)) {
            let line = format!("{}: {method} @ {}: {what}", names::subject(task), method.bci(*pc));
            text.extend(stable::shows(task.body.method).then(|| names::plain(&line) + "\n"));
        }
        for (stage, content) in self.phases.choose(&notes.stages).into_iter().filter(|_| shows_ir(task)) {
            _ = writeln!(text, "== {}: {stage} ==", names::subject(task));
            text.extend(content.iter().map(|line| names::plain(line) + "\n"));
        }
        if let Some((code, start)) = code.filter(|_| shows_assembly(task) || shows_lir(task)) {
            text += &assembly::disassemble(task, code, start, &notes.listing, shows_lir(task));
        }
        if !text.is_empty() {
            print(&text);
        }
    }
}
