//! What tests need to make graphs and to run them, with no VM.

pub mod evaluator;
pub mod programs;

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use proptest::test_runner::{Config, RngSeed};

use super::{Block, Edge, End, Flow, Graph, Op, Value};

pub const LOAD_INT: Op = Op::LoadElement { array: Type::Int, ty: Type::Int };
pub const STORE_INT: Op = Op::StoreElement { array: Type::Int, ty: Type::Int };

/// The same cases in every run.
pub fn seeded() -> Config {
    Config { cases: 100, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Config::default() }
}

/// The instructions that the entry reaches, in reverse post-order.
pub fn ops_of(graph: &Graph) -> Vec<Op> {
    Flow::new(graph).order.iter().flat_map(|&block| &graph[block].body).map(|&value| graph[value].op).collect()
}

/// Writes a graph that returns an int. It neither folds nor checks what it is given.
pub struct Sketch {
    pub graph: Graph,
    /// Where the next instruction goes.
    pub block: Block,
}

impl Sketch {
    /// With the method's arguments.
    pub fn new<const N: usize>(kinds: [Kind; N]) -> (Sketch, [Value; N]) {
        let mut graph = Graph::new(Some(Kind::Int));
        let arguments = kinds.map(|kind| graph.add_parameter(Graph::ENTRY, kind));
        (Sketch { graph, block: Graph::ENTRY }, arguments)
    }

    pub fn int(&mut self, number: i32) -> Value {
        self.graph.int(number)
    }

    pub fn compute(&mut self, op: Op, args: &[Value], kind: Kind) -> Value {
        self.graph.append(self.block, op, args, Some(kind), None)
    }

    pub fn perform(&mut self, op: Op, args: &[Value]) -> Value {
        self.graph.append(self.block, op, args, None, None)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.compute(Op::Binary(op), &[left, right], self.graph.kind(left))
    }

    pub fn test(&mut self, condition: Condition, left: Value, right: Value) -> Value {
        self.compute(Op::Test(condition, false), &[left, right], Kind::Int)
    }

    /// A block that nothing leads to yet, and its int parameters.
    pub fn add_block<const N: usize>(&mut self) -> (Block, [Value; N]) {
        let block = self.graph.add_block(1.0);
        (block, [Kind::Int; N].map(|kind| self.graph.add_parameter(block, kind)))
    }

    /// Goes on in the block for true, and gives that for false.
    pub fn branch(&mut self, condition: Value) -> Block {
        let edges = [(); 2].map(|()| Edge { target: self.graph.add_block(1.0), weight: 1 });
        self.graph[self.block].end = End::Branch(condition, edges);
        self.block = edges[0].target;
        edges[1].target
    }

    /// Goes on in the target.
    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.graph[self.block].end = End::Jump(target, args.to_vec());
        self.block = target;
    }

    pub fn leave(&mut self, result: Value) {
        self.graph[self.block].end = End::Return(Some(result));
    }

    pub fn finish(mut self, result: Value) -> Graph {
        self.leave(result);
        self.graph
    }
}
