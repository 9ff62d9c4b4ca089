//! One way through the method so far, and how such ways part and meet.

use lanner_bytecode::Kind;
use lanner_vm::compiler::Body;
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::{Builder, Ended, Step};
use crate::ssa::{Block, Edge, Effects, End, Graph, Known, Op, State, Value, VectorOp};

/// The weights of a branch whose false side is all but never taken.
pub const LIKELY: [u32; 2] = [2000, 1];
pub const UNLIKELY: [u32; 2] = [1, 2000];

/// The slots of the innermost scope. `None` is an unusable slot, or the second of a two-slot value.
#[derive(Clone, Default)]
pub struct Frame {
    pub locals: Vec<Option<Value>>,
    pub stack: Vec<Option<Value>>,
}

impl Frame {
    pub fn for_call(graph: &Graph, callee: &Body, arguments: &[Value]) -> Frame {
        let mut locals: Vec<_> = arguments.iter().flat_map(|&argument| slots(graph, argument)).collect();
        locals.resize(callee.code.max_locals, None);
        Frame { locals, stack: Vec::new() }
    }

    pub fn slots(&self) -> impl Iterator<Item = Option<Value>> {
        self.locals.iter().chain(&self.stack).copied()
    }

    pub fn slots_mut(&mut self) -> impl Iterator<Item = &mut Option<Value>> {
        self.locals.iter_mut().chain(&mut self.stack)
    }
}

fn slots(graph: &Graph, value: Value) -> impl Iterator<Item = Option<Value>> + use<> {
    [Some(value), None].into_iter().take(graph.kind(value).slots())
}

#[derive(Clone)]
pub struct Path {
    /// It has no end yet.
    pub block: Block,
    pub frame: Frame,
    /// What the tests on this path have shown.
    pub facts: FxHashMap<Value, Facts>,
    pub known: Known,
    pub checkpoint: Option<Checkpoint>,
    /// Its expected runs for each run of the compiled method.
    pub frequency: f64,
}

/// A state since which nothing has happened that the interpreter could not do again. Guards that share it share their
/// exit.
#[derive(Clone, Copy, PartialEq)]
pub struct Checkpoint {
    pub state: State,
    /// The objects from this value on were allocated after it.
    pub first_new: usize,
}

impl Path {
    pub fn new(block: Block) -> Path {
        let (frame, facts, known) = Default::default();
        Path { block, frame, facts, known, checkpoint: None, frequency: 1.0 }
    }

    /// Follows an instruction.
    pub fn note(&mut self, graph: &mut Graph, value: Value) {
        self.known.note(graph, value);
        let node = &graph[value];
        let is_new =
            |object: Value, since: &Checkpoint| graph[object].op.is_fresh() && object.index() >= since.first_new;
        self.checkpoint = self.checkpoint.filter(|since| match (node.op, node.op.effects()) {
            (Op::StoreField(field, _), Effects::Writes(_)) => !field.access.is_static() && is_new(node.args[0], since),
            (Op::StoreElement { .. }, _) => is_new(node.args[0], since),
            (Op::MakeFault(_) | Op::Consume, _) => true,
            (Op::Publish | Op::LoadRaw { volatile: false, .. } | Op::IdentityHash | Op::ArrayClass, _) => true,
            (Op::Vector(VectorOp::Load(_), _), _) => true,
            (_, effects) => effects.is_removable() || effects == Effects::Guard,
        });
    }
}

impl Builder<'_> {
    pub(super) fn push(&mut self, value: Value) {
        self.path.frame.stack.extend(slots(&self.graph, value));
    }

    /// The current instruction's operands. They stay on the stack, for its guards, until it completes.
    pub(super) fn operands(&self) -> Vec<Value> {
        let stack = &self.path.frame.stack;
        stack[stack.len() - self.instruction().stack_effect().0..].iter().flatten().copied().collect()
    }

    /// Replaces the current instruction's operands by its result.
    pub(super) fn complete(&mut self, result: Option<Value>) {
        let depth = self.path.frame.stack.len() - self.instruction().stack_effect().0;
        self.path.frame.stack.truncate(depth);
        if let Some(result) = result {
            self.push(result);
        }
    }

    pub(super) fn take_path(&mut self) -> Path {
        std::mem::replace(&mut self.path, Path::new(Graph::ENTRY))
    }

    /// A copy of the current path, in a new block that nothing leads to yet.
    pub(super) fn side_path(&mut self, share: f64) -> Path {
        let frequency = self.path.frequency * share;
        Path { block: self.graph.add_block(frequency), frequency, ..self.path.clone() }
    }

    /// Ends the current path. Gives the path on which `condition` is true and that on which it is false, if they exist.
    pub(super) fn fork(&mut self, condition: Value, weights: [u32; 2]) -> [Option<Path>; 2] {
        if let Some(truth) = self.graph.as_bits(condition) {
            let path = Some(self.take_path());
            return if truth != 0 { [path, None] } else { [None, path] };
        }
        let sides = [(true, weights[0]), (false, weights[1])].map(|(truth, weight)| {
            let mut side = self.side_path(f64::from(weight) / (f64::from(weights[0]) + f64::from(weights[1])));
            side.facts.extend(self.lesson(condition, truth));
            side
        });
        let edges = [0, 1].map(|side| Edge { target: sides[side].block, weight: weights[side] });
        self.end(End::Branch(condition, edges));
        sides.map(Some)
    }

    /// Builds `side` on the paths where `condition` has this truth, and goes on with the others.
    pub(super) fn branch_off(
        &mut self,
        (condition, truth): (Value, bool),
        weights: [u32; 2],
        side: impl FnOnce(&mut Self) -> Ended,
    ) -> Step {
        let [yes, no] = self.fork(condition, weights);
        let (leaving, staying) = if truth { (yes, no) } else { (no, yes) };
        if let Some(path) = leaving {
            self.path = path;
            side(self);
        }
        self.path = staying.ok_or(Ended)?;
        Ok(())
    }

    /// Ends the current path, and keeps it in `paths` unless `step` has already ended it.
    pub(super) fn collect(&mut self, step: Step, paths: &mut Vec<Path>) -> Ended {
        if step.is_ok() {
            paths.push(self.take_path());
        }
        Ended
    }

    /// Goes on where all of `paths` meet. Their frames have one size.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>) -> Step {
        if paths.len() <= 1 {
            self.path = paths.pop().ok_or(Ended)?;
            return Ok(());
        }
        let frequency = paths.iter().map(|path| path.frequency).sum();
        let mut merged = Path { block: self.graph.add_block(frequency), frequency, ..paths[0].clone() };
        for other in &paths[1..] {
            merged.known.meet(&other.known);
            if merged.checkpoint != other.checkpoint {
                merged.checkpoint = None;
            }
            merged.facts.retain(|value, _| other.facts.contains_key(value));
            for (value, facts) in &mut merged.facts {
                *facts = facts.either(other.facts[value]);
            }
        }
        let frames: Vec<Vec<_>> = paths.iter().map(|path| path.frame.slots().collect()).collect();
        let mut passed: Vec<(Vec<Value>, Value)> = Vec::new();
        for (index, slot) in merged.frame.slots_mut().enumerate() {
            let values: Option<Vec<Value>> = frames.iter().map(|frame| frame[index]).collect();
            let is_one_kind =
                |values: &Vec<Value>| values.iter().all(|&it| self.graph[it].kind == self.graph[values[0]].kind);
            let Some(values) = values.filter(is_one_kind) else {
                *slot = None;
                continue;
            };
            if values.iter().all(|&value| value == values[0]) {
                *slot = Some(values[0]);
            } else if let Some(&(_, parameter)) = passed.iter().find(|known| known.0 == values) {
                *slot = Some(parameter);
            } else {
                let parameter = self.add_merged_parameter(merged.block, &paths, &values);
                passed.push((values, parameter));
                *slot = Some(parameter);
            }
        }
        for (index, path) in paths.iter().enumerate() {
            self.graph[path.block].end = End::Jump(merged.block, passed.iter().map(|it| it.0[index]).collect());
        }
        self.path = merged;
        Ok(())
    }

    fn add_merged_parameter(&mut self, block: Block, paths: &[Path], values: &[Value]) -> Value {
        let kind = self.graph.kind(values[0]);
        let parameter = self.graph.add_parameter(block, kind);
        if kind == Kind::Ref {
            let objects = paths.iter().zip(values).filter(|(_, value)| !self.graph.is_null(**value));
            let mut facts =
                objects.map(|(path, &value)| self.facts_on(path, value)).reduce(Facts::either).unwrap_or_default();
            facts.non_null &= !values.iter().any(|&value| self.graph.is_null(value));
            self.facts.insert(parameter, facts);
            self.note_merged(
                parameter,
                block,
                paths.iter().map(|path| path.block).zip(values.iter().copied()).collect(),
            );
        }
        parameter
    }
}
