//! A loop in strips does the same, and polls as often as it should.

use lanner_bytecode::{BinaryOp, Condition, Kind};
use proptest::prelude::*;
use proptest::sample::select;

use crate::opt::counted::Counted;
use crate::opt::exits::Exit;
use crate::opt::strips::{Seam, Strips, strip_mine};
use crate::ssa::testing::evaluator::{Input, run};
use crate::ssa::testing::{Draft, seeded};
use crate::ssa::{End, Flow, Graph, Op};

/// Only the body has it.
const MIX: Op = Op::Binary(BinaryOp::Xor);

/// `for (counter = initial; counter condition limit; counter += stride) { hash = hash * 31 ^ counter; poll; }`
fn hashing_loop(condition: Condition, stride: i32) -> (Graph, Counted) {
    let (mut draft, [initial, limit]) = Draft::new([Kind::Int; 2]);
    let (header, [counter, hash]) = draft.add_block();
    let [factor, increment] = [31, stride].map(|number| draft.int(number));
    draft.jump(header, &[initial, factor]);
    let goes_on = draft.test(condition, counter, limit);
    let exit = draft.branch(goes_on);
    let scaled = draft.binary(BinaryOp::Mul, hash, factor);
    let next = [draft.binary(BinaryOp::Add, counter, increment), draft.compute(MIX, &[scaled, counter], Kind::Int)];
    draft.perform(Op::Poll, &[]);
    draft.jump(header, &next);
    draft.block = exit;
    let mut graph = draft.finish(hash);
    let End::Branch(_, [stay, leave]) = graph[header].end else { unreachable!() };
    let step = graph.integer(Kind::Long, stride.abs().into());
    (
        graph,
        Counted { exit: Exit { block: header, left: counter, condition, right: limit, stay, leave }, initial, step },
    )
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_loop_polls_between_its_strips_even_where_a_whole_strip_would_wrap(
        condition in select(&[Condition::Lt, Condition::Le, Condition::Gt, Condition::Ge][..]),
        step in 1..4i32,
        limit in select(&[0, i32::MAX - 3, i32::MIN + 3][..]),
        distance in -5..60i32,
        strip in 2..20usize,
    ) {
        let direction = if matches!(condition, Condition::Lt | Condition::Le) { 1 } else { -1 };
        let (before, counted) = hashing_loop(condition, direction * step);
        let mut after = before.clone();
        strip_mine(&mut after, &Flow::new(&before).loops(&before)[0], &counted, &Strips { iterations: strip as u32, seam: Seam::Repeat, aligned: None });

        let initial = limit.saturating_sub(direction * distance);
        let input = Input { arguments: vec![initial.into(), limit.into()], arrays: Vec::new() };
        let [expected, actual] = [&before, &after].map(|graph| run(graph, &input).expect("the loop ends"));
        prop_assert_eq!(actual.outcome, expected.outcome);

        let is_iteration = |op: &&Op| **op == MIX;
        let strips = Vec::from_iter(actual.trace.split(|&op| op == Op::Poll).map(|ops| ops.iter().filter(is_iteration).count()));
        let (last, whole) = strips.split_last().expect("a split has a part");
        // A test that includes its limit includes the end of each strip too.
        let length = strip + usize::from(matches!(condition, Condition::Le | Condition::Ge));
        prop_assert!(whole.iter().all(|&iterations| iterations == length) && *last <= length, "{:?}", strips);
    }
}
