//! Keeps a monitor that is entered again right after it was exited.

use crate::ssa::{Flow, Graph, Op, Value};
use crate::stages::PassContext;

pub fn coarsen_locks(graph: &mut Graph, context: &dyn PassContext) {
    for block in Flow::new(graph).order {
        let mut body: Vec<Value> = Vec::new();
        // The place in `body` of an exit that no frame state has followed, since that would say that it has happened.
        let mut last_exit: Option<usize> = None;
        for value in std::mem::take(&mut graph[block].body) {
            let node = &graph[value];
            match (node.op, node.state, last_exit) {
                (Op::Lock, Some(state), Some(exit)) if graph[body[exit]].args == node.args => {
                    body.remove(exit);
                    last_exit = None;
                    let text = || "the lock is kept from just before, instead of being taken again".into();
                    context.remark("locks", graph[state].method, graph[state].pc, &text);
                    continue;
                }
                (Op::UnlockTop, ..) => last_exit = Some(body.len()),
                (Op::Unlock(_) | Op::Relock(_), ..) | (_, Some(_), _) => last_exit = None,
                _ => {}
            }
            body.push(value);
        }
        graph[block].body = body;
    }
}
