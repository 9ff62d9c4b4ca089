//! Finds the objects that must exist because calls take them, but that no other thread can get at.
//!
//! Such an object is made here, is stored nowhere, and is given only to callees that do not let it escape either.

use lanner_vm::compiler::{ClassRef, Fate, Form};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ssa::{End, Flow, Graph, Op, Value};
use crate::stages::PassContext;

/// Only among those that the graph locks.
pub fn lent_objects(graph: &Graph, flow: &Flow, context: &dyn PassContext) -> FxHashSet<Value> {
    let instructions = || flow.order.iter().flat_map(|&block| &graph[block].body).copied();
    let locked = instructions().filter(|&value| graph[value].op == Op::Lock).map(|lock| graph[lock].args[0]);
    let mut objects: FxHashSet<Value> = locked.filter(|&object| class_made(graph, object).is_some()).collect();
    if objects.is_empty() {
        return objects;
    }
    // A block's parameter counts as a user of what it receives.
    let mut users: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for user in instructions() {
        for &operand in &graph[user].args {
            users.entry(operand).or_default().push(user);
        }
    }
    for &block in &flow.order {
        if let End::Jump(target, args) = &graph[block].end {
            for (&parameter, &arg) in graph[*target].parameters.iter().zip(args) {
                users.entry(arg).or_default().push(parameter);
            }
        }
    }
    objects.retain(|&object| is_only_lent(graph, context, &users, object));
    objects
}

fn class_made(graph: &Graph, value: Value) -> Option<ClassRef> {
    if let Op::Allocate(Form::Instance(class)) | Op::New(class) = graph[value].op { Some(class) } else { None }
}

/// Returning the object, or naming it in a frame state, does no harm: the compiled code has ended by then.
fn is_only_lent(graph: &Graph, context: &dyn PassContext, users: &FxHashMap<Value, Vec<Value>>, object: Value) -> bool {
    let Some(class) = class_made(graph, object) else { return false };
    // The values that may be the object. Those from `followed` on have users that are still to be looked at.
    let (mut aliases, mut followed, mut is_lent) = (vec![object], 0, false);
    while let Some(&alias) = aliases.get(followed) {
        followed += 1;
        for &user in users.get(&alias).into_iter().flatten() {
            let args = &graph[user].args;
            let fate = match graph[user].op {
                Op::Parameter | Op::Select => Fate::Returned,
                Op::LoadField(..) | Op::ClassOf | Op::IsInstance(_) | Op::Test(..) | Op::IdentityHash => Fate::Dropped,
                Op::Lock | Op::Unlock(_) | Op::UnlockTop | Op::Publish | Op::KeepAlive => Fate::Dropped,
                Op::StoreField(..) if args.last() != Some(&alias) => Fate::Dropped,
                Op::Call { .. } if let Op::Method(callee) = graph[args[0]].op => {
                    is_lent = true;
                    let is_object: Vec<bool> = args[1..].iter().map(|arg| aliases.contains(arg)).collect();
                    context.fate_of_argument(class, callee, &is_object)
                }
                _ => Fate::Escapes,
            };
            match fate {
                Fate::Escapes => return false,
                Fate::Returned if !aliases.contains(&user) => aliases.push(user),
                Fate::Returned | Fate::Dropped => {}
            }
        }
    }
    is_lent
}
