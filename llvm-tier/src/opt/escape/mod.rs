//! Partial escape analysis: an object is allocated only where something needs it to exist.
//!
//! The pass walks the blocks in order. An `Allocate` becomes a *virtual* object, whose contents the pass keeps track of
//! in place of its loads and stores. An instruction that it cannot stand in for *materializes* the object just before.
//! The pass also follows the monitors, and elides those of virtual objects, those of objects that are only lent to calls,
//! and those that are already held.
//!
//! A loop is entered on the hope that its objects stay virtual. If one has not by the back edge, the pass starts again
//! on the original graph, with that lesson.
//!
//! It must not add or remove a block or an edge: one `Flow` serves all attempts.

mod accesses;
mod lent;
mod locks;
mod loops;
mod merge;
mod objects;
mod report;
mod states;

use lanner_bytecode::{Condition, Kind, Pc};
use lanner_vm::compiler::{Form, MethodRef, Position};
use rustc_hash::{FxHashMap, FxHashSet};

use self::objects::{Object, Objects};
pub use self::report::Report;
use crate::ssa::{
    Block, Effects, End, Flow, FrameState, Graph, Liveness, Loop, Op, Place, Replacements, State, Value, fold,
};
use crate::stages::PassContext;

const MAX_ATTEMPTS: usize = 20;

/// A loop's header, and the allocation whose objects must exist before it. `None` stands for the elided monitors.
type Lesson = (Block, Option<Value>);

struct Analysis<'a> {
    graph: Graph,
    context: &'a dyn PassContext,
    liveness: &'a Liveness,
    /// The allocations in the original graph whose objects stay with this thread, even once they exist.
    lent: &'a FxHashSet<Value>,
    lessons: &'a mut FxHashSet<Lesson>,
    /// A value may stand for an `Op::Virtual`, whose state at each point `Objects` gives.
    replacements: Replacements,
    /// The allocation in the original graph from which each `Op::Virtual` comes.
    sources: FxHashMap<Value, Value>,
    /// Equal states stay one, so that their guards still share an exit.
    states: FxHashMap<FrameState, State>,
    elided_locks: Vec<(MethodRef, Pc, Option<Position>)>,
}

/// Returns whether it has run. It may run again on what it leaves, unless it has elided a lock.
pub fn remove_allocations(graph: &mut Graph, context: &dyn PassContext, report: &mut Report) -> bool {
    let flow = Flow::new(graph);
    let loops = flow.loops(graph);
    let mut ops = flow.order.iter().flat_map(|&block| &graph[block].body).map(|&value| graph[value].op);
    let is_reducible = flow.order.iter().filter(|&&block| flow.is_header(block)).count() == loops.len();
    if !is_reducible || !ops.any(|op| matches!(op, Op::Allocate(_) | Op::Lock)) {
        return false;
    }
    // A dead object need not be merged.
    let liveness = Liveness::new(graph, &flow, |value| graph[value].kind == Some(Kind::Ref));
    let (lent, mut lessons) = (&lent::lent_objects(graph, &flow, context), FxHashSet::default());
    for _ in 0..MAX_ATTEMPTS {
        let (replacements, sources, states, elided_locks) = Default::default();
        let (liveness, lessons) = (&liveness, &mut lessons);
        let mut analysis = Analysis {
            graph: graph.clone(),
            context,
            liveness,
            lent,
            lessons,
            replacements,
            sources,
            states,
            elided_locks,
        };
        if analysis.walk(&flow, &loops) {
            report.add_allocations(&analysis.graph, analysis.sources.into_values().collect());
            report.elided_locks.extend(analysis.elided_locks);
            *graph = analysis.graph;
            return true;
        }
    }
    false
}

impl Analysis<'_> {
    /// Returns whether each loop has kept its objects as it found them.
    fn walk(&mut self, flow: &Flow, loops: &[Loop]) -> bool {
        let mut at_end: FxHashMap<Block, Objects> = FxHashMap::default();
        let (mut headers, mut is_sound) = (FxHashMap::default(), true);
        for &block in &flow.order {
            let mut objects = match (loops.iter().find(|shape| shape.header == block), flow.predecessors(block)) {
                (Some(shape), _) => {
                    let header = self.enter_loop(shape, at_end[&shape.preheader].clone());
                    headers.entry(shape.latch).or_insert(header).objects.clone()
                }
                (None, []) => Objects::at_entry(&self.graph),
                (None, [only]) if self.graph[block].parameters.is_empty() => at_end[only].clone(),
                (None, sources) => self.merge(block, sources.iter().map(|&it| (it, at_end[&it].clone())).collect()),
            };
            if let Some(state) = self.graph[block].loop_state {
                self.graph[block].loop_state = Some(self.rewrite_state(&objects, state));
            }
            for value in std::mem::take(&mut self.graph[block].body) {
                self.instruction(&mut objects, block, value);
            }
            self.end(&mut objects, block);
            if let Some(header) = headers.get(&block) {
                is_sound &= self.close_loop(header, block, &mut objects);
            }
            at_end.insert(block, objects);
        }
        is_sound
    }

    fn instruction(&mut self, objects: &mut Objects, block: Block, value: Value) {
        let args: Vec<Value> = self.graph[value].args.iter().map(|&arg| self.current(objects, arg)).collect();
        if self.stand_in(objects, block, value, &args) {
            return;
        }
        self.graph[value].args = args.iter().map(|&arg| self.real(objects, block, arg)).collect();
        self.follow_monitors(objects, value);
        if let Some(state) = self.graph[value].state {
            self.graph[value].state = Some(self.rewrite_state(objects, state));
        }
        self.graph[block].body.push(value);
    }

    /// Does the instruction's work now, if it can.
    fn stand_in(&mut self, objects: &mut Objects, block: Block, value: Value, args: &[Value]) -> bool {
        let op = self.graph[value].op;
        let result = match (op, self.place(value, args)) {
            (Op::Allocate(form), _) if self.may_be_virtual(form) => {
                let object = self.add_virtual(form, value);
                let boxed = if let Form::Box(cache) = form { Some((Place::Field(cache.value), args[0])) } else { None };
                objects.all.insert(object, Object::Virtual(boxed.into_iter().collect()));
                object
            }
            (Op::LoadField(..) | Op::LoadElement { .. } | Op::LoadRaw { .. }, Some(place)) => {
                self.content(objects, args[0], place)
            }
            (Op::StoreField(..) | Op::StoreElement { .. } | Op::StoreRaw { .. }, Some(place)) => {
                self.store(objects, block, (args[0], place), args[args.len() - 1]);
                return true;
            }
            (_, Some(place)) if let Some(old) = self.update(objects, block, (op, place), args) => old,
            (Op::CopyElements(ty), _) => return self.copy(objects, block, ty, args).is_some(),
            (Op::Publish, _) => return args.first().is_some_and(|&object| self.form(object).is_some()),
            (Op::Lock | Op::Unlock(_) | Op::UnlockTop, _) => return self.elide(objects, block, value, args),
            (Op::Test(condition, _), _) if self.are_distinct(args) => {
                self.graph.int((condition == Condition::Ne).into())
            }
            _ if matches!(op.effects(), Effects::Pure | Effects::Checked) => {
                let kind = self.graph.kind(value);
                let folded = fold(&mut self.graph, op, args, kind).or_else(|| match op {
                    Op::Test(condition, _) => self.compare_box(objects, block, condition, args),
                    _ => None,
                });
                let Some(result) = folded else { return false };
                result
            }
            _ => return false,
        };
        self.replacements.insert(value, result);
        true
    }

    fn may_be_virtual(&self, form: Form) -> bool {
        let flags = &self.context.flags().optimizer;
        let is_long = matches!(form, Form::Array(_, length) if length > flags.eliminate_allocation_array_size_limit);
        flags.do_escape_analysis && flags.eliminate_allocations && !is_long && !form.class().is_reference()
    }

    /// A jump's arguments wait for its target.
    fn end(&mut self, objects: &mut Objects, block: Block) {
        let mut end = std::mem::take(&mut self.graph[block].end);
        match &mut end {
            End::Jump(..) => {}
            End::Deoptimize(_, state) => *state = self.rewrite_state(objects, *state),
            other => {
                for value in other.operands_mut() {
                    *value = self.real(objects, block, *value);
                }
            }
        }
        self.graph[block].end = end;
    }
}
