//! The place just before a loop, where the loop passes put what they take out of it.

use lanner_bytecode::{BinaryOp, BitSet, Condition, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::jit::notes::expectation;
use lanner_vm::jit::{Query, Trap};

use crate::ssa::{Graph, Loop, Op, State, Value};

pub struct LoopEntry<'a> {
    pub graph: &'a mut Graph,
    pub shape: &'a Loop,
    query: &'a Query,
    /// The frame before the first iteration.
    state: State,
    /// The values that the loop defines.
    variant: BitSet,
}

impl<'a> LoopEntry<'a> {
    pub fn new(graph: &'a mut Graph, query: &'a Query, shape: &'a Loop) -> Option<Self> {
        let header = &graph[shape.header];
        let mut frame = graph[header.loop_state?].clone();
        for (_, value) in &mut frame.values {
            if let Some(index) = header.parameters.iter().position(|parameter| parameter == value) {
                *value = graph[shape.preheader].end.operands()[index];
            }
        }
        let mut variant = BitSet::default();
        for &block in &shape.blocks {
            for value in graph[block].parameters.iter().chain(&graph[block].body) {
                variant.insert(value.index());
            }
        }
        let state = graph.add_state(frame);
        Some(LoopEntry { graph, shape, query, state, variant })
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
        self.query.may_speculate(frame.method.body()?, frame.pc, reason).then_some(trap)
    }

    /// Tells the logs about the loop.
    pub fn remark(&self, text: impl FnOnce() -> String) {
        let frame = &self.graph[self.state];
        self.query.remark("loops", frame.method, frame.pc, text);
    }

    /// Tells the logs that a guard has left the loop.
    pub fn remark_on_hoisted(&self, trap: Trap) {
        let text = || format!("the check that {} is made once, before the loop", expectation(trap.reason));
        self.query.remark("loops", trap.method, trap.pc, text);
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
