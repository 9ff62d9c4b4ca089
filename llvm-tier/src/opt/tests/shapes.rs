//! Loops of every counted shape keep their results, and lose their checks and polls.

use lanner_bytecode::BinaryOp;
use lanner_bytecode::Condition::{self, Ge, Gt, Le, Lt, Ne};
use lanner_policy::Reason;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::Config;

use super::TestContext;
use super::properties::check_all_passes;
use crate::ssa::testing::evaluator::{Input, Run, run};
use crate::ssa::testing::programs::Expression::{self, Constant, Element, Field, Test, Variable};
use crate::ssa::testing::programs::Statement::{self, If, SetField, Shaped, Store};
use crate::ssa::testing::programs::{Index, ShapedLoop, input, numbers, shaped_loops};
use crate::ssa::testing::writer::graph_of;
use crate::ssa::testing::{STORE_INT, seeded};
use crate::ssa::{Flow, Graph, Op};

fn at(counter: usize) -> Index {
    Index { value: Variable(counter), is_masked: false }
}

/// Each counter stores to its own array.
fn stores() -> Vec<Statement> {
    vec![Store(0, at(0), Variable(1)), Store(1, at(1), Variable(0))]
}

fn shaped(strides: [i32; 2], condition: Condition, limit: Option<Expression>) -> ShapedLoop {
    let (strides, above, below) = (strides.map(Constant), Vec::new(), Vec::new());
    let (steps_first, compares_longs) = (false, false);
    ShapedLoop { strides, steps_first, offset: 0, condition, limit, compares_longs, above, below, break_if: None }
}

/// The run of the optimized loop, which must not deoptimize or differ. A strip has 4 iterations.
fn optimized_run(shaped: &ShapedLoop, trips: f64, input: &Input) -> Run {
    let (mut before, mut context) = (graph_of(&[Shaped(shaped.clone().into())]), TestContext::new());
    let header = Flow::new(&before).loops(&before)[0].header;
    before[header].trips = Some(trips);
    context.flags.optimizer.loop_strip_mining_iter = 4;
    let after = context.optimized(before.clone());
    let [expected, actual] = [&before, &after].map(|graph: &Graph| run(graph, input).expect("the loop ends"));
    assert_eq!((actual.trap, &actual.outcome), (None, &expected.outcome), "{shaped:?}");
    actual
}

fn executed(run: &Run, is_counted: impl Fn(Op) -> bool) -> usize {
    run.trace.iter().filter(|&&op| is_counted(op)).count()
}

fn is_range_check(op: Op) -> bool {
    matches!(op, Op::Guard(trap, _) if trap.reason == Reason::RangeCheck)
}

#[test]
fn each_shape_loses_its_checks_and_polls_only_between_strips() {
    let limit = || Some(Variable(2));
    // Each runs about 12 times from these values.
    let shapes = [
        (ShapedLoop { above: stores(), steps_first: true, ..shaped([1, 1], Lt, limit()) }, [0, 3, 12]),
        (ShapedLoop { above: stores(), steps_first: true, ..shaped([-1, 2], Ge, limit()) }, [11, 0, 0]),
        (ShapedLoop { above: stores(), ..shaped([1, -1], Ne, limit()) }, [0, 11, 11]),
        (ShapedLoop { above: stores(), ..shaped([-3, 1], Ne, limit()) }, [39, 0, 6]),
        (ShapedLoop { above: stores(), below: stores(), ..shaped([2, 3], Le, limit()) }, [0, 0, 22]),
        (ShapedLoop { below: stores(), offset: 2, ..shaped([3, 1], Lt, limit()) }, [0, 0, 37]),
        (ShapedLoop { below: stores(), compares_longs: true, ..shaped([-1, 1], Gt, limit()) }, [12, 0, 0]),
        (ShapedLoop { below: stores(), ..shaped([1, -2], Lt, None) }, [3, 39, 0]),
    ];
    for (shaped, ints) in shapes {
        let input = input(ints, vec![vec![0; 40]; 2], [false; 2]);
        let [short, long] = [20.0, 600.0].map(|trips| optimized_run(&shaped, trips, &input));
        assert_eq!([&short, &long].map(|run| executed(run, is_range_check)), [0, 0], "{shaped:?}");
        assert_eq!([&short, &long].map(|run| executed(run, |op| op == Op::Poll)), [0, 2], "{shaped:?}");
    }
}

/// The evaluator's cache lines have 4 elements.
#[test]
fn the_first_strip_of_a_long_loop_ends_with_its_stores_cache_line() {
    let (above, below) = (stores(), stores());
    for shaped in [
        ShapedLoop { above, steps_first: true, ..shaped([1, 1], Lt, Some(Variable(2))) },
        ShapedLoop { below, ..shaped([1, 1], Le, Some(Variable(2))) },
    ] {
        for start in 0..4 {
            let run = optimized_run(&shaped, 2000.0, &input([start, 0, 14], vec![vec![0; 20]; 2], [false; 2]));
            let stored = |strip: &[Op]| strip.iter().filter(|&&op| op == STORE_INT).count() / 2;
            let lengths = Vec::from_iter(run.trace.split(|&op| op == Op::Poll).map(stored));
            assert_eq!(lengths[..3], [4 - start as usize, 4, 4], "{shaped:?}");
        }
    }
}

#[test]
fn a_counter_in_a_field_indexes_without_checks_unless_another_object_may_share_it() {
    let checks = |stepped: usize| {
        let next = Expression::Binary(BinaryOp::Add, [Field(0), Constant(1)].into());
        let below = vec![Store(0, Index { value: Field(0), ..at(0) }, Constant(5)), SetField(stepped, next)];
        let shaped = ShapedLoop { below, ..shaped([1, 1], Lt, Some(Variable(2))) };
        executed(&optimized_run(&shaped, 20.0, &input([0, 0, 10], vec![vec![1; 10]; 2], [true; 2])), is_range_check)
    };
    assert_eq!([0, 1].map(checks), [0, 10]);
}

#[test]
fn a_check_under_a_branch_leaves_the_loop_unless_that_tests_the_counter() {
    let checks = |tested: Expression| {
        let below = vec![If(Gt, [tested, Constant(0)], [vec![Store(1, at(0), Constant(5))], Vec::new()])];
        let shaped = ShapedLoop { below, ..shaped([1, 1], Lt, Some(Variable(2))) };
        executed(&optimized_run(&shaped, 20.0, &input([0, 0, 10], vec![vec![1; 10]; 2], [false; 2])), is_range_check)
    };
    assert_eq!(checks(Element(0, at(0).into())), 0);
    assert_eq!(checks(Variable(0)), 9);
}

#[test]
fn a_loop_that_ends_only_at_a_sentinel_is_counted_up_to_its_arrays_end() {
    // Its own test always holds.
    let break_if = Some(Element(0, at(0).into()));
    let scan = ShapedLoop { break_if, ..shaped([1, 1], Condition::Eq, None) };
    let mut cells = vec![0; 20];
    cells[17] = 1;
    let run = optimized_run(&scan, 20.0, &input([2, 2, 0], vec![cells; 2], [false; 2]));
    assert_eq!(executed(&run, |op| is_range_check(op) || op == Op::Poll), 0);

    let off_the_end = input([2, 2, 0], vec![vec![0; 20]; 2], [false; 2]);
    check_all_passes(graph_of(&[Shaped(scan.into())]), Some(20.0), &[off_the_end]).unwrap();
}

#[test]
fn a_loop_that_only_counts_takes_as_long_for_any_count() {
    let counting = ShapedLoop { steps_first: true, ..shaped([3, -7], Le, Some(Variable(2))) };
    let steps = |limit| optimized_run(&counting, 20.0, &input([0, 5, limit], vec![vec![]; 2], [false; 2])).trace.len();
    assert_eq!([steps(-4), steps(2000)], [steps(9); 2]);
}

#[test]
fn a_long_search_finds_the_first_match_in_any_chunk() {
    let break_if = Some(Test(Condition::Eq, [Element(0, at(0).into()), Constant(1)].into()));
    for (stride, condition, start, limit) in [(1, Lt, 1, 70), (-1, Ge, 69, 0)] {
        let search = ShapedLoop { break_if: break_if.clone(), ..shaped([stride, 5], condition, Some(Variable(2))) };
        for position in 0..=70 {
            let mut cells = vec![0; 80];
            (cells[position], cells[position + 3]) = (1, 1);
            let run = optimized_run(&search, 100.0, &input([start, 0, limit], vec![cells; 2], [false; 2]));
            // The real loop does not poll, and each chunk that is skipped does.
            if (stride, position) == (1, 40) {
                assert_eq!(executed(&run, |op| op == Op::Poll), 2);
            }
        }
    }
}

fn near_inputs() -> impl Strategy<Value = Input> {
    let counter = || prop_oneof![5 => 0..12, 1 => numbers()];
    ([counter(), counter()], numbers(), vec(vec(-1..4, 8..24), 2), any::<bool>())
        .prop_map(|([first, second], third, arrays, is_one)| input([first, second, third], arrays, [is_one, false]))
}

proptest! {
    #![proptest_config(Config { cases: 600, ..seeded() })]

    #[test]
    fn a_loop_of_any_shape_keeps_its_results(
        shaped in shaped_loops(),
        trips in select(&[20.0, 2000.0][..]),
        inputs in vec(near_inputs(), 6),
    ) {
        check_all_passes(graph_of(&[shaped]), Some(trips), &inputs)?;
    }
}
