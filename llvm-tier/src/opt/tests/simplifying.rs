//! Where numbering, dead code removal and the dropping of polls apply, and where they must not.

use lanner_bytecode::{BinaryOp, Condition, Kind};

use super::TestContext;
use crate::opt::{dead_code, polls, simplify};
use crate::ssa::testing::{LOAD_INT, STORE_INT, Sketch, ops_of};
use crate::ssa::{End, Fence, Flow, Graph, Op, Value};

fn simplified(mut graph: Graph) -> Graph {
    simplify(&mut graph, &TestContext::new());
    graph
}

fn count(graph: &Graph, op: Op) -> usize {
    ops_of(graph).into_iter().filter(|&it| it == op).count()
}

fn branches(graph: &Graph) -> usize {
    Flow::new(graph).order.into_iter().filter(|&block| matches!(graph[block].end, End::Branch(..))).count()
}

#[test]
fn a_value_is_reused_only_where_it_dominates() {
    let products = |is_computed_first: bool| {
        let (mut sketch, [a, b]) = Sketch::new([Kind::Int; 2]);
        let condition = if is_computed_first { sketch.binary(BinaryOp::Mul, a, b) } else { a };
        let otherwise = sketch.branch(condition);
        for side in [sketch.block, otherwise] {
            sketch.block = side;
            let product = sketch.binary(BinaryOp::Mul, a, b);
            sketch.leave(product);
        }
        count(&simplified(sketch.graph), Op::Binary(BinaryOp::Mul))
    };
    assert_eq!(products(true), 1);
    assert_eq!(products(false), 2);
}

/// Whether a branch on `inner` goes, on the true side of one on `outer`.
fn decides(outer: Op, inner: Op, swaps_operands: bool) -> bool {
    let (mut sketch, [a, b]) = Sketch::new([Kind::Int; 2]);
    for (op, args) in [(outer, [a, b]), (inner, if swaps_operands { [b, a] } else { [a, b] })] {
        let condition = sketch.compute(op, &args, Kind::Int);
        let otherwise = sketch.branch(condition);
        sketch.graph[otherwise].end = End::Return(Some(b));
    }
    branches(&simplified(sketch.finish(a))) == 1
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
fn loads_around_loop(body: impl FnOnce(&mut Sketch, [Value; 2])) -> usize {
    let (mut sketch, [array, index]) = Sketch::new([Kind::Ref, Kind::Int]);
    let (zero, (header, [])) = (sketch.int(0), sketch.add_block());
    let before = sketch.compute(LOAD_INT, &[array, zero], Kind::Int);
    sketch.jump(header, &[]);
    let exit = sketch.branch(index);
    body(&mut sketch, [array, index]);
    sketch.jump(header, &[]);
    sketch.block = exit;
    let after = sketch.compute(LOAD_INT, &[array, zero], Kind::Int);
    let sum = sketch.binary(BinaryOp::Add, before, after);
    count(&simplified(sketch.finish(sum)), LOAD_INT)
}

#[test]
fn a_load_is_reused_past_a_loop_unless_that_writes_or_synchronizes() {
    assert_eq!(loads_around_loop(|_, _| {}), 1);
    let writing = loads_around_loop(|sketch, [array, index]| {
        sketch.perform(STORE_INT, &[array, index, index]);
    });
    let synchronizing = loads_around_loop(|sketch, _| {
        sketch.perform(Op::Fence(Fence::Acquire), &[]);
    });
    assert_eq!((writing, synchronizing), (2, 2));
}

#[test]
fn a_cycle_of_values_that_only_feed_each_other_is_dead_but_a_store_is_not() {
    let (mut sketch, [array, limit]) = Sketch::new([Kind::Ref, Kind::Int]);
    let (one, (header, [counter, unused])) = (sketch.int(1), sketch.add_block());
    sketch.jump(header, &[one, one]);
    let goes_on = sketch.test(Condition::Lt, counter, limit);
    let exit = sketch.branch(goes_on);
    sketch.perform(STORE_INT, &[array, counter, one]);
    let next = [sketch.binary(BinaryOp::Add, counter, one), sketch.binary(BinaryOp::Mul, unused, counter)];
    sketch.jump(header, &next);
    sketch.block = exit;
    let mut graph = sketch.finish(one);
    dead_code::remove(&mut graph);
    assert_eq!(graph[header].parameters, [counter]);
    assert_eq!(ops_of(&graph), [Op::Test(Condition::Lt, false), STORE_INT, Op::Binary(BinaryOp::Add)]);
}

#[test]
fn a_method_keeps_its_stack_check_only_if_it_calls_or_is_large() {
    let call = Op::Call { resumes: false };
    let remains = |body: &[Op]| {
        let (mut sketch, [result]) = Sketch::new([Kind::Int]);
        for &op in [&[Op::CheckStack], body, &[Op::Poll]].concat().iter() {
            sketch.perform(op, &[]);
        }
        let mut graph = sketch.finish(result);
        polls::drop_needless(&mut graph);
        ops_of(&graph)
    };
    assert_eq!(remains(&[]), []);
    assert_eq!(remains(&[call]), [Op::CheckStack, call]);
    assert_eq!(remains(&[Op::Fence(Fence::Full); 300])[0], Op::CheckStack);
}
