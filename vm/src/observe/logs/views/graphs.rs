//! `-XX:+PrintCFGToFile` and `-XX:PrintIdealGraphFile`: one Graphviz graph for each compile and stage.

use std::fmt::Write;

use lanner_bytecode::Instruction;

use super::bytecode;
use crate::code::{Arrow, Diagram, Task};
use crate::model::Body;
use crate::observe::logs::{names, stable};

/// The method's bytecode blocks. Branches carry their profiled counts.
pub fn control_flow(body: &Body) -> Diagram {
    let (code, blocks) = (&body.code, &body.analysis().blocks);
    let mut diagram = Diagram { stage: "bytecode".into(), ..Diagram::default() };
    for (from, block) in blocks.all.iter().enumerate() {
        let role = if blocks.order.loop_headers.contains(from) { " (loop)" } else { "" };
        let lines = (block.start..block.end).map(|pc| bytecode::line(body, pc));
        diagram.blocks.push(std::iter::once(format!("B{from}{role}")).chain(lines).collect());

        let last = block.end - 1;
        let exits: Vec<(u32, String)> = match code.at(last) {
            Instruction::If(_, target) => vec![(target, "taken".into()), (block.end, "not taken".into())],
            Instruction::Switch(table) => {
                let switch = &code.switches[table as usize];
                let cases = switch.cases.iter().map(|&(key, target)| (target, format!("case {key}")));
                cases.chain([(switch.default, "default".into())]).collect()
            }
            _ => block.successors.iter().map(|&next| (blocks.all[next].start, String::new())).collect(),
        };
        let counts = body.profile().filter(|it| exits.len() > 1 && it.counters.read() != Default::default());
        let counts = counts.map(|profile| profile.counts(last)).unwrap_or_default();
        for (index, (target, label)) in exits.into_iter().enumerate() {
            let label = label + &counts.get(index).map(|count| format!(": {count}")).unwrap_or_default();
            diagram.arrows.push(Arrow { from, to: blocks.index_of(target), label, is_exceptional: false });
        }
        let catches = block.handlers.iter().map(|&to| Arrow { from, to, label: String::new(), is_exceptional: true });
        diagram.arrows.extend(catches);
    }
    diagram
}

pub fn to_graphviz(task: &Task, diagram: &Diagram) -> String {
    let title = format!(
        "compile {}, level {}: {}: {}",
        stable::id(task),
        task.level as u8,
        names::subject(task),
        diagram.stage
    );
    let mut text = format!("digraph {{\n  label=\"{}\"; labelloc=t;\n", escaped(&title));
    text += "  node [shape=box, fontname=monospace];\n";
    for (index, lines) in diagram.blocks.iter().enumerate() {
        // Graphviz limits the length of one quoted string, but joins them.
        let lines: Vec<String> = lines.iter().map(|line| format!("\"{}\\l\"", escaped(line))).collect();
        _ = writeln!(text, "  b{index} [label={}];", lines.join("\n    + "));
    }
    for Arrow { from, to, label, is_exceptional } in &diagram.arrows {
        let style = if *is_exceptional { ", style=dashed" } else { "" };
        _ = writeln!(text, "  b{from} -> b{to} [label=\"{}\"{style}];", escaped(label));
    }
    text + "}\n"
}

/// Within quotes, Graphviz reads backslash sequences and HTML's entities.
fn escaped(text: &str) -> String {
    const LONGEST: usize = 1000;
    let text: String = names::plain(text).chars().take(LONGEST).collect();
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
