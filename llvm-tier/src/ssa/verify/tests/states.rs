use lanner_bytecode::Kind::{Int, Long, Ref};
use lanner_bytecode::Type;
use lanner_policy::Reason;
use lanner_vm::compiler::{Continuation, Form, Trap};

use crate::ssa::testing::Draft;
use crate::ssa::testing::classes::NODE;
use crate::ssa::{End, FrameState, Graph, Op, Place, Removed, State, Value, verify_with_states};

/// Instructions of `Node::twice`.
const ENTER_MONITOR: u32 = 1;
const SECOND_LOAD: u32 = 3;
const DEAD: u32 = 7;

/// A poll in `Node::twice`, with `long` in its first local and on its stack, and an elided lock on a virtual `Node`.
struct Sample {
    graph: Graph,
    poll: Value,
    state: State,
    int: Value,
    long: Value,
    object: Value,
}

impl Sample {
    fn new() -> Sample {
        let (mut draft, [int, long]) = Draft::new([Int, Long]);
        let object = draft.graph.add_node(Op::Virtual(Form::Instance(NODE.class)), &[], Some(Ref), None);
        let contents = vec![(Place::Field(NODE.value), int), (Place::Field(NODE.next), object)];
        let state = draft.graph.add_state(FrameState {
            method: NODE.twice,
            pc: SECOND_LOAD,
            locks: 1,
            depth: 2,
            values: vec![(0, long), (3, long)],
            continuation: Continuation::Reexecute,
            caller: None,
            removed: Removed { objects: vec![(object, contents)], locks: vec![(0, object)] },
        });
        let poll = draft.graph.append(Graph::ENTRY, Op::Poll, &[], None, Some(state));
        Sample { graph: draft.finish(int), poll, state, int, long, object }
    }

    fn frame(&mut self) -> &mut FrameState {
        &mut self.graph[self.state]
    }

    fn contents(&mut self) -> &mut Vec<(Place, Value)> {
        &mut self.frame().removed.objects[0].1
    }

    fn verdict(&self) -> String {
        verify_with_states(&self.graph).err().unwrap_or_default()
    }
}

/// `damage` also gets the sample's int, its long and its virtual object.
#[track_caller]
fn assert_fault(expected: &str, damage: impl FnOnce(&mut Sample, [Value; 3])) {
    let mut sample = Sample::new();
    assert_eq!(sample.verdict(), "");
    let values = [sample.int, sample.long, sample.object];
    damage(&mut sample, values);
    assert!(sample.verdict().contains(expected), "{}", sample.verdict());
}

#[test]
fn an_error_names_the_instruction_the_state_and_its_place() {
    assert_fault(
        "v3 (Poll): s0 (Node::twice at instruction 3) holds 0 monitors, where the bytecode holds 1",
        |it, _| {
            it.frame().locks = 0;
        },
    );
}

#[test]
fn only_guards_and_safepoints_have_a_state_and_its_values_are_defined_above() {
    assert_fault("v3 (ClearException) has the needless frame state s0", |it, _| {
        it.graph[it.poll].op = Op::ClearException
    });
    assert_fault("v3 (Poll) uses v4 (Negate), which is not defined above it", |it, [_, long, _]| {
        it.frame().values[0].1 = it.graph.append(Graph::ENTRY, Op::Negate, &[long], Some(Long), None);
    });
    assert_fault("uses v2 (Virtual", |it, [.., object]| {
        it.graph.append(Graph::ENTRY, Op::KeepAlive, &[object], None, None);
    });
}

#[test]
fn a_frame_stands_at_a_reachable_instruction() {
    for pc in [DEAD, DEAD + 1] {
        assert_fault("stands at no reachable instruction", |it, _| it.frame().pc = pc);
    }
}

#[test]
fn the_slots_are_those_of_the_bytecode() {
    assert_fault("has a stack of 4 slots, where the bytecode has 2", |it, _| it.frame().depth = 4);
    assert_fault("has v0 in slot 5, but only 5 slots", |it, [int, ..]| it.frame().values.push((5, int)));
    assert_fault("fills slot 3 twice", |it, [_, long, _]| it.frame().values.push((3, long)));
    assert_fault("fills slot 1 twice", |it, [int, ..]| it.frame().values.push((1, int)));
    assert_fault("of kind Int, in slot 0, where the bytecode has Long", |it, [int, ..]| it.frame().values[0].1 = int);
    assert_fault("lacks the live Long in slot 0", |it, _| it.frame().values.retain(|entry| entry.0 != 0));
    assert_fault("lacks the live Long in slot 3", |it, _| it.frame().values.retain(|entry| entry.0 != 3));
}

#[test]
fn a_state_goes_on_in_a_way_that_suits_its_user() {
    assert_fault("goes on by After, where it must by one of [Reexecute]", |it, _| {
        it.frame().continuation = Continuation::After;
    });
    assert_fault("enters a method elsewhere than at the start", |it, _| {
        (it.graph[it.poll].op, it.frame().continuation) = (Op::CheckStack, Continuation::Enter);
    });
    assert_fault("is not empty, though the frame is left", |it, _| {
        let exception = it.graph.null();
        it.graph.append(Graph::ENTRY, Op::Throw, &[exception], None, Some(it.state));
    });
}

#[test]
fn the_states_of_loops_and_of_the_ends_of_blocks_are_checked_too() {
    let misplaced = |it: &mut Sample| it.graph.add_state(FrameState { pc: DEAD, ..it.graph[it.state].clone() });
    assert_fault("the loop at b0: s1", |it, _| it.graph[Graph::ENTRY].loop_state = Some(misplaced(it)));
    assert_fault("the end of b0: s1", |it, _| {
        let trap = Trap { reason: Reason::Unreached, method: NODE.twice, pc: 0 };
        it.graph[Graph::ENTRY].end = End::Deoptimize(trap, misplaced(it));
    });
}

#[test]
fn a_caller_goes_on_after_a_call_and_leaves_what_is_removed_to_the_innermost_frame() {
    let with_caller = |change: fn(&mut FrameState)| {
        move |it: &mut Sample, [_, long, _]: [Value; 3]| {
            let (values, continuation) = (vec![(0, long)], Continuation::After);
            let mut caller = FrameState { pc: ENTER_MONITOR, depth: 0, values, continuation, ..it.frame().clone() };
            change(&mut caller);
            it.frame().caller = Some(it.graph.add_state(caller));
        }
    };
    assert_fault("s1 (Node::twice at instruction 1) is a caller, but lists removed", with_caller(|_| {}));
    assert_fault("is a caller, but stands at no call", with_caller(|caller| caller.removed = Removed::default()));
    assert_fault("s1 (Node::twice at instruction 1) lacks the live Long", with_caller(|caller| caller.values.clear()));
    assert_fault(
        "s1 (Node::twice at instruction 2) goes on by Reexecute",
        with_caller(|caller| (caller.pc, caller.continuation) = (ENTER_MONITOR + 1, Continuation::Reexecute)),
    );
}

#[test]
fn each_virtual_object_is_described_once() {
    assert_fault("names the virtual object v2, but does not describe it", |it, _| it.frame().removed.objects.clear());
    assert_fault("names the virtual object v4", |it, _| {
        it.contents()[1].1 = it.graph.add_node(Op::Virtual(Form::Instance(NODE.class)), &[], Some(Ref), None);
    });
    assert_fault("describes v2 twice", |it, [.., object]| it.frame().removed.objects.push((object, Vec::new())));
    assert_fault("describes v0 (Parameter), which is no virtual object", |it, [int, ..]| {
        it.frame().removed.objects.push((int, Vec::new()));
    });
}

#[test]
fn a_virtual_object_has_its_own_places_with_their_kinds() {
    for foreign in [Place::Field(NODE.kept), Place::Element(Type::Ref, 0)] {
        assert_fault("which a Node lacks", |it, _| it.contents()[1].0 = foreign);
    }
    assert_fault("of v2 twice", |it, [int, ..]| it.contents().push((Place::Field(NODE.value), int)));
    assert_fault("of v2 with v1, of kind Long", |it, [_, long, _]| it.contents()[0].1 = long);
}

#[test]
fn an_elided_monitor_is_one_that_the_frames_hold() {
    assert_fault("elides monitor 1, but its frames hold 1", |it, _| it.frame().removed.locks[0].0 = 1);
    assert_fault("out of order, or one twice", |it, [.., object]| it.frame().removed.locks.push((0, object)));
    assert_fault("of v0, which is no reference", |it, [int, ..]| it.frame().removed.locks[0].1 = int);
}
