//! Copies a tight loop for the two sides of an invariant branch, if those make checked accesses to raw memory.
//!
//! That is a loop which is given both native and heap segments. Each copy then knows its class, and loses its checks.
//! LLVM unswitches too, but only after the passes here have had to leave those in.

use lanner_bytecode::BitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::loop_entry::LoopEntry;
use crate::ssa::{Block, Edge, Effects, End, Flow, Graph, Liveness, Loop, Op, State, Value, VectorOp};

/// In one compile.
pub const MAX_COPIES: usize = 4;
const MAX_INSTRUCTIONS: usize = 400;

type Renaming = FxHashMap<Value, Value>;

/// The block that ends in such a branch.
pub fn find_branch(entry: &LoopEntry) -> Option<Block> {
    let (graph, shape) = (&*entry.graph, entry.shape);
    let has_switch = shape.blocks.iter().any(|&block| matches!(graph[block].end, End::Switch(..)));
    if entry.speculation_on_sides().is_none() || has_switch || shape.instructions(graph).count() > MAX_INSTRUCTIONS {
        return None;
    }
    entry.stretches().into_iter().find_map(|stretch| {
        let (&head, sides) = stretch.split_first()?;
        let ops = || sides.iter().flat_map(|&block| &graph[block].body).map(|&value| graph[value].op);
        let pays = ops().any(is_raw_access) && ops().any(|op| op.effects() == Effects::Guard);
        matches!(graph[head].end, End::Branch(condition, _) if entry.is_invariant(condition) && pays).then_some(head)
    })
}

fn is_raw_access(op: Op) -> bool {
    matches!(op, Op::LoadRaw { .. } | Op::StoreRaw { .. } | Op::Vector(VectorOp::Load(_) | VectorOp::Store(_), _))
}

pub fn unswitch(graph: &mut Graph, shape: &Loop, head: Block) {
    let blocks = [shape.blocks.clone(), add_exit_blocks(graph, shape)].concat();
    pass_values_out(graph, &blocks);
    let copies = copy_blocks(graph, &blocks);
    let ways = [head, copies[&head]].map(|block| graph[block].end.clone());
    let [End::Branch(condition, [yes, no]), End::Branch(_, [_, copied_no])] = ways else { return };
    graph[head].end = End::Jump(yes.target, Vec::new());
    graph[copies[&head]].end = End::Jump(copied_no.target, Vec::new());
    let initial = graph[shape.preheader].end.operands().to_vec();
    let edges = [(yes, shape.header), (no, copies[&shape.header])].map(|(edge, header)| {
        let target = graph.add_block(graph[shape.preheader].frequency);
        graph[target].end = End::Jump(header, initial.clone());
        Edge { target, ..edge }
    });
    graph[shape.preheader].end = End::Branch(condition, edges);
}

/// Puts a block on each edge that leaves the loop, so that the copies can meet after it.
fn add_exit_blocks(graph: &mut Graph, shape: &Loop) -> Vec<Block> {
    let mut added = Vec::new();
    for &block in &shape.blocks {
        let End::Branch(condition, mut edges) = graph[block].end else { continue };
        for edge in edges.iter_mut().filter(|edge| !shape.contains(edge.target)) {
            let between = graph.add_block(graph[edge.target].frequency);
            graph[between].end = End::Jump(std::mem::replace(&mut edge.target, between), Vec::new());
            added.push(between);
        }
        graph[block].end = End::Branch(condition, edges);
    }
    added
}

/// Afterwards no other block uses a value of these, but through a parameter. Most of the new ones are trivial.
fn pass_values_out(graph: &mut Graph, blocks: &[Block]) {
    let (flow, mut is_inside) = (Flow::new(graph), BitSet::default());
    blocks.iter().for_each(|block| _ = is_inside.insert(block.index()));
    let own: FxHashSet<Value> =
        blocks.iter().flat_map(|&it| graph[it].parameters.iter().chain(&graph[it].body)).copied().collect();
    let liveness = Liveness::new(graph, &flow, |value| own.contains(&value));
    let (mut renamings, mut passed) = (FxHashMap::<Block, Renaming>::default(), Vec::new());
    for &block in flow.order.iter().filter(|block| !is_inside.contains(block.index())) {
        let renaming = match flow.predecessors(block) {
            [only] if !is_inside.contains(only.index()) => renamings[only].clone(),
            sources => {
                let live: Vec<Value> = liveness.at_start(block).collect();
                passed.extend(sources.iter().map(|&source| (source, live.clone())));
                live.into_iter().map(|value| (value, graph.add_parameter_like(block, value))).collect()
            }
        };
        if !renaming.is_empty() {
            rename(graph, &[block], &renaming);
        }
        renamings.insert(block, renaming);
    }
    for (source, values) in passed {
        if let End::Jump(_, args) = &mut graph[source].end {
            args.extend(
                values.iter().map(|value| *renamings.get(&source).and_then(|it| it.get(value)).unwrap_or(value)),
            );
        }
    }
}

fn copy_blocks(graph: &mut Graph, blocks: &[Block]) -> FxHashMap<Block, Block> {
    let copies: FxHashMap<Block, Block> = blocks.iter().map(|&block| (block, graph.add_block(0.0))).collect();
    let mut renaming = Renaming::default();
    for &block in blocks {
        let mut data = graph[block].clone();
        for value in data.parameters.iter_mut().chain(&mut data.body) {
            let copy = graph.add_node(Op::Parameter, &[], None, None);
            graph[copy] = graph[*value].clone();
            renaming.insert(std::mem::replace(value, copy), copy);
        }
        let redirect = |target: &mut Block| *target = copies.get(target).copied().unwrap_or(*target);
        match &mut data.end {
            End::Jump(target, _) => redirect(target),
            End::Branch(_, edges) => edges.iter_mut().for_each(|edge| redirect(&mut edge.target)),
            _ => unreachable!("the loop has no switch, and each of its blocks goes on"),
        }
        graph[copies[&block]] = data;
    }
    rename(graph, &Vec::from_iter(blocks.iter().map(|block| copies[block])), &renaming);
    copies
}

/// Guards that shared a frame state still do.
fn rename(graph: &mut Graph, blocks: &[Block], renaming: &Renaming) {
    let new_name = |value: Value| renaming.get(&value).copied().unwrap_or(value);
    let mut states = FxHashMap::default();
    let mut new_state =
        |graph: &mut Graph, state: State| *states.entry(state).or_insert_with(|| graph.map_state(state, &new_name));
    for &block in blocks {
        for value in graph[block].body.clone() {
            graph[value].args.iter_mut().for_each(|arg| *arg = new_name(*arg));
            graph[value].state = graph[value].state.map(|state| new_state(graph, state));
        }
        graph[block].loop_state = graph[block].loop_state.map(|state| new_state(graph, state));
        graph[block].end.operands_mut().iter_mut().for_each(|operand| *operand = new_name(*operand));
        if let End::Deoptimize(trap, state) = graph[block].end {
            graph[block].end = End::Deoptimize(trap, new_state(graph, state));
        }
    }
}
