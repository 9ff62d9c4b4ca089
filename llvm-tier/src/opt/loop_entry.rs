//! The place just before a loop, where the loop passes put what they take out of it.

use lanner_bytecode::{BinaryOp, BitSet, Condition, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::Trap;
use lanner_vm::compiler::notes::expectation;
use rustc_hash::FxHashMap;

use crate::ssa::{Block, Flow, Graph, Loop, Op, State, Value};
use crate::stages::PassContext;

/// A loop that averages fewer iterations would spend more on tests before it than they save.
const MIN_TRIPS: f64 = 3.0;
/// The checks on one side of a branch leave a loop only if it is this long, and that side has this share of it.
const MIN_TRIPS_FOR_SIDES: f64 = 10.0;
const MIN_SHARE_OF_SIDE: f64 = 0.1;

pub struct LoopEntry<'a> {
    pub graph: &'a mut Graph,
    pub flow: &'a Flow,
    pub shape: &'a Loop,
    pub context: &'a dyn PassContext,
    /// The frame before the first iteration.
    pub state: State,
    /// The values that the loop defines.
    variant: BitSet,
}

impl<'a> LoopEntry<'a> {
    pub fn new(graph: &'a mut Graph, context: &'a dyn PassContext, flow: &'a Flow, shape: &'a Loop) -> Option<Self> {
        let header = &graph[shape.header];
        let (state, passed) = (header.loop_state?, graph[shape.preheader].end.operands());
        let initial: FxHashMap<Value, Value> = header.parameters.iter().copied().zip(passed.iter().copied()).collect();
        let mut variant = BitSet::default();
        for &block in &shape.blocks {
            for value in graph[block].parameters.iter().chain(&graph[block].body) {
                variant.insert(value.index());
            }
        }
        let state = graph.map_state(state, &|value| initial.get(&value).copied().unwrap_or(value));
        Some(LoopEntry { graph, flow, shape, context, state, variant })
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.variant.contains(value.index())
    }

    pub fn note_variant(&mut self, value: Value) {
        self.variant.insert(value.index());
    }

    /// The caller takes the instruction out of its block.
    pub fn adopt(&mut self, value: Value) {
        self.variant.remove(value.index());
        self.graph[self.shape.preheader].body.push(value);
    }

    /// `None` if this loop has failed such a speculation before.
    pub fn speculation(&self, reason: Reason) -> Option<Trap> {
        let frame = &self.graph[self.state];
        let trap = Trap { reason, method: frame.method, pc: frame.pc };
        let is_allowed = reason != Reason::Predicate || self.context.flags().optimizer.use_loop_predicate;
        (is_allowed && self.context.may_speculate(trap)).then_some(trap)
    }

    /// For the checks that only some iterations make. If one fails before the loop, the others still leave it.
    pub fn speculation_on_sides(&self) -> Option<Trap> {
        let is_tight = self.trips()? >= MIN_TRIPS_FOR_SIDES && self.is_innermost() && !self.has_calls();
        self.speculation(Reason::Predicate).and(self.speculation(Reason::ProfilePredicate)).filter(|_| is_tight)
    }

    pub fn runs_often(&self, block: Block) -> bool {
        self.graph[block].frequency >= MIN_SHARE_OF_SIDE * self.graph[self.shape.header].frequency
    }

    /// The blocks in order, in runs that each start with one that every iteration runs.
    pub fn stretches(&self) -> Vec<&'a [Block]> {
        self.shape.blocks.chunk_by(|_, &next| !self.flow.dominates(next, self.shape.latch)).collect()
    }

    pub fn is_innermost(&self) -> bool {
        !self.shape.blocks[1..].iter().any(|&block| self.flow.is_header(block))
    }

    pub fn has_calls(&self) -> bool {
        self.shape.instructions(self.graph).any(|value| matches!(self.graph[value].op, Op::Call { .. }))
    }

    pub fn has_vectors(&self) -> bool {
        self.shape.instructions(self.graph).any(|value| matches!(self.graph[value].op, Op::Vector(..)))
    }

    pub fn repays_tests(&self) -> bool {
        self.trips().is_none_or(|trips| trips >= MIN_TRIPS)
    }

    /// Makes sure that all the conditions hold, by guards if need be. `None` if it cannot.
    pub fn require(&mut self, conditions: &[Value], reason: Reason) -> Option<()> {
        let open: Vec<Value> = conditions.iter().copied().filter(|&it| self.graph.as_bits(it) != Some(1)).collect();
        if open.iter().any(|&condition| self.graph.is_zero(condition)) {
            return None;
        }
        for condition in open {
            let trap = self.speculation(reason)?;
            self.guard(condition, true, trap);
        }
        Some(())
    }

    /// How many iterations the profile expects, if there is one.
    pub fn trips(&self) -> Option<f64> {
        self.graph[self.shape.header].trips
    }

    pub fn long(&mut self, number: i64) -> Value {
        self.graph.integer(Kind::Long, number)
    }

    /// Whether the long is in `low..=high`.
    pub fn is_within(&mut self, value: Value, low: i64, high: i64) -> Value {
        let (low, count) = (self.long(low), self.long(high - low + 1));
        let offset = self.binary(BinaryOp::Sub, value, low);
        self.compute(Op::InBounds, &[offset, count], Kind::Int)
    }

    pub fn fits_int(&mut self, long: Value) -> Value {
        let node = &self.graph[long];
        if node.op == Op::Convert(Type::Long) && self.graph.kind(node.args[0]) == Kind::Int {
            return self.graph.int(1);
        }
        self.is_within(long, i32::MIN.into(), i32::MAX.into())
    }

    /// Tells the logs about the loop.
    pub fn remark(&self, text: impl Fn() -> String) {
        let frame = &self.graph[self.state];
        self.context.remark("loops", frame.method, frame.pc, &text);
    }

    /// Tells the logs that a guard has left the loop.
    pub fn remark_on_hoisted(&self, trap: Trap) {
        let text = || format!("the check that {} is made once, before the loop", expectation(trap.reason));
        self.context.remark("loops", trap.method, trap.pc, &text);
    }

    pub fn guard(&mut self, condition: Value, expected: bool, trap: Trap) {
        self.graph.append(self.shape.preheader, Op::Guard(trap, expected), &[condition], None, Some(self.state));
    }

    pub fn compute(&mut self, op: Op, args: &[Value], kind: Kind) -> Value {
        self.graph.compute(self.shape.preheader, op, args, kind)
    }

    pub fn widen(&mut self, int: Value) -> Value {
        self.compute(Op::Convert(Type::Long), &[int], Kind::Long)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.compute(Op::Binary(op), &[left, right], self.graph.kind(left))
    }

    pub fn test(&mut self, condition: Condition, left: Value, right: Value) -> Value {
        self.compute(Op::Test(condition, false), &[left, right], Kind::Int)
    }
}
