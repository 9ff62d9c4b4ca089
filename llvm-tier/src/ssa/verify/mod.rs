//! Checks a graph, so that a faulty pass ends the compile and not the program. Each error names what is at fault.
//!
//! - Here: each value is defined once, and above each of its uses, those in frame states included. Only a jump leads to
//!   parameters or to a block with several predecessors. Exactly the guards and safepoints have a frame state.
//! - `kinds`: each instruction and each end of a block has the operands that it takes, and the result that it gives.
//! - `vectors`: the same for the shapes of vectors, which only their own instructions and parameters take.
//! - `states`: each frame state is one that the interpreter could take over.

mod kinds;
mod states;
#[cfg(test)]
mod tests;
mod vectors;

use super::{Block, Effects, End, Flow, Graph, Op, State, Value};

type Verdict = Result<(), String>;

/// Checks all but the contents of the frame states. It is cheap enough for every compile.
pub fn verify(graph: &Graph) -> Verdict {
    let flow = Flow::new(graph);
    let mut verifier = Verifier { graph, flow: &flow, defined_in: vec![None; graph.value_count()] };
    flow.order.iter().try_for_each(|&block| verifier.block(block))
}

/// Checks the frame states too, which replays the analysis of the bytecode for each.
pub fn verify_with_states(graph: &Graph) -> Verdict {
    verify(graph)?;
    states::check_all(graph)
}

struct Verifier<'a> {
    graph: &'a Graph,
    flow: &'a Flow,
    /// By value, for those that the walk has passed.
    defined_in: Vec<Option<Block>>,
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Verdict {
        let (graph, data) = (self.graph, &self.graph[block]);
        for &parameter in &data.parameters {
            if graph[parameter].op != Op::Parameter {
                return Err(format!("{} is no parameter, but {block} lists it as one", name(graph, parameter)));
            }
            self.define(parameter, block)?;
        }
        self.check_uses(&[], data.loop_state, block).map_err(|fault| format!("the loop at {block} {fault}"))?;
        for &value in &data.body {
            self.check_instruction(value, block).map_err(|fault| format!("{} {fault}", name(graph, value)))?;
            self.define(value, block)?;
        }
        self.check_end(block).map_err(|fault| format!("the end of {block} {fault}"))
    }

    fn define(&mut self, value: Value, block: Block) -> Verdict {
        if self.defined_in[value.index()].is_some() {
            return Err(format!("{} is defined twice", name(self.graph, value)));
        }
        self.defined_in[value.index()] = Some(block);
        kinds::check_node(self.graph, value).map_err(|fault| format!("{} {fault}", name(self.graph, value)))
    }

    fn check_instruction(&self, value: Value, block: Block) -> Verdict {
        let node = &self.graph[value];
        if node.op.is_constant() || matches!(node.op, Op::Parameter | Op::Virtual(_)) {
            return Err(format!("is no instruction, but is in the body of {block}"));
        }
        let needs_state = node.op.is_safepoint() || node.op.effects() == Effects::Guard;
        match (needs_state, node.state) {
            (true, None) => Err("lacks a frame state".into()),
            (false, Some(state)) => Err(format!("has the needless frame state {state}")),
            _ => self.check_uses(&node.args, node.state, block),
        }
    }

    fn check_uses(&self, operands: &[Value], state: Option<State>, block: Block) -> Verdict {
        let graph = self.graph;
        for value in operands.iter().copied().chain(graph.state_values(state)) {
            let is_above = || self.defined_in[value.index()].is_some_and(|above| self.flow.dominates(above, block));
            if graph[value].op.is_constant() {
                kinds::check_node(graph, value)
                    .map_err(|fault| format!("uses {}, which {fault}", name(graph, value)))?;
            } else if graph[value].kind.is_none() {
                return Err(format!("uses {}, which has no result", name(graph, value)));
            } else if !is_above() {
                return Err(format!("uses {}, which is not defined above it", name(graph, value)));
            }
        }
        Ok(())
    }

    fn check_end(&self, block: Block) -> Verdict {
        let end = &self.graph[block].end;
        self.check_uses(end.operands(), end.state(), block)?;
        kinds::check_end(self.graph, end)?;
        for target in end.successors() {
            let is_merge = !self.graph[target].parameters.is_empty() || self.flow.predecessors(target).len() > 1;
            if is_merge && !matches!(end, End::Jump(..)) {
                return Err(format!("is no jump, but leads to {target}, which has parameters or another predecessor"));
            }
        }
        Ok(())
    }
}

fn name(graph: &Graph, value: Value) -> String {
    format!("{value} ({:?})", graph[value].op)
}
