//! The values that are still to be used at the start of each block, by instructions or frame states.

use lanner_bytecode::BitSet;
use rustc_hash::FxHashMap;

use super::{Block, Flow, Graph, Value};

pub struct Liveness(Vec<Vec<Value>>);

impl Liveness {
    /// Follows each use of a value that `matters` back to its definition.
    pub fn new(graph: &Graph, flow: &Flow, matters: impl Fn(Value) -> bool) -> Liveness {
        let mut homes: FxHashMap<Value, Block> = FxHashMap::default();
        let mut uses: Vec<(Value, Block)> = Vec::new();
        for &block in &flow.order {
            let data = &graph[block];
            let defined = data.parameters.iter().chain(&data.body).copied();
            homes.extend(defined.filter(|&value| matters(value)).map(|value| (value, block)));
            let mut states: Vec<_> = data.body.iter().filter_map(|&value| graph[value].state).collect();
            states.extend(data.loop_state.into_iter().chain(data.end.state()));
            states.dedup();
            let operands = data.body.iter().flat_map(|&value| &graph[value].args).chain(data.end.operands()).copied();
            let used = operands.chain(states.into_iter().flat_map(|state| graph.state_values(Some(state))));
            uses.extend(
                used.filter(|value| homes.get(value).is_some_and(|&home| home != block)).map(|value| (value, block)),
            );
        }
        let mut live = vec![Vec::new(); graph.block_count()];
        let mut seen = vec![BitSet::default(); graph.block_count()];
        while let Some((value, block)) = uses.pop() {
            if homes[&value] != block && seen[block.index()].insert(value.index()) {
                live[block.index()].push(value);
                uses.extend(flow.predecessors(block).iter().map(|&source| (value, source)));
            }
        }
        Liveness(live)
    }

    /// Its parameters are not among them.
    pub fn at_start(&self, block: Block) -> impl Iterator<Item = Value> {
        self.0[block.index()].iter().copied()
    }
}
