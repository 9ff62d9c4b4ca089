//! Which allocations and locks escape analysis removes, and which it must leave.

use lanner_bytecode::Condition;

use super::TestContext;
use crate::ssa::Op;
use crate::ssa::testing::evaluator::run;
use crate::ssa::testing::programs::Expression::{Constant, Field, SameNode, Variable};
use crate::ssa::testing::programs::Statement::{self, *};
use crate::ssa::testing::programs::{Index, input};
use crate::ssa::testing::writer::graph_of;

/// The instructions that run when variable 0 starts as `argument`. The outcome is that of the graph as it was written.
fn trace(program: &[Statement], argument: i32) -> Vec<Op> {
    let (graph, input) = (graph_of(program), input([argument, 0, 0], vec![vec![0; 4]; 2], [false; 2]));
    let expected = run(&graph, &input).expect("it ends");
    let actual = run(&TestContext::new().optimized(graph), &input).expect("it ends");
    assert_eq!(actual.outcome, expected.outcome);
    actual.trace
}

fn allocations(program: &[Statement], argument: i32) -> usize {
    trace(program, argument).into_iter().filter(|op| matches!(op, Op::Allocate(_))).count()
}

fn locks(program: &[Statement]) -> usize {
    trace(program, 0).into_iter().filter(|op| matches!(op, Op::Lock | Op::Relock(_))).count()
}

fn if_argument(then: Vec<Statement>, otherwise: Vec<Statement>) -> Statement {
    If(Condition::Ne, [Variable(0), Constant(0)], [then, otherwise])
}

fn five_times(body: Vec<Statement>) -> Statement {
    Loop { counter: 2, start: Constant(0), length: Constant(5), stride: 1, body }
}

#[test]
fn an_object_is_allocated_only_on_the_path_where_it_escapes() {
    let program = [New(0), SetField(0, Constant(7)), if_argument(vec![Escape(0)], Vec::new())];
    assert_eq!([0, 1].map(|argument| allocations(&program, argument)), [0, 1]);
}

#[test]
fn an_object_escapes_with_the_one_that_holds_it() {
    let linked = |escaping| [New(0), New(1), Link(0, 1), Escape(escaping)];
    assert_eq!([0, 1].map(|escaping| allocations(&linked(escaping), 0)), [2, 1]);
}

#[test]
fn objects_stay_virtual_where_they_merge_unless_two_references_are_one_on_only_one_path() {
    let made = |number| vec![New(0), SetField(0, Constant(number))];
    assert_eq!(allocations(&[if_argument(made(1), made(2)), Assign(1, Field(0))], 1), 0);
    let aliased = [
        New(0),
        if_argument(vec![Copy(1)], vec![New(1)]),
        SetField(1, Constant(3)),
        Assign(1, Field(0)),
        Assign(2, SameNode),
    ];
    assert_eq!([0, 1].map(|argument| allocations(&aliased, argument)), [2, 1]);
}

#[test]
fn an_object_stays_virtual_round_a_loop_unless_the_loop_makes_a_chain() {
    let replacing = vec![Assign(1, Field(0)), New(0), SetField(0, Variable(2))];
    assert_eq!(allocations(&[New(0), five_times(replacing)], 0), 0);
    let chaining = vec![Copy(1), New(0), Link(0, 1)];
    assert_eq!(allocations(&[New(0), five_times(chaining), Escape(0)], 0), 6);
}

#[test]
fn a_failed_guard_finds_a_cycle_of_virtual_objects_and_their_monitors_in_its_state() {
    let store = Store(0, Index { value: Variable(0), is_masked: false }, Constant(1));
    let locked = Synchronized(0, vec![New(1), Link(0, 1), Link(1, 0), Synchronized(1, vec![store])]);
    let ran = trace(&[New(0), SetField(0, Constant(7)), locked], 99);
    assert!(matches!(ran[..], [.., Op::Guard(..)]));
    assert!(!ran.iter().any(|op| matches!(op, Op::Allocate(_) | Op::Lock)), "{ran:?}");
}

#[test]
fn a_lock_is_elided_while_its_object_is_virtual_or_already_held() {
    assert_eq!(locks(&[New(0), Synchronized(0, Vec::new())]), 0);
    assert_eq!(locks(&[New(0), Synchronized(0, vec![Escape(0)])]), 1);
    assert_eq!(locks(&[Synchronized(0, vec![Synchronized(0, Vec::new())])]), 1);
    assert_eq!(locks(&[Synchronized(0, vec![Synchronized(1, Vec::new())])]), 2);
}

#[test]
fn a_lock_is_kept_until_it_is_taken_again_unless_a_frame_state_comes_between() {
    let lock = || Synchronized(0, vec![SetField(0, Variable(0))]);
    let guarded = Store(0, Index { value: Variable(0), is_masked: false }, Constant(1));
    assert_eq!(locks(&[lock(), SetField(1, Constant(1)), lock()]), 1);
    assert_eq!(locks(&[lock(), guarded, lock()]), 2);
}

#[test]
fn an_elided_monitor_is_entered_below_those_that_were_entered_since() {
    let program = [New(0), Synchronized(0, vec![Synchronized(1, vec![Escape(0)])])];
    assert!(trace(&program, 0).contains(&Op::Relock(1)));
}
