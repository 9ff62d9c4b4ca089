//! Loads a field above a branch that goes both ways, so that LLVM can replace the branch by arithmetic.
//!
//! LLVM may not do so itself, because it is not told which fields an object has.

use lanner_bytecode::Type;

use crate::ssa::{Effects, End, Flow, Graph, Op, Value};
use crate::stages::PassContext;

/// A side that is taken less often is predicted well enough.
const MIN_SHARE: f64 = 0.1;
const MAX_INSTRUCTIONS: usize = 5;

pub fn raise_loads(graph: &mut Graph, context: &dyn PassContext) {
    // From the bottom, so that a load can rise through a chain of conditions.
    for block in Flow::new(graph).order.into_iter().rev() {
        let End::Branch(_, edges) = graph[block].end else { continue };
        let [yes, no] = edges.map(|edge| f64::from(edge.weight));
        for side in edges.map(|edge| edge.target).into_iter().filter(|_| yes.min(no) >= MIN_SHARE * (yes + no)) {
            // An access to the same class's fields shows that the object has been checked.
            let is_checked = |object: Value, holder| {
                graph[block].body.iter().any(|&earlier| {
                    matches!(graph[earlier].op, Op::LoadField(field, _) if field.holder == holder)
                        && graph[earlier].args[..] == [object]
                })
            };
            let can_rise = |value: &Value| match (graph[*value].op, &graph[*value].args[..]) {
                (Op::LoadField(field, false), &[object]) => field.ty != Type::Ref && is_checked(object, field.holder),
                _ => false,
            };
            let (loads, rest): (Vec<Value>, Vec<Value>) = graph[side].body.iter().partition(|value| can_rise(value));
            if rest.len() <= MAX_INSTRUCTIONS && rest.iter().all(|&value| graph[value].op.effects() == Effects::Pure) {
                for &load in &loads {
                    if let Op::LoadField(field, _) = graph[load].op {
                        let text = || format!("{field} is loaded early, so that a branch can become arithmetic");
                        context.remark_on_whole("speculation", &text);
                    }
                }
                graph[block].body.extend(loads);
                graph[side].body = rest;
            }
        }
    }
}
