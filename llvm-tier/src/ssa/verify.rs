//! Checks a graph, so that a faulty pass ends the compile and not the program:
//!
//! - each value is defined once, and above each of its uses, those in frame states included;
//! - a jump passes one value of the right kind for each parameter, and no other edge leads to parameters;
//! - exactly the guards and safepoints have a frame state;
//! - a return gives the method's kind of result.

use super::{Block, Effects, End, Flow, Graph, Value};

pub fn verify(graph: &Graph) -> Result<(), String> {
    let flow = Flow::new(graph);
    let mut home: Vec<Option<Block>> = vec![None; graph.value_count()];
    let define = |home: &mut [Option<Block>], value: Value, block| match home[value.index()].replace(block) {
        Some(_) => Err(format!("{value} is defined twice")),
        None => Ok(()),
    };
    let check_use = |home: &[Option<Block>], value: Value, block| {
        let is_above = home[value.index()].is_some_and(|home| flow.dominates(home, block));
        match graph[value].kind.is_some() && (is_above || graph[value].op.is_constant()) {
            true => Ok(()),
            false => Err(format!("{block} uses {value} ({:?}), which gives it no value", graph[value].op)),
        }
    };
    for &block in &flow.order {
        let data = &graph[block];
        data.parameters.iter().try_for_each(|&parameter| define(&mut home, parameter, block))?;
        for &value in &data.body {
            let node = &graph[value];
            let mut used = node.args.iter().copied().chain(graph.state_values(node.state));
            used.try_for_each(|used| check_use(&home, used, block))?;
            if node.state.is_some() != (node.op.is_safepoint() || node.op.effects() == Effects::Guard) {
                return Err(format!("{value} ({:?}) lacks a frame state or has a needless one", node.op));
            }
            define(&mut home, value, block)?;
        }
        let mut used = data.end.operands().iter().copied().chain(graph.state_values(data.end.state()));
        used.try_for_each(|used| check_use(&home, used, block))?;
        if !ends_well(graph, &flow, &data.end) {
            return Err(format!("the end of {block} does not fit its target"));
        }
    }
    Ok(())
}

fn ends_well(graph: &Graph, flow: &Flow, end: &End) -> bool {
    let kind = |value: &Value| graph[*value].kind;
    match end {
        End::Jump(target, args) => args.iter().map(kind).eq(graph[*target].parameters.iter().map(kind)),
        End::Return(value) => value.as_ref().and_then(kind) == graph.result,
        _ => {
            end.successors().iter().all(|&next| graph[next].parameters.is_empty() && flow.predecessors(next).len() == 1)
        }
    }
}
