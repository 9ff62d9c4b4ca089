//! Checks each frame state against the analysis of its bytecode:
//!
//! - it goes on in a way that suits its user, and each of its callers goes on after a call;
//! - each frame stands at a reachable instruction, with the stack's depth and the monitors that belong there;
//! - each slot is in range, is listed once, and holds the kind that the bytecode has there. No live slot is missing;
//! - each virtual object that it names is described once, by places of its own that hold the right kinds;
//! - each elided monitor is one of those that its frames hold, and is on a reference.

use lanner_bytecode::{BitSet, Instruction, Kind};
use lanner_vm::compiler::{Body, Continuation};

use super::{Verdict, name};
use crate::ssa::{Flow, FrameState, Graph, Op, Place, State, Value};

pub fn check_all(graph: &Graph) -> Verdict {
    use Continuation::*;
    let mut checker = Checker { graph, checked_frames: BitSet::default() };
    for block in Flow::new(graph).order {
        let data = &graph[block];
        if let Some(state) = data.loop_state {
            checker.check_state(state, &[Reexecute]).map_err(|fault| format!("the loop at {block}: {fault}"))?;
        }
        for &value in &data.body {
            let Some(state) = graph[value].state else { continue };
            let verdict = match graph[value].op {
                Op::Throw => check_emptied(graph, state),
                Op::Guard(..) | Op::Poll => checker.check_state(state, &[Reexecute]),
                Op::CheckStack => checker.check_state(state, &[Enter, Reexecute]),
                Op::Call { .. } => checker.check_state(state, &[After]),
                _ => checker.check_state(state, &[Reexecute, After]),
            };
            verdict.map_err(|fault| format!("{}: {fault}", name(graph, value)))?;
        }
        if let Some(state) = data.end.state() {
            checker
                .check_state(state, &[Reexecute, Rethrow])
                .map_err(|fault| format!("the end of {block}: {fault}"))?;
        }
    }
    Ok(())
}

struct Checker<'a> {
    graph: &'a Graph,
    /// Many states share their callers.
    checked_frames: BitSet,
}

impl Checker<'_> {
    fn check_state(&mut self, state: State, continuations: &[Continuation]) -> Verdict {
        let graph = self.graph;
        check_continuation(&graph[state], continuations).map_err(|fault| blame(graph, state, fault))?;
        for each in std::iter::successors(Some(state), |&inner| graph[inner].caller) {
            if self.checked_frames.insert(each.index()) {
                check_frame(graph, &graph[each]).map_err(|fault| blame(graph, each, fault))?;
            }
            if each != state {
                check_caller(&graph[each]).map_err(|fault| blame(graph, each, fault))?;
            }
        }
        check_removed_objects(graph, state).map_err(|fault| blame(graph, state, fault))?;
        check_removed_locks(graph, state).map_err(|fault| blame(graph, state, fault))
    }
}

fn blame(graph: &Graph, state: State, fault: String) -> String {
    format!("{state} ({} at instruction {}) {fault}", graph[state].method, graph[state].pc)
}

/// A `Throw` has left every inlined method and released every monitor. Its state serves only to name the frame.
fn check_emptied(graph: &Graph, state: State) -> Verdict {
    let frame = &graph[state];
    let is_empty = frame.values.is_empty() && (frame.depth, frame.locks, frame.caller) == (0, 0, None);
    if is_empty && frame.removed == Default::default() {
        return Ok(());
    }
    Err(blame(graph, state, "is not empty, though the frame is left".into()))
}

fn check_continuation(frame: &FrameState, allowed: &[Continuation]) -> Verdict {
    if allowed.contains(&frame.continuation) {
        return Ok(());
    }
    Err(format!("goes on by {:?}, where it must by one of {allowed:?}", frame.continuation))
}

/// `check_frame` has passed it.
fn check_caller(frame: &FrameState) -> Verdict {
    check_continuation(frame, &[Continuation::After])?;
    if frame.removed != Default::default() {
        return Err("is a caller, but lists removed objects or locks".into());
    }
    if !frame.method.body().is_some_and(|body| matches!(body.code.at(frame.pc), Instruction::Invoke(_))) {
        return Err("is a caller, but stands at no call".into());
    }
    Ok(())
}

fn check_frame(graph: &Graph, frame: &FrameState) -> Verdict {
    let body = frame.method.body().ok_or("is in a method whose bytecode has not been decoded")?;
    let blocks = &body.analysis().blocks;
    let is_in_range = (frame.pc as usize) < body.code.instructions.len();
    if !is_in_range || !blocks.order.blocks.contains(&blocks.index_of(frame.pc)) {
        return Err("stands at no reachable instruction".into());
    }
    if frame.continuation == Continuation::Enter && (frame.pc != 0 || frame.caller.is_some()) {
        return Err("enters a method elsewhere than at the start of the compiled one".into());
    }
    let locks = expected_locks(&body, frame);
    if usize::from(frame.locks) != locks {
        return Err(format!("holds {} monitors, where the bytecode holds {locks}", frame.locks));
    }
    check_slots(graph, &body, frame)
}

fn expected_locks(body: &Body, frame: &FrameState) -> usize {
    match (frame.continuation, body.code.at(frame.pc)) {
        (Continuation::Enter, _) => 0,
        (Continuation::After, Instruction::MonitorEnter) => body.locks_at(frame.pc) + 1,
        _ => body.locks_at(frame.pc),
    }
}

fn check_slots(graph: &Graph, body: &Body, frame: &FrameState) -> Verdict {
    let mut shape = body.analysis().whole_shape_at(&body.code, frame.pc);
    match frame.continuation {
        Continuation::Enter | Continuation::Reexecute => {}
        Continuation::After => shape.stack.truncate(shape.stack.len() - body.code.at(frame.pc).stack_effect().0),
        Continuation::Rethrow => shape.stack = vec![Some(Kind::Ref)],
    }
    if usize::from(frame.depth) != shape.stack.len() {
        return Err(format!("has a stack of {} slots, where the bytecode has {}", frame.depth, shape.stack.len()));
    }

    let expected_kinds = [&shape.locals[..], &shape.stack[..]].concat();
    let mut listed = BitSet::default();
    for &(slot, value) in &frame.values {
        let kind = graph.kind(value);
        if graph[value].shape.is_some() {
            return Err(format!("has the vector {value} in slot {slot}"));
        }
        let slots = slot as usize..slot as usize + kind.slots();
        if slots.end > expected_kinds.len() {
            return Err(format!("has {value} in slot {slot}, but only {} slots", expected_kinds.len()));
        }
        // The analysis knows no kind where paths with different ones meet. The graph may hold only one of those paths.
        if let Some(expected) = expected_kinds[slots.start].filter(|&expected| expected != kind) {
            return Err(format!("has {value}, of kind {kind:?}, in slot {slot}, where the bytecode has {expected:?}"));
        }
        for slot in slots {
            if !listed.insert(slot) {
                return Err(format!("fills slot {slot} twice"));
            }
        }
    }

    let live_locals = body.analysis().live_locals_at(&body.code, frame.pc);
    let is_live = |slot: usize| slot >= shape.locals.len() || live_locals.contains(slot);
    match shape.values().find(|&(slot, _)| is_live(slot) && !listed.contains(slot)) {
        Some((slot, kind)) => Err(format!("lacks the live {kind:?} in slot {slot}")),
        None => Ok(()),
    }
}

fn check_removed_objects(graph: &Graph, state: State) -> Verdict {
    let mut described = BitSet::default();
    for (object, contents) in &graph[state].removed.objects {
        if !described.insert(object.index()) {
            return Err(format!("describes {object} twice"));
        }
        check_contents(graph, *object, contents)?;
    }
    let mut named = graph.frames(state).flat_map(FrameState::own_values);
    match named.find(|&value| matches!(graph[value].op, Op::Virtual(_)) && !described.contains(value.index())) {
        Some(object) => Err(format!("names the virtual object {object}, but does not describe it")),
        None => Ok(()),
    }
}

fn check_contents(graph: &Graph, object: Value, contents: &[(Place, Value)]) -> Verdict {
    let Op::Virtual(form) = graph[object].op else {
        return Err(format!("describes {}, which is no virtual object", name(graph, object)));
    };
    let places = Place::all_of(form);
    for (index, &(place, value)) in contents.iter().enumerate() {
        let shape = if let Place::Lanes(shape) = place { Some(shape) } else { None };
        if graph[value].shape != shape {
            return Err(format!("fills {place:?} of {object} with {value}, of shape {:?}", graph[value].shape));
        }
        if shape.map_or(!places.contains(&place), |shape| places.len() != usize::from(shape.count)) {
            return Err(format!("fills {place:?} of {object}, which a {form} lacks"));
        }
        if contents[..index].iter().any(|earlier| earlier.0 == place) {
            return Err(format!("fills {place:?} of {object} twice"));
        }
        if graph.kind(value) != place.ty().kind() {
            return Err(format!("fills {place:?} of {object} with {value}, of kind {:?}", graph.kind(value)));
        }
    }
    Ok(())
}

fn check_removed_locks(graph: &Graph, state: State) -> Verdict {
    let held: u16 = graph.frames(state).map(|frame| frame.locks).sum();
    let locks = &graph[state].removed.locks;
    if !locks.is_sorted_by(|first, second| first.0 < second.0) {
        return Err("lists its elided monitors out of order, or one twice".into());
    }
    for &(position, object) in locks {
        if position >= held {
            return Err(format!("elides monitor {position}, but its frames hold {held}"));
        }
        if graph.kind(object) != Kind::Ref {
            return Err(format!("elides a monitor of {object}, which is no reference"));
        }
    }
    Ok(())
}
