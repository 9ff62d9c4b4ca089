//! Where hoisting, the recognition of counters, predicates and the removal of polls apply, and where they must not.

use lanner_bytecode::BinaryOp;
use lanner_policy::Reason;

use super::TestContext;
use crate::ssa::testing::evaluator::{Ending, Run, run};
use crate::ssa::testing::programs::Expression::{self, Binary, Constant, Element, Field, Variable};
use crate::ssa::testing::programs::Statement::{self, Assign, Loop, New, SetField, Store, Synchronized};
use crate::ssa::testing::programs::{Index, input};
use crate::ssa::testing::writer::graph_of;
use crate::ssa::testing::{LOAD_INT, count};
use crate::ssa::{Flow, Graph, Op};

/// The variables.
const COUNTER: usize = 0;
const LENGTH: usize = 1;
const OTHER: usize = 2;

/// The counter starts from what it holds.
fn counting(stride: i32, trips: f64, body: Vec<Statement>) -> Graph {
    let mut graph =
        graph_of(&[Loop { counter: COUNTER, start: Variable(COUNTER), length: Variable(LENGTH), stride, body }]);
    let header = Flow::new(&graph).loops(&graph)[0].header;
    graph[header].trips = Some(trips);
    graph
}

fn optimized(body: Vec<Statement>) -> Graph {
    TestContext::new().optimized(counting(1, 20.0, body))
}

/// With arrays of 10 elements.
fn run_with(graph: &Graph, ints: [i32; 3]) -> Run {
    run(graph, &input(ints, vec![vec![0; 10]; 2], [false; 2])).expect("the loop ends")
}

/// How often such instructions run in 7 iterations.
fn executed(graph: &Graph, is_counted: impl Fn(Op) -> bool) -> usize {
    let run = run_with(graph, [0, 7, 1]);
    assert!(run.trap.is_none());
    run.trace.into_iter().filter(|&op| is_counted(op)).count()
}

fn fails_for(reason: Reason) -> impl Fn(Op) -> bool {
    move |op| matches!(op, Op::Guard(trap, _) if trap.reason == reason)
}

fn at(value: Expression) -> Index {
    Index { value, is_masked: false }
}

fn binary(op: BinaryOp, left: Expression, right: Expression) -> Expression {
    Binary(op, [left, right].into())
}

#[test]
fn a_load_leaves_its_loop_unless_the_loop_writes_there_or_synchronizes() {
    let loads_beside = |other: Statement| {
        let graph = optimized(vec![Store(0, at(Variable(COUNTER)), Field(0)), other]);
        executed(&graph, |op| matches!(op, Op::LoadField(..)))
    };
    assert_eq!(loads_beside(Assign(OTHER, Constant(1))), 1);
    assert_eq!(loads_beside(SetField(1, Variable(COUNTER))), 7);
    assert_eq!(loads_beside(Synchronized(1, Vec::new())), 7);
}

#[test]
fn a_hoisted_guard_fails_with_the_frame_before_the_loop_and_then_stays_in_it_with_its_load() {
    let graph = counting(1, 20.0, vec![SetField(0, Element(0, at(Variable(OTHER)).into()))]);
    let (mut context, is_load) = (TestContext::new(), |op| op == LOAD_INT);
    let hoisted = context.optimized(graph.clone());
    assert_eq!((executed(&hoisted, fails_for(Reason::RangeCheck)), executed(&hoisted, is_load)), (0, 1));

    let no_iterations = [5, 0, 99];
    let failed = run_with(&hoisted, no_iterations);
    assert!(matches!(&failed.outcome.ending, Ending::Deoptimize(_, slots) if slots[..3] == [5, 0, 99]));
    context.barred.extend(failed.trap);
    let again = context.optimized(graph);
    assert_eq!((executed(&again, fails_for(Reason::RangeCheck)), executed(&again, is_load)), (7, 7));
    assert!(run_with(&again, no_iterations).trap.is_none());
}

#[test]
fn only_an_index_that_is_linear_in_the_counter_loses_its_check() {
    let checks = |index| executed(&optimized(vec![Store(0, at(index), Constant(1))]), fails_for(Reason::RangeCheck));
    assert_eq!(checks(binary(BinaryOp::Add, Variable(COUNTER), Variable(OTHER))), 0);
    assert_eq!(checks(binary(BinaryOp::Sub, Constant(8), Variable(COUNTER))), 0);
    assert_eq!(checks(binary(BinaryOp::Xor, Variable(COUNTER), Variable(OTHER))), 7);
}

/// Shows `check` each run that the predicate ends although the loop has no fault.
fn with_needless_failures(trips: f64, reason: Reason, check: impl Fn([i32; 3])) {
    for (stride, scale) in [(1, 1), (2, 1), (-1, 2), (-3, -1), (1, i32::MIN)] {
        let index = binary(BinaryOp::Add, binary(BinaryOp::Mul, Variable(COUNTER), Constant(scale)), Variable(OTHER));
        let before = counting(stride, trips, vec![Store(0, at(index), Variable(COUNTER))]);
        let after = TestContext::new().optimized(before.clone());
        assert_eq!(count(&after, fails_for(Reason::RangeCheck)), 0);
        for ints in (-1..2).flat_map(|start| (0..8).flat_map(move |length| (-2..12).map(move |it| [start, length, it])))
        {
            let (expected, actual) = (run_with(&before, ints), run_with(&after, ints));
            match (expected.trap, actual.trap.map(|trap| trap.reason)) {
                (Some(_), actual) => assert_eq!(actual, Some(reason), "{ints:?}"),
                (None, Some(Reason::RoughPredicate)) => check(ints),
                (None, _) => assert_eq!(actual.outcome, expected.outcome, "{stride} {scale} {ints:?}"),
            }
        }
    }
}

#[test]
fn a_predicate_fails_exactly_when_a_check_in_the_loop_would() {
    with_needless_failures(200.0, Reason::Predicate, |ints| panic!("{ints:?}"));
}

#[test]
fn a_rough_one_may_also_fail_before_a_loop_that_does_not_run() {
    with_needless_failures(20.0, Reason::RoughPredicate, |[_, length, _]| assert_eq!(length, 0));
}

#[test]
fn a_counter_that_could_step_over_the_largest_int_is_guarded() {
    let with_stride =
        |stride| TestContext::new().optimized(counting(stride, 2000.0, vec![SetField(0, Variable(COUNTER))]));
    let (by_one, by_two) = (with_stride(1), with_stride(2));
    for graph in [&by_one, &by_two] {
        assert_eq!(count(graph, |op| op == Op::Exact(BinaryOp::Add)), 1);
    }
    assert_eq!(count(&by_one, fails_for(Reason::LoopLimitCheck)), 0);
    assert!(run_with(&by_two, [i32::MAX - 3, 1, 0]).trap.is_none());
    assert_eq!(run_with(&by_two, [i32::MAX - 2, 1, 0]).trap.map(|trap| trap.reason), Some(Reason::LoopLimitCheck));
}

#[test]
fn a_short_loop_never_polls_a_long_one_between_strips_and_one_that_allocates_always() {
    let polls = |trips, body| {
        let mut context = TestContext::new();
        context.flags.optimizer.loop_strip_mining_iter = 3;
        executed(&context.optimized(counting(1, trips, body)), |op| op == Op::Poll)
    };
    assert_eq!(polls(20.0, vec![SetField(0, Variable(COUNTER))]), 0);
    assert_eq!(polls(2000.0, vec![SetField(0, Variable(COUNTER))]), 2);
    assert_eq!(polls(20.0, vec![New(0), Statement::Escape(0)]), 7);
}
