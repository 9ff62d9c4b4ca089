//! Carries a vector through a merge or round a loop without its object.
//!
//! A parameter that receives a box becomes one that receives the lanes, and its block starts by boxing them. Any other
//! object that it receives is unboxed on the way, so its class must be known there, or be guarded before a loop.

use std::collections::BTreeMap;

use lanner_bytecode::{Condition, Kind};
use lanner_policy::Reason;
use lanner_vm::compiler::{ClassRef, Trap};
use rustc_hash::FxHashMap;

use super::states::Virtuals;
use super::{Passing, boxing_of, passings, with_identity};
use crate::opt::loop_entry::LoopEntry;
use crate::opt::parameters;
use crate::ssa::{Block, Boxing, End, Flow, Graph, Loop, Op, Replacements, Value};
use crate::stages::PassContext;

/// The parameters that are to carry lanes.
type Carriers = BTreeMap<Value, Boxing>;

struct Evidence<'a> {
    flow: &'a Flow,
    loops: Vec<Loop>,
    /// The blocks by whose end a reference is known to be an object of a class.
    classes: FxHashMap<Value, Vec<(Block, ClassRef)>>,
}

/// How a carrier comes by the lanes of an argument.
enum Source<'a> {
    Known,
    Guarded(&'a Loop, Trap),
}

pub fn unbox_parameters(graph: &mut Graph, context: &dyn PassContext) {
    let flow = Flow::new(graph);
    let passings = passings(graph, &flow);
    let evidence = Evidence { flow: &flow, loops: flow.loops(graph), classes: tested_classes(graph, &flow) };
    let (mut carriers, pinned) = (receivers_of_boxes(graph, &passings), with_identity(graph, &flow, &passings));
    carriers.retain(|parameter, _| !pinned.contains(parameter));
    while let Some(unfit) = (passings.iter().filter(|it| carriers.contains_key(&it.parameter)))
        .find(|&&it| evidence.source(graph, context, &carriers, it).is_none())
    {
        carriers.remove(&unfit.parameter);
    }

    for &passing in passings.iter().filter(|it| carriers.contains_key(&it.parameter)) {
        if let Some(Source::Guarded(shape, trap)) = evidence.source(graph, context, &carriers, passing)
            && let Some(mut entry) = LoopEntry::new(graph, context, &flow, shape)
        {
            guard_class(&mut entry, passing.argument, carriers[&passing.parameter].class, trap);
        }
    }
    let mut replacements = Replacements::default();
    for &block in &flow.order {
        carry_lanes(graph, &flow, block, &carriers, &mut replacements);
    }
    // Each edge has its new arguments only now.
    for &block in &flow.order[1..] {
        parameters::retain(graph, &flow, block, |parameter| !carriers.contains_key(&parameter));
    }
    graph.position = None;
    graph.replace_uses(&replacements);
}

fn receivers_of_boxes(graph: &Graph, passings: &[Passing]) -> Carriers {
    let mut found = Carriers::new();
    loop {
        let count = found.len();
        for &Passing { argument, parameter, .. } in passings {
            if let Some(boxing) = boxing_of(graph, argument).or(found.get(&argument).copied()) {
                found.entry(parameter).or_insert(boxing);
            }
        }
        if found.len() == count {
            return found;
        }
    }
}

fn tested_classes(graph: &Graph, flow: &Flow) -> FxHashMap<Value, Vec<(Block, ClassRef)>> {
    let tested = |value: Value| match graph[value].op {
        Op::UnboxVector(boxing) => Some((graph[value].args[0], boxing.class)),
        Op::Guard(_, expected) => {
            let (test, truth) = graph.polarity(graph[value].args[0], expected);
            let (Op::Test(Condition::Eq, _), &[left, right]) = (graph[test].op, &graph[test].args[..]) else {
                return None;
            };
            (truth && graph[left].op == Op::ClassOf).then(|| Some((graph[left].args[0], graph.as_class(right)?)))?
        }
        _ => None,
    };
    let mut classes: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for &block in &flow.order {
        for (object, class) in graph[block].body.iter().filter_map(|&value| tested(value)) {
            classes.entry(object).or_default().push((block, class));
        }
    }
    classes
}

impl Evidence<'_> {
    fn source(
        &self,
        graph: &Graph,
        context: &dyn PassContext,
        carriers: &Carriers,
        Passing { source, argument, target, parameter }: Passing,
    ) -> Option<Source<'_>> {
        let tests = self.classes.get(&argument).into_iter().flatten();
        let mut tested = tests.filter(|test| self.flow.dominates(test.0, source)).map(|test| test.1);
        let known = carriers.get(&argument).map(|it| it.class).or(graph.evident_class(argument)).or(tested.next());
        if let Some(class) = known {
            return (class == carriers[&parameter].class).then_some(Source::Known);
        }
        let shape = self.loops.iter().find(|shape| (shape.preheader, shape.header) == (source, target))?;
        let frame = &graph[graph[target].loop_state?];
        let trap = Trap { reason: Reason::ProfiledClass, method: frame.method, pc: frame.pc };
        (!graph.is_null(argument) && context.may_speculate(trap)).then_some(Source::Guarded(shape, trap))
    }
}

fn guard_class(entry: &mut LoopEntry, object: Value, class: ClassRef, trap: Trap) {
    entry.graph.position = entry.graph[entry.shape.header].position;
    let (null, class) = (entry.graph.null(), entry.graph.class(class));
    let is_null = entry.test(Condition::Eq, object, null);
    entry.guard(is_null, false, trap);
    let actual = entry.compute(Op::ClassOf, &[object], Kind::Int);
    let has_class = entry.test(Condition::Eq, actual, class);
    entry.guard(has_class, true, trap);
}

/// Gives the block a new parameter for each of its carriers.
fn carry_lanes(graph: &mut Graph, flow: &Flow, block: Block, carriers: &Carriers, replacements: &mut Replacements) {
    let mut virtuals = Virtuals::default();
    graph.position = graph[block].position;
    for (index, parameter) in graph[block].parameters.clone().into_iter().enumerate() {
        let Some(&boxing) = carriers.get(&parameter) else { continue };
        for &source in flow.predecessors(block) {
            let object = graph[source].end.operands()[index];
            let lanes = graph.compute(source, Op::UnboxVector(boxing), &[object], boxing.shape.lane.kind());
            if let End::Jump(_, args) = &mut graph[source].end {
                args.push(lanes);
            }
        }
        let lanes = graph.add_vector_parameter(block, boxing.shape);
        let boxed = graph.add_node(Op::BoxVector(boxing), &[lanes], Some(Kind::Ref), None);
        graph[block].body.insert(0, boxed);
        replacements.insert(parameter, boxed);
        virtuals.add(graph, parameter, boxing, lanes);
    }
    // That state comes before the boxes.
    graph[block].loop_state = graph[block].loop_state.map(|state| virtuals.rewrite(graph, state));
}
