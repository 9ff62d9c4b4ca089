//! Moves invariant arithmetic, loads and guards out of a loop.
//!
//! What runs in every full iteration is moved. A hoisted guard can fail where the loop would not have reached it; it
//! then has the reason `Predicate`, and the next compile leaves this loop's guards in place.
//!
//! From a frequent side of a branch, it moves only what the range checks there need: the arrays and their lengths.

use lanner_bytecode::{BinaryOp, Kind};
use lanner_policy::Reason;
use lanner_vm::compiler::FieldRef;
use rustc_hash::FxHashSet;

use super::carry::carry_field;
use super::loop_entry::LoopEntry;
use super::throwing_exits::moved;
use crate::ssa::{Block, Effects, End, Graph, Node, Op, Value};

/// What the guards and branches that stay in the loop have tested so far. A load may rely on any of those tests.
#[derive(Default)]
pub struct Tested {
    for_null: FxHashSet<Value>,
    for_class: FxHashSet<Value>,
    for_bounds: FxHashSet<Value>,
}

impl Tested {
    pub fn note_guards(&mut self, graph: &Graph, block: Block) {
        for guard in graph[block].body.iter().map(|&value| &graph[value]).filter(|it| it.op.effects() == Effects::Guard)
        {
            self.note(graph, guard.args[0]);
        }
    }

    pub fn note(&mut self, graph: &Graph, condition: Value) {
        let node = &graph[graph.polarity(condition, true).0];
        match node.op {
            Op::Binary(BinaryOp::And | BinaryOp::Or) => {
                for &part in node.args.iter().filter(|&&part| graph[part].op.is_condition()) {
                    self.note(graph, part);
                }
            }
            Op::InBounds => {
                self.for_bounds.insert(node.args[0]);
            }
            Op::IsInstance(_) => {
                self.for_null.insert(node.args[0]);
                self.for_class.insert(node.args[0]);
            }
            Op::Test(..) if graph.kind(node.args[0]) == Kind::Ref => self.for_null.extend(&node.args),
            Op::Test(..) | Op::IsSubtype => {
                let classes = node.args.iter().filter(|&&arg| graph[arg].op == Op::ClassOf);
                self.for_class.extend(classes.map(|&class| graph[class].args[0]));
            }
            _ => {}
        }
    }

    fn protects(&self, op: Op, args: &[Value]) -> bool {
        let Some(object) = args.first() else { return false };
        self.for_null.contains(object)
            || (op != Op::ClassOf && self.for_class.contains(object))
            || args.get(1).is_some_and(|index| self.for_bounds.contains(index))
    }
}

pub fn hoist_invariants(entry: &mut LoopEntry) {
    let (shape, flow) = (entry.shape, entry.flow);
    let loop_effects: Vec<Effects> =
        shape.instructions(entry.graph).map(|value| entry.graph[value].op.effects()).collect();
    let predicate = entry.speculation(Reason::Predicate);
    if predicate.is_none() && entry.context.flags().optimizer.use_loop_predicate {
        entry.remark(|| "the checks stay in the loop, because one that was moved out of it has failed".into());
    }
    let (mut tested, on_sides) = (Tested::default(), entry.speculation_on_sides());
    // The loads that stay only because the loop writes there.
    let mut unchecked = Vec::new();
    for &block in &shape.blocks {
        let always_runs = flow.dominates(block, shape.latch);
        let of_side = on_sides.filter(|_| !always_runs && entry.runs_often(block));
        let arrays = if of_side.is_some() { measured_arrays(entry.graph, block) } else { Vec::new() };
        let predicate = if always_runs { predicate } else { of_side };
        for value in std::mem::take(&mut entry.graph[block].body) {
            let node = entry.graph[value].clone();
            let is_wanted = always_runs || concerns_any(entry.graph, value, &arrays);
            let is_invariant = is_wanted && node.args.iter().all(|&arg| entry.is_invariant(arg));
            if let Op::Guard(trap, expected) = node.op {
                // A trap that keeps the code is expected to happen, so it is no speculation.
                let can_move = is_invariant && trap.reason != Reason::Unhandled;
                if can_move && let Some(predicate) = predicate {
                    entry.guard(node.args[0], expected, moved(trap, predicate));
                    entry.remark_on_hoisted(trap);
                } else {
                    tested.note(entry.graph, node.args[0]);
                    entry.graph[block].body.push(value);
                }
            } else if is_invariant && is_safe_before_loop(entry.graph, &node, &loop_effects, &tested) {
                entry.adopt(value);
            } else {
                if is_invariant && always_runs && !tested.protects(node.op, &node.args) {
                    unchecked.push(value);
                }
                entry.graph[block].body.push(value);
            }
        }
        if let End::Branch(condition, _) = entry.graph[block].end {
            tested.note(entry.graph, condition);
        }
    }
    if entry.is_innermost() && entry.repays_tests() {
        for load in unchecked {
            carry_field(entry, load);
        }
    }
}

fn measured_arrays(graph: &Graph, block: Block) -> Vec<Value> {
    let nodes = graph[block].body.iter().map(|&value| &graph[value]);
    nodes.filter(|node| node.op == Op::ArrayLength).map(|node| node.args[0]).collect()
}

/// Whether the instruction loads one of the arrays, checks it for null, or measures it.
fn concerns_any(graph: &Graph, value: Value, arrays: &[Value]) -> bool {
    let node = &graph[value];
    match node.op {
        Op::Guard(trap, _) => trap.reason == Reason::NullCheck && concerns_any(graph, node.args[0], arrays),
        Op::Test(..) | Op::ArrayLength => arrays.contains(&node.args[0]),
        _ => arrays.contains(&value),
    }
}

/// Only its constructor writes it, and no call in a loop can construct an object from before that loop.
fn is_immutable(field: FieldRef) -> bool {
    let is_of_string = field.holder.name() == "java/lang/String";
    !field.access.is_static() && (field.is_trusted_final() || (is_of_string && field.access.is_final()))
}

/// For an instruction whose operands are invariant: whether it gives the same before the loop, and cannot fault there.
pub fn is_safe_before_loop(graph: &Graph, node: &Node, loop_effects: &[Effects], tested: &Tested) -> bool {
    match (node.op, node.op.effects()) {
        (_, Effects::Pure) => true,
        (Op::Binary(_), _) => graph.as_integer(node.args[1]).is_some_and(|divisor| divisor != 0),
        (Op::IsSubtype | Op::IsInstance(_), _) => graph.as_class(node.args[1]).is_some(),
        (Op::ClassOf | Op::ArrayLength | Op::UnboxVector(_), _) => !tested.protects(node.op, &node.args),
        // No bounds check covers a char in a byte array.
        (Op::LoadElement { array, ty }, _) if array != ty => false,
        (Op::LoadField(..) | Op::LoadElement { .. }, Effects::Reads(heap)) => {
            let is_immutable = matches!(node.op, Op::LoadField(field, _) if is_immutable(field));
            let changes = |&it: &Effects| it == Effects::Writes(heap) || (it == Effects::Barrier && !is_immutable);
            let may_change = loop_effects.iter().any(changes);
            !may_change && !tested.protects(node.op, &node.args)
        }
        _ => false,
    }
}
