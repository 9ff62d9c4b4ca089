//! What holds for any program: a pass leaves a valid graph, which gives the same results.

use proptest::collection::vec;
use proptest::prelude::*;

use super::TestContext;
use crate::opt::{coarsen, dead_code, escape, numbering, parameters, simplify, speculate, straighten};
use crate::ssa::testing::evaluator::{Input, run};
use crate::ssa::testing::programs::Statement::New;
use crate::ssa::testing::programs::{inputs, programs};
use crate::ssa::testing::seeded;
use crate::ssa::testing::writer::graph_of;
use crate::ssa::{End, Flow, Graph, verify_with_states};

#[derive(Clone, Copy, Debug)]
enum Pass {
    Parameters,
    Numbering,
    Straighten,
    DeadCode,
    Speculate,
}

impl Pass {
    const ALL: &[Pass] = &[Pass::Parameters, Pass::Numbering, Pass::Straighten, Pass::DeadCode, Pass::Speculate];

    fn apply(self, graph: &mut Graph) {
        match self {
            Pass::Parameters => parameters::remove_trivial(graph),
            Pass::Numbering => {
                numbering::number_values(graph, &TestContext::new());
            }
            Pass::Straighten => straighten::join_blocks(graph),
            Pass::Speculate => speculate::raise_loads(graph, &TestContext::new()),
            Pass::DeadCode => dead_code::remove(graph),
        }
    }
}

fn check_same(before: &Graph, after: &Graph, inputs: &[Input]) -> Result<(), TestCaseError> {
    prop_assert_eq!(verify_with_states(after), Ok(()));
    for input in inputs {
        // A counter that steps over the largest int never reaches its limit.
        let Some(expected) = run(before, input) else { continue };
        prop_assert_eq!(run(after, input).map(|run| run.outcome), Some(expected.outcome));
    }
    Ok(())
}

/// As in the VM, a guard before a loop that fails is barred, and the method is compiled again.
pub fn check_all_passes(mut before: Graph, trips: Option<f64>, inputs: &[Input]) -> Result<(), TestCaseError> {
    let mut context = TestContext::new();
    context.flags.optimizer.loop_strip_mining_iter = 2;
    for shape in Flow::new(&before).loops(&before) {
        before[shape.header].trips = trips;
    }
    let mut ending = Vec::from_iter(inputs.iter().filter(|input| run(&before, input).is_some()).cloned());
    while !ending.is_empty() {
        let after = context.optimized(before.clone());
        let failure = |input: &Input| run(&after, input)?.trap.filter(|trap| trap.reason.guards_a_loop());
        let passing = Vec::from_iter(ending.extract_if(.., |input| failure(input).is_none()));
        check_same(&before, &after, &passing)?;
        if let Some(trap) = ending.first().and_then(failure) {
            prop_assert!(!context.barred.contains(&trap), "{:?} has failed twice", trap);
            context.barred.push(trap);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_simplifying_passes_keep_the_results_in_any_order(
        program in programs(),
        passes in vec(prop::sample::select(Pass::ALL), 1..8),
        inputs in vec(inputs(), 3),
    ) {
        let mut graph = graph_of(&program);
        for pass in passes {
            let before = graph.clone();
            pass.apply(&mut graph);
            check_same(&before, &graph, &inputs)?;
        }
    }

    #[test]
    fn all_passes_together_keep_the_results(
        program in programs(),
        trips in prop::option::of(prop::sample::select(&[2.0, 20.0, 2000.0][..])),
        inputs in vec(inputs(), 3),
    ) {
        check_all_passes(graph_of(&program), trips, &inputs)?;
    }

    #[test]
    fn escape_analysis_keeps_the_objects_and_monitors_that_can_be_seen(
        program in programs(),
        is_simplified in any::<bool>(),
        inputs in vec(inputs(), 3),
    ) {
        let (mut graph, context) = (graph_of(&[&[New(0)], &program[..]].concat()), TestContext::new());
        if is_simplified {
            simplify(&mut graph, &context);
        }
        let before = graph.clone();
        let mut report = escape::Report::default();
        for _ in 0..3 {
            if !report.has_elided_locks() {
                escape::remove_allocations(&mut graph, &context, &mut report);
                check_same(&before, &graph, &inputs)?;
            }
        }
        coarsen::coarsen_locks(&mut graph, &context);
        check_same(&before, &graph, &inputs)?;
    }

    #[test]
    fn a_parameter_that_stays_receives_two_values(program in programs()) {
        let mut graph = graph_of(&program);
        parameters::remove_trivial(&mut graph);
        let flow = Flow::new(&graph);
        for &block in &flow.order[1..] {
            for (index, &parameter) in graph[block].parameters.iter().enumerate() {
                let passed = flow.predecessors(block).iter().map(|&source| graph[source].end.operands()[index]);
                let others = Vec::from_iter(passed.filter(|&value| value != parameter));
                prop_assert!(others.iter().any(|&value| value != others[0]), "{} of {}", parameter, block);
            }
        }
    }

    #[test]
    fn a_jump_that_stays_leads_to_a_merge(program in programs()) {
        let mut graph = graph_of(&program);
        Pass::Numbering.apply(&mut graph);
        straighten::join_blocks(&mut graph);
        let flow = Flow::new(&graph);
        for &block in &flow.order {
            if let End::Jump(target, _) = graph[block].end {
                prop_assert!(flow.predecessors(target).len() > 1, "{} jumps to {}", block, target);
            }
        }
    }
}
