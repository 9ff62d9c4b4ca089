//! Takes the vectors of the Vector API out of their objects, and leaves no `BoxVector`.
//!
//! The API says that these objects have no identity to rely on. So unlike escape analysis, this may make two objects of
//! one, and take the lanes out of an object that exists. It keeps those that the code locks, hashes or compares.

mod carry;
mod place;
mod states;

use lanner_bytecode::Kind;
use rustc_hash::FxHashSet;

pub use self::carry::unbox_parameters;
pub use self::place::place_boxes;
use crate::ssa::{Block, Boxing, End, Flow, Graph, Op, Value};

fn boxing_of(graph: &Graph, value: Value) -> Option<Boxing> {
    if let Op::BoxVector(boxing) = graph[value].op { Some(boxing) } else { None }
}

pub fn has_boxes(graph: &Graph) -> bool {
    Flow::new(graph).order.iter().flat_map(|&block| &graph[block].body).any(|&it| boxing_of(graph, it).is_some())
}

/// A reference that one block passes to a parameter of another.
#[derive(Clone, Copy)]
struct Passing {
    source: Block,
    argument: Value,
    target: Block,
    parameter: Value,
}

fn passings(graph: &Graph, flow: &Flow) -> Vec<Passing> {
    let mut all = Vec::new();
    for &source in &flow.order {
        if let End::Jump(target, ref args) = graph[source].end {
            let pairs = args.iter().zip(&graph[target].parameters).filter(|pair| graph.kind(*pair.1) == Kind::Ref);
            all.extend(pairs.map(|(&argument, &parameter)| Passing { source, argument, target, parameter }));
        }
    }
    all
}

/// The references whose identity the code looks at, and all that may be passed to them.
fn with_identity(graph: &Graph, flow: &Flow, passings: &[Passing]) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    for node in flow.order.iter().flat_map(|&block| &graph[block].body).map(|&value| &graph[value]) {
        let compares_objects = matches!(node.op, Op::Test(..)) && !node.args.iter().any(|&it| graph.is_null(it));
        if compares_objects || matches!(node.op, Op::Lock | Op::Unlock(_) | Op::Relock(_) | Op::IdentityHash) {
            found.extend(node.args.iter().filter(|&&it| graph.kind(it) == Kind::Ref));
        }
    }
    loop {
        let count = found.len();
        for passing in passings {
            if found.contains(&passing.parameter) {
                found.insert(passing.argument);
            }
        }
        if found.len() == count {
            return found;
        }
    }
}
