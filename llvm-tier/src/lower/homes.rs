//! Gives a stack slot, its *home*, to each value that many frame states or calls would otherwise spill anew.
//!
//! LLVM stores a statepoint's operands before each call, and reloads each reference after it, with a phi wherever such
//! paths meet. That is most of its compile time. A value with a home is stored once, where it is defined. Frame states
//! name the home, the collector updates it, and the value is loaded from there when it is next used after a call.
//! Whatever LLVM keeps in a register across a safepoint is still relocated in its own way, so any choice here is right.
//!
//! A stack map cannot name a vector. Those of a frame state are stored after the homes, just before its call or exit.

use lanner_bytecode::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ssa::{Block, Flow, Graph, Liveness, Op, Shape, State, Value};

/// What LLVM's time for one operand is worth, in stores for each run of the method.
const OPERAND_OF_SAFEPOINT: f64 = 0.2;
const OPERAND_OF_EXIT: f64 = 0.1;
/// A store at the definition, on every path, and a load where LLVM might have kept the value at hand.
const COST_OF_HOME: f64 = 2.0;

#[derive(Default)]
pub struct Homes {
    slots: FxHashMap<Value, u32>,
    /// The slots of the whole area.
    pub count: u32,
    first_for_vectors: u32,
    pub has_references: bool,
    /// The homes of the live references, at each safepoint.
    roots: FxHashMap<Value, Vec<u32>>,
}

/// Gives each parameter and instruction of the block, the last first, with the values that are live just after it.
fn walk_back(graph: &Graph, liveness: &Liveness, block: Block, mut visit: impl FnMut(Value, &FxHashSet<Value>)) {
    let data = &graph[block];
    let mut live: FxHashSet<Value> = data.end.successors().into_iter().flat_map(|it| liveness.at_start(it)).collect();
    let is_variable = |value: &Value| !graph[*value].op.is_constant();
    live.extend(data.end.operands().iter().copied().filter(is_variable).chain(graph.state_values(data.end.state())));
    for &value in data.body.iter().rev() {
        live.remove(&value);
        // A call's frame state is read after it.
        live.extend(graph.state_values(graph[value].state));
        visit(value, &live);
        live.extend(graph[value].args.iter().copied().filter(is_variable));
    }
    live.extend(&data.parameters);
    for &parameter in data.parameters.iter().rev() {
        visit(parameter, &live);
    }
}

/// What each value would save by having a home.
fn savings(graph: &Graph, flow: &Flow, liveness: &Liveness) -> FxHashMap<Value, f64> {
    let (mut savings, mut exits) = (FxHashMap::default(), FxHashSet::default());
    let mut add = |values: Vec<Value>, saving: f64| {
        for value in values {
            *savings.entry(value).or_default() += saving;
        }
    };
    for &block in &flow.order {
        exits.extend(graph[block].end.state());
        walk_back(graph, liveness, block, |value, live| match (graph[value].op, graph[value].state) {
            (op, Some(state)) if op.is_safepoint() => {
                let mut spilled = graph.state_operands(state);
                spilled.retain(|&it| graph.kind(it) != Kind::Ref);
                spilled.extend(live.iter().filter(|&&it| graph.kind(it) == Kind::Ref));
                match op {
                    Op::Call { .. } => add(spilled, OPERAND_OF_SAFEPOINT + graph[block].frequency),
                    Op::CheckStack => {}
                    _ => add(spilled, OPERAND_OF_SAFEPOINT),
                }
            }
            (_, state) => exits.extend(state),
        });
    }
    let mut exits = Vec::from_iter(exits);
    exits.sort();
    for state in exits {
        add(graph.state_operands(state), OPERAND_OF_EXIT);
    }
    savings
}

fn slots_for(shape: Shape) -> u32 {
    shape.bytes().div_ceil(8) as u32
}

impl Homes {
    pub fn new(graph: &Graph, flow: &Flow) -> Homes {
        let mut homes = Homes::of_scalars(graph, flow);
        homes.first_for_vectors = homes.count;
        for data in flow.order.iter().map(|&block| &graph[block]) {
            for state in data.body.iter().filter_map(|&value| graph[value].state).chain(data.end.state()) {
                if let Some(&(_, shape, slot)) = homes.spilled_vectors(graph, state).last() {
                    homes.count = homes.count.max(slot + slots_for(shape));
                }
            }
        }
        homes
    }

    fn of_scalars(graph: &Graph, flow: &Flow) -> Homes {
        let liveness = Liveness::new(graph, flow, |_| true);
        let mut savings = savings(graph, flow, &liveness);
        savings.retain(|&value, _| graph[value].shape.is_none());
        let mut chosen = FxHashSet::default();
        for &block in &flow.order {
            let pays =
                |value: &&Value| savings.get(value).is_some_and(|&it| it >= COST_OF_HOME * graph[block].frequency);
            chosen.extend(graph[block].parameters.iter().chain(&graph[block].body).filter(pays).copied());
        }
        let mut homes = Homes::default();
        if chosen.is_empty() {
            return homes;
        }
        for &block in &flow.order {
            let mut points = Vec::new();
            walk_back(graph, &liveness, block, |value, live| {
                if chosen.contains(&value) || graph[value].op.is_safepoint() {
                    points.push((value, Vec::from_iter(live.intersection(&chosen).copied())));
                }
            });
            // What is live at a definition has been defined above it, and so has its home.
            for (value, live) in points.into_iter().rev() {
                homes.assign(graph, value, &live, chosen.contains(&value));
            }
        }
        homes
    }

    fn assign(&mut self, graph: &Graph, value: Value, live: &[Value], is_chosen: bool) {
        if graph[value].op.is_safepoint() {
            let references = live.iter().filter(|&&it| graph.kind(it) == Kind::Ref);
            let mut roots: Vec<u32> = references.filter_map(|&it| self.slot(it)).collect();
            roots.sort();
            self.roots.insert(value, roots);
        }
        if is_chosen {
            let taken: FxHashSet<u32> = live.iter().filter_map(|&it| self.slot(it)).collect();
            let slot = (0..=self.count).find(|slot| !taken.contains(slot)).unwrap_or(self.count);
            self.count = self.count.max(slot + 1);
            self.has_references |= graph.kind(value) == Kind::Ref;
            self.slots.insert(value, slot);
        }
    }

    pub fn slot(&self, value: Value) -> Option<u32> {
        self.slots.get(&value).copied()
    }

    /// The operands of a state whose places LLVM chooses, in order.
    pub fn listed(&self, graph: &Graph, state: State) -> Vec<Value> {
        let mut operands = graph.state_operands(state);
        operands.retain(|&value| self.slot(value).is_none() && graph[value].shape.is_none());
        operands
    }

    /// Each vector of a state, with its first slot.
    pub fn spilled_vectors(&self, graph: &Graph, state: State) -> Vec<(Value, Shape, u32)> {
        let (mut spilled, mut next) = (Vec::<(Value, Shape, u32)>::new(), self.first_for_vectors);
        for &(_, value) in graph[state].removed.objects.iter().flat_map(|object| &object.1) {
            if let Some(shape) = graph[value].shape.filter(|_| spilled.iter().all(|earlier| earlier.0 != value)) {
                spilled.push((value, shape, next));
                next += slots_for(shape);
            }
        }
        spilled
    }

    pub fn roots_at(&self, safepoint: Value) -> &[u32] {
        self.roots.get(&safepoint).map_or(&[], Vec::as_slice)
    }
}
