//! Reads the optimized IR, and tells the logs what is left of the graph: its allocations, locks, checks, calls and loops.
//!
//! It runs before the helpers are inlined, so each loop that it sees is the program's. It must not change the graph or
//! the IR.

mod cycles;
mod guards;
mod source_loops;
mod vectors;

use inkwell::module::Module;
use lanner_policy::Reason;
use lanner_vm::compiler::findings::{Findings, Remnant, Work};
use lanner_vm::compiler::notes::{Remark, expectation, source_name};
use lanner_vm::compiler::{Position, Query, Task, Trap};
use rustc_hash::FxHashSet;

use self::source_loops::SourceLoops;
use crate::ir::Function;
use crate::lower::{Tables, VectorReport};
use crate::ssa::{Graph, Op, Value};
use crate::views::remark_on_whole;

pub fn survey(task: &Task, query: &Query, graph: &Graph, tables: &Tables, module: &Module, report: &VectorReport) {
    let function = Function::of(module);
    let loops = SourceLoops::new(graph, &function, &tables.lines);
    let mut remnants = instructions_left(graph, tables, &function, &loops);
    let mut assumed = FxHashSet::default();
    for (index, block) in guards::traps_left(&function, tables) {
        let trap @ Trap { reason, method, pc } = tables.traps[index];
        if is_javas_own(reason) {
            remnants.push(Remnant { method, pc, in_loop: loops.around(block), work: Work::Check(reason) });
        } else if assumed.insert(trap) {
            query.remark(Remark::ASSUMED, method, pc, || expectation(reason).into());
        }
    }
    let mut seen = FxHashSet::default();
    remnants.retain(|&remnant| seen.insert(remnant));
    let evidence = vectors::Evidence { flags: query.flags(), graph, function: &function, report };
    let findings = Findings { loops: evidence.judge_loops(&loops, &remnants), remnants };
    remark_on(query, &findings);
    query.notes().findings = findings;
    if function.blocks.iter().any(|block| block.label.name().ends_with(b".us")) {
        let text = "LLVM has moved a fixed test out of a loop of this code, and copied the loop (unswitching)";
        remark_on_whole(task, query, "unswitching", || text.into());
    }
}

/// Whether the language asks for the check. Any other tests a speculation.
fn is_javas_own(reason: Reason) -> bool {
    use Reason::*;
    matches!(reason, NullCheck | RangeCheck | DivisionByZero | ClassCheck | ArrayCheck)
}

/// All but the guards, in the order of the bytecode.
fn instructions_left(graph: &Graph, tables: &Tables, function: &Function, loops: &SourceLoops) -> Vec<Remnant> {
    let mut calls = Vec::new();
    for (index, block) in function.blocks.iter().enumerate() {
        calls.extend(block.instructions.iter().filter(|it| it.calls("")).map(|call| (call.line(), index)));
    }
    let path = |number| Some(graph.inlined.path(tables.lines.get(number)?.position?));
    calls.sort_by_cached_key(|&(number, block)| (path(number), number, block));
    let mut remnants = Vec::new();
    for (number, block) in calls {
        let Some(line) = tables.lines.get(number) else { continue };
        let (Some(Position { method, pc, .. }), Some(work)) =
            (line.position, line.value.and_then(|it| work_of(graph, it)))
        else {
            continue;
        };
        // An exception may leave the loop in which it is tested for.
        let blocks =
            if let Work::ThrowingCheck(_) = work { guards::deciding_blocks(function, block) } else { vec![block] };
        remnants.extend(blocks.into_iter().map(|block| Remnant { method, pc, in_loop: loops.around(block), work }));
    }
    remnants
}

fn work_of(graph: &Graph, value: Value) -> Option<Work> {
    use Op::*;
    Some(match graph[value].op {
        Allocate(_) | New(_) | NewArray(_) | NewMultiArray(_) | Clone => Work::Allocation(graph.evident_class(value)),
        Lock => Work::Lock,
        Initialize => Work::InitializationCheck,
        MakeFault(fault) => Work::ThrowingCheck(fault),
        Call { .. } => match graph[graph[value].args[0]].op {
            Method(callee) => Work::Call(callee),
            SelectMethod(declared) => Work::IndirectCall(Some(declared)),
            _ => Work::IndirectCall(None),
        },
        _ => return None,
    })
}

/// For the logs that have only remarks. They list the calls elsewhere.
fn remark_on(query: &Query, findings: &Findings) {
    for found in &findings.loops {
        query.remark(Remark::VECTORS, found.method, found.pc, || found.vectors.to_string());
    }
    for &Remnant { method, pc, in_loop, work } in &findings.remnants {
        if !matches!(work, Work::Call(_) | Work::IndirectCall(_)) {
            let when = if in_loop.is_some() { ", in a loop" } else { "" };
            query.remark(Remark::REMAINS, method, pc, || format!("{work}{when}"));
        }
        if let (Work::Allocation(class), Some(_)) = (work, in_loop) {
            let class = class.map_or("an object".into(), source_name);
            let advice = || format!("a loop allocates {class} here; reuse one, or keep its fields in locals");
            query.remark(Remark::ADVICE, method, pc, advice);
        }
    }
}
