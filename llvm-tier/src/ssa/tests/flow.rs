//! Order, dominators, loops and liveness, each against its definition.

use lanner_bytecode::{BinaryOp, Condition, Kind};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::ssa::testing::programs::{graph_of, programs};
use crate::ssa::testing::{Sketch, seeded};
use crate::ssa::{Block, Edge, End, Flow, Graph, Liveness, Value};

/// Blocks with any edges but to the entry, so some are unreachable and some loops irreducible.
fn tangles() -> impl Strategy<Value = Vec<Vec<usize>>> {
    (2..9usize).prop_flat_map(|count| vec(vec(1..count, 0..3), count))
}

fn graph_with_edges(successors: &[Vec<usize>]) -> Graph {
    let mut graph = Graph::new(None);
    let (mut blocks, condition) = (vec![Graph::ENTRY], graph.add_parameter(Graph::ENTRY, Kind::Int));
    blocks.resize_with(successors.len(), || graph.add_block(1.0));
    for (&block, targets) in blocks.iter().zip(successors) {
        graph[block].end = match targets[..] {
            [only] => End::Jump(blocks[only], Vec::new()),
            [yes, no] => End::Branch(condition, [yes, no].map(|target| Edge { target: blocks[target], weight: 1 })),
            _ => End::Return(None),
        };
    }
    graph
}

/// The blocks to which a path leads from `start` that does not touch `avoided`.
fn reached(graph: &Graph, start: Block, avoided: Option<Block>) -> Vec<Block> {
    let (mut found, mut pending) = (Vec::new(), vec![start]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && !found.contains(&block) {
            found.push(block);
            pending.extend(graph[block].end.successors());
        }
    }
    found
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

fn uses(graph: &Graph, block: Block, value: Value) -> bool {
    graph[block].end.operands().contains(&value) || graph[block].body.iter().any(|&it| graph[it].args.contains(&value))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_block_dominates_those_that_cannot_be_reached_without_it(edges in tangles()) {
        let graph = graph_with_edges(&edges);
        let flow = Flow::new(&graph);
        prop_assert_eq!(sorted(flow.order.clone()), sorted(reached(&graph, Graph::ENTRY, None)));
        for &above in &flow.order {
            let without = reached(&graph, Graph::ENTRY, Some(above));
            for &below in &flow.order {
                prop_assert_eq!(flow.dominates(above, below), !without.contains(&below), "{} over {}", above, below);
            }
        }
    }

    #[test]
    fn only_an_edge_that_closes_a_cycle_leads_back_in_the_order(edges in tangles()) {
        let graph = graph_with_edges(&edges);
        let flow = Flow::new(&graph);
        for (position, &block) in flow.order.iter().enumerate() {
            let later = &flow.order[position..];
            let latches = Vec::from_iter(flow.predecessors(block).iter().filter(|source| later.contains(source)));
            prop_assert_eq!(flow.is_header(block), !latches.is_empty());
            prop_assert!(latches.iter().all(|latch| reached(&graph, block, None).contains(latch)));
        }
    }

    #[test]
    fn each_loop_of_a_program_is_found_with_its_blocks_and_before_those_around_it(program in programs()) {
        let graph = graph_of(&program);
        let flow = Flow::new(&graph);
        let loops = flow.loops(&graph);
        prop_assert_eq!(loops.len(), flow.order.iter().filter(|&&block| flow.is_header(block)).count());
        for (position, shape) in loops.iter().enumerate() {
            let goes_round = |&block: &Block| reached(&graph, block, Some(shape.header)).contains(&shape.latch);
            let members = flow.order.iter().copied().filter(|block| *block == shape.header || goes_round(block));
            prop_assert_eq!(&shape.blocks, &Vec::from_iter(members));
            prop_assert!(loops[position + 1..].iter().all(|later| !shape.contains(later.header)));
        }
    }

    #[test]
    fn a_value_is_live_where_a_path_leads_to_a_use_without_passing_its_definition(program in programs()) {
        let graph = graph_of(&program);
        let flow = Flow::new(&graph);
        let liveness = Liveness::new(&graph, &flow, |_| true);
        for &block in &flow.order {
            let mut expected = Vec::new();
            for &defining in flow.order.iter().filter(|&&above| flow.dominates(above, block)) {
                let ahead = reached(&graph, block, Some(defining));
                let defined = graph[defining].parameters.iter().chain(&graph[defining].body).copied();
                expected.extend(defined.filter(|&value| ahead.iter().any(|&user| uses(&graph, user, value))));
            }
            prop_assert_eq!(sorted(liveness.at_start(block)), sorted(expected), "at {}", block);
        }
    }
}

#[test]
fn a_cycle_with_two_ways_in_has_a_header_but_is_no_loop() {
    let graph = graph_with_edges(&[vec![1, 2], vec![3], vec![4], vec![4], vec![3]]);
    let flow = Flow::new(&graph);
    assert_eq!(flow.order.iter().filter(|&&block| flow.is_header(block)).count(), 1);
    assert!(flow.loops(&graph).is_empty());
}

#[test]
fn liveness_follows_only_the_values_that_matter() {
    let (mut sketch, [a, b]) = Sketch::new([Kind::Int; 2]);
    let is_less = sketch.test(Condition::Lt, a, b);
    let otherwise = sketch.branch(is_less);
    sketch.leave(a);
    sketch.block = otherwise;
    let sum = sketch.binary(BinaryOp::Add, a, b);
    let graph = sketch.finish(sum);
    let liveness = Liveness::new(&graph, &Flow::new(&graph), |value| value == b);
    assert_eq!(sorted(liveness.at_start(otherwise)), [b]);
}
