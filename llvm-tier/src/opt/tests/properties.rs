//! What holds for any program: a pass leaves a valid graph, which gives the same results.

use proptest::collection::vec;
use proptest::prelude::*;

use super::TestContext;
use crate::opt::{dead_code, numbering, optimize, parameters, straighten};
use crate::ssa::testing::evaluator::{Input, run};
use crate::ssa::testing::programs::{graph_of, inputs, programs};
use crate::ssa::testing::seeded;
use crate::ssa::{End, Flow, Graph, verify_with_states};

#[derive(Clone, Copy, Debug)]
enum Pass {
    Parameters,
    Numbering,
    Straighten,
    DeadCode,
}

impl Pass {
    const ALL: &[Pass] = &[Pass::Parameters, Pass::Numbering, Pass::Straighten, Pass::DeadCode];

    fn apply(self, graph: &mut Graph) {
        match self {
            Pass::Parameters => parameters::remove_trivial(graph),
            Pass::Numbering => {
                numbering::number_values(graph, &TestContext::new());
            }
            Pass::Straighten => straighten::join_blocks(graph),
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
    fn all_passes_together_keep_the_results(program in programs(), inputs in vec(inputs(), 3)) {
        let (before, mut graph) = (graph_of(&program), graph_of(&program));
        optimize(&mut graph, &TestContext::new());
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
