//! Replaces an instruction by an equal one that dominates it, and drops the guards that are known to pass.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fold;
use crate::ssa::{Block, Effects, End, Flow, Graph, Op, Replacements, Value};

type Expression = (Op, SmallVec<[Value; 3]>);

pub fn number_values(graph: &mut Graph) {
    let flow = Flow::new(graph);
    let mut replacements = Replacements::default();
    let mut computed: FxHashMap<Expression, Vec<(Block, Value)>> = FxHashMap::default();
    // The blocks from which on a condition has a known truth.
    let mut decided: FxHashMap<(Value, bool), Vec<Block>> = FxHashMap::default();
    for &block in &flow.order {
        let mut body = std::mem::take(&mut graph[block].body);
        body.retain(|&value| {
            graph[value].args.iter_mut().for_each(|arg| *arg = replacements.resolve(*arg));
            let (op, args) = (graph[value].op, graph[value].args.clone());
            if let Op::Guard(_, expected) = op {
                let places = decided.entry((args[0], expected)).or_default();
                let passes = graph.as_bits(args[0]).is_some_and(|truth| (truth != 0) == expected)
                    || places.iter().any(|&place| flow.dominates(place, block));
                places.extend((!passes).then_some(block));
                return !passes;
            }
            if !matches!(op.effects(), Effects::Pure | Effects::Checked) {
                return true;
            }
            let same = fold(graph, op, &args, graph.kind(value)).unwrap_or_else(|| {
                let equals = computed.entry((op, args)).or_default();
                let above = equals.iter().find(|equal| flow.dominates(equal.0, block)).map(|equal| equal.1);
                equals.extend(above.is_none().then_some((block, value)));
                above.unwrap_or(value)
            });
            if same != value {
                replacements.insert(value, same);
            }
            same == value
        });
        graph[block].body = body;
        if let End::Branch(condition, edges) = graph[block].end {
            for (edge, truth) in edges.into_iter().zip([true, false]) {
                decided.entry((replacements.resolve(condition), truth)).or_default().push(edge.target);
            }
        }
    }
    graph.replace_uses(&replacements);
}
