//! Where numbering, dead code removal, early loads and the dropping of polls apply, and where they must not.

use lanner_bytecode::{BinaryOp, Condition, Kind};
use lanner_policy::Reason;
use lanner_vm::compiler::{Continuation, Form, Trap};

use super::TestContext;
use crate::opt::{dead_code, numbering, polls, simplify, speculate};
use crate::ssa::testing::classes::NODE;
use crate::ssa::testing::{Draft, LOAD_INT, STORE_INT, count, ops_of};
use crate::ssa::{End, Fence, Flow, FrameState, Graph, Op, Value};

fn simplified(mut graph: Graph) -> Graph {
    simplify(&mut graph, &TestContext::new());
    graph
}

fn branches(graph: &Graph) -> usize {
    Flow::new(graph).order.into_iter().filter(|&block| matches!(graph[block].end, End::Branch(..))).count()
}

#[test]
fn a_value_is_reused_only_where_it_dominates() {
    let products = |is_computed_first: bool| {
        let (mut draft, [a, b]) = Draft::new([Kind::Int; 2]);
        let condition = if is_computed_first { draft.binary(BinaryOp::Mul, a, b) } else { a };
        let otherwise = draft.branch(condition);
        for side in [draft.block, otherwise] {
            draft.block = side;
            let product = draft.binary(BinaryOp::Mul, a, b);
            draft.leave(product);
        }
        count(&simplified(draft.graph), |op| op == Op::Binary(BinaryOp::Mul))
    };
    assert_eq!(products(true), 1);
    assert_eq!(products(false), 2);
}

/// Whether a branch on `inner` goes, on the true side of one on `outer`.
fn decides(outer: Op, inner: Op, swaps_operands: bool) -> bool {
    let (mut draft, [a, b]) = Draft::new([Kind::Int; 2]);
    for (op, args) in [(outer, [a, b]), (inner, if swaps_operands { [b, a] } else { [a, b] })] {
        let condition = draft.compute(op, &args, Kind::Int);
        let otherwise = draft.branch(condition);
        draft.graph[otherwise].end = End::Return(Some(b));
    }
    branches(&simplified(draft.finish(a))) == 1
}

#[test]
fn a_branch_decides_the_other_spellings_of_its_test() {
    let test = |condition| Op::Test(condition, false);
    assert!(decides(test(Condition::Lt), test(Condition::Ge), false));
    assert!(decides(test(Condition::Lt), test(Condition::Gt), true));
    assert!(decides(Op::InBounds, test(Condition::Lt), false));
    assert!(!decides(test(Condition::Le), test(Condition::Lt), false));
    assert!(!decides(test(Condition::Lt), Op::InBounds, false));
}

/// The loads that are left of `array[0]`, which is read before a loop and after it. The loop runs `body`.
fn loads_around_loop(body: impl FnOnce(&mut Draft, [Value; 2])) -> usize {
    let (mut draft, [array, index]) = Draft::new([Kind::Ref, Kind::Int]);
    let (zero, (header, [])) = (draft.int(0), draft.add_block());
    let before = draft.compute(LOAD_INT, &[array, zero], Kind::Int);
    draft.jump(header, &[]);
    let exit = draft.branch(index);
    body(&mut draft, [array, index]);
    draft.jump(header, &[]);
    draft.block = exit;
    let after = draft.compute(LOAD_INT, &[array, zero], Kind::Int);
    let sum = draft.binary(BinaryOp::Add, before, after);
    count(&simplified(draft.finish(sum)), |op| op == LOAD_INT)
}

#[test]
fn a_load_is_reused_past_a_loop_unless_that_writes_or_synchronizes() {
    assert_eq!(loads_around_loop(|_, _| {}), 1);
    let writing = loads_around_loop(|draft, [array, index]| {
        draft.perform(STORE_INT, &[array, index, index]);
    });
    let synchronizing = loads_around_loop(|draft, _| {
        draft.perform(Op::Fence(Fence::Acquire), &[]);
    });
    assert_eq!((writing, synchronizing), (2, 2));
}

#[test]
fn a_cycle_of_values_that_only_feed_each_other_is_dead_but_a_store_is_not() {
    let (mut draft, [array, limit]) = Draft::new([Kind::Ref, Kind::Int]);
    let (one, (header, [counter, unused])) = (draft.int(1), draft.add_block());
    draft.jump(header, &[one, one]);
    let goes_on = draft.test(Condition::Lt, counter, limit);
    let exit = draft.branch(goes_on);
    draft.perform(STORE_INT, &[array, counter, one]);
    let next = [draft.binary(BinaryOp::Add, counter, one), draft.binary(BinaryOp::Mul, unused, counter)];
    draft.jump(header, &next);
    draft.block = exit;
    let mut graph = draft.finish(one);
    dead_code::remove(&mut graph);
    assert_eq!(graph[header].parameters, [counter]);
    assert_eq!(ops_of(&graph), [Op::Test(Condition::Lt, false), STORE_INT, Op::Binary(BinaryOp::Add)]);
}

const CALL: Op = Op::Call { resumes: false };

/// What is left of a method that checks its stack, runs `body` and polls.
fn around(body: &[Op]) -> Vec<Op> {
    let (mut draft, [result]) = Draft::new([Kind::Int]);
    for op in [&[Op::CheckStack], body, &[Op::Poll]].concat() {
        draft.perform(op, &[]);
    }
    let mut graph = draft.finish(result);
    polls::drop_needless(&mut graph);
    ops_of(&graph)
}

#[test]
fn a_return_polls_only_if_an_allocation_has_followed_a_call() {
    let allocate = Op::Allocate(Form::Instance(NODE.class));
    assert!(around(&[CALL, allocate]).contains(&Op::Poll));
    assert!(!around(&[allocate, CALL]).contains(&Op::Poll));
}

#[test]
fn a_method_keeps_its_stack_check_only_if_it_calls_or_is_large() {
    assert_eq!(around(&[]), []);
    assert_eq!(around(&[CALL]), [Op::CheckStack, CALL]);
    assert_eq!(around(&[Op::Fence(Fence::Full); 300])[0], Op::CheckStack);
}

/// The guards that are left of `index >= 0`, then `between`, then `index < array.length`.
fn guards_of_split_check(shares_state: bool, between: impl FnOnce(&mut Draft, [Value; 2])) -> usize {
    let (mut draft, [array, index]) = Draft::new([Kind::Ref, Kind::Int]);
    let (method, continuation, (values, removed)) = (NODE.twice, Continuation::Reexecute, Default::default());
    let frame = FrameState { method, pc: 0, locks: 0, depth: 0, values, continuation, caller: None, removed };
    let first = draft.graph.add_state(frame.clone());
    let second = if shares_state { first } else { draft.graph.add_state(frame) };
    let guard = Op::Guard(Trap { reason: Reason::UnstableIf, method, pc: 0 }, false);

    let zero = draft.int(0);
    let is_negative = draft.test(Condition::Lt, index, zero);
    draft.graph.append(draft.block, guard, &[is_negative], None, Some(first));
    between(&mut draft, [array, index]);
    let length = draft.compute(Op::ArrayLength, &[array], Kind::Int);
    let is_beyond = draft.test(Condition::Ge, index, length);
    draft.graph.append(draft.block, guard, &[is_beyond], None, Some(second));

    let mut graph = draft.finish(index);
    numbering::number_values(&mut graph, &TestContext::new());
    let guards = count(&graph, |op| matches!(op, Op::Guard(..)));
    assert_eq!(count(&graph, |op| op == Op::InBounds), 2 - guards);
    guards
}

#[test]
fn the_halves_of_a_range_check_are_joined_if_they_share_a_state_and_nothing_between_needs_the_sign() {
    assert_eq!(guards_of_split_check(true, |_, _| {}), 1);
    assert_eq!(guards_of_split_check(false, |_, _| {}), 2);
    let with_load = guards_of_split_check(true, |draft, operands| {
        draft.compute(LOAD_INT, &operands, Kind::Int);
    });
    assert_eq!(with_load, 2);
}

/// Whether the load rises in `node.value != 0 ? load of node or of another : 0`.
fn rises(load: Op, is_of_same_node: bool, weights: [u32; 2]) -> bool {
    let (mut draft, [node, another]) = Draft::new([Kind::Ref; 2]);
    let value = draft.compute(Op::LoadField(NODE.value, false), &[node], Kind::Int);
    let otherwise = draft.branch(value);
    draft.graph[otherwise].end = End::Return(Some(value));
    let loaded = draft.compute(load, &[if is_of_same_node { node } else { another }], Kind::Int);
    let mut graph = draft.finish(loaded);
    if let End::Branch(_, [yes, no]) = &mut graph[Graph::ENTRY].end {
        [yes.weight, no.weight] = weights;
    }
    speculate::raise_loads(&mut graph, &TestContext::new());
    graph[Graph::ENTRY].body.contains(&loaded)
}

#[test]
fn a_plain_load_of_a_checked_object_rises_above_a_branch_that_goes_both_ways() {
    let plain = Op::LoadField(NODE.other, false);
    assert!(rises(plain, true, [1, 1]));
    assert!(!rises(plain, false, [1, 1]));
    assert!(!rises(plain, true, [1, 100]));
    assert!(!rises(Op::LoadField(NODE.shared, true), true, [1, 1]));
}
