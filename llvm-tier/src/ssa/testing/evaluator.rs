//! Runs a graph of integer arithmetic and int arrays. It panics where compiled code would misbehave: at an access out of
//! bounds, a division by zero, or an `Exact` that wraps.

use lanner_bytecode::{BinaryOp, Kind, Type, arithmetic};

use super::{LOAD_INT, STORE_INT};
use crate::ssa::{End, Graph, Math, Op, Value};

/// A run that enters more blocks is taken to be endless.
const MAX_BLOCKS: usize = 20_000;

#[derive(Clone, Debug)]
pub struct Input {
    /// A reference is an index into `arrays`.
    pub arguments: Vec<i64>,
    pub arrays: Vec<Vec<i32>>,
}

/// All that a caller can see of a run.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub result: i64,
    pub arrays: Vec<Vec<i32>>,
}

pub struct Run {
    pub outcome: Outcome,
    /// The instructions, in the order in which they ran.
    pub trace: Vec<Op>,
}

/// `None` if it does not end.
pub fn run(graph: &Graph, input: &Input) -> Option<Run> {
    let mut machine = Machine { graph, values: vec![None; graph.value_count()], arrays: input.arrays.clone() };
    let (mut block, mut passed, mut trace) = (Graph::ENTRY, input.arguments.clone(), Vec::new());
    for _ in 0..MAX_BLOCKS {
        for (parameter, number) in graph[block].parameters.iter().zip(passed) {
            machine.values[parameter.index()] = Some(number);
        }
        for &value in &graph[block].body {
            trace.push(graph[value].op);
            machine.values[value.index()] = machine.execute(value);
        }
        passed = machine.read_all(graph[block].end.operands());
        block = match &graph[block].end {
            End::Jump(target, _) => *target,
            End::Branch(_, [yes, no]) => if passed[0] != 0 { yes } else { no }.target,
            End::Switch(_, cases, default) => {
                cases.iter().find(|case| i64::from(case.0) == passed[0]).map_or(default, |case| &case.1).target
            }
            End::Return(_) => {
                return Some(Run { outcome: Outcome { result: passed[0], arrays: machine.arrays }, trace });
            }
            End::Unreachable | End::Deoptimize(..) => panic!("the run has reached the end of {block}"),
        };
    }
    None
}

struct Machine<'a> {
    graph: &'a Graph,
    /// An int is extended by its sign.
    values: Vec<Option<i64>>,
    arrays: Vec<Vec<i32>>,
}

impl Machine<'_> {
    fn read_all(&self, values: &[Value]) -> Vec<i64> {
        let read = |&value: &Value| self.graph.as_integer(value).or(self.values[value.index()]);
        values.iter().map(|value| read(value).unwrap_or_else(|| panic!("{value} has not been computed"))).collect()
    }

    fn execute(&mut self, value: Value) -> Option<i64> {
        let node = &self.graph[value];
        let args = self.read_all(&node.args);
        let result = match node.op {
            Op::Poll => return None,
            STORE_INT => {
                self.arrays[args[0] as usize][args[1] as usize] = args[2] as i32;
                return None;
            }
            LOAD_INT => self.arrays[args[0] as usize][args[1] as usize].into(),
            Op::ArrayLength => self.arrays[args[0] as usize].len() as i64,
            op => calculate(op, self.graph.kind(value), &args),
        };
        Some(result)
    }
}

/// What an instruction without effects gives.
pub fn calculate(op: Op, kind: Kind, args: &[i64]) -> i64 {
    let wrap = |number: i64| if kind == Kind::Int { (number as i32).into() } else { number };
    match op {
        Op::Binary(op) => {
            wrap(arithmetic::binary(kind, op, args[0] as u64, args[1] as u64).expect("it divides by 0") as i64)
        }
        Op::Exact(op) => {
            let exact = match op {
                BinaryOp::Add => args[0].checked_add(args[1]),
                BinaryOp::Sub => args[0].checked_sub(args[1]),
                BinaryOp::Div => args[0].checked_div(args[1]),
                _ => args[0].checked_rem(args[1]),
            };
            exact.filter(|&exact| wrap(exact) == exact).unwrap_or_else(|| panic!("{op:?} wraps for {args:?}"))
        }
        Op::Negate => wrap(args[0].wrapping_neg()),
        Op::Convert(Type::Boolean) => args[0] & 1,
        Op::Convert(Type::Byte) => (args[0] as i8).into(),
        Op::Convert(Type::Char) => (args[0] as u16).into(),
        Op::Convert(Type::Short) => (args[0] as i16).into(),
        Op::Convert(Type::Int | Type::Long) => wrap(args[0]),
        Op::Compare(_) => args[0].cmp(&args[1]) as i64,
        Op::Test(condition, _) => condition.holds(args[0].cmp(&args[1])).into(),
        Op::InBounds => (0..args[1]).contains(&args[0]).into(),
        Op::Select => args[if args[0] != 0 { 1 } else { 2 }],
        Op::Math(Math::Min) => args[0].min(args[1]),
        Op::Math(Math::Max) => args[0].max(args[1]),
        other => panic!("the evaluator lacks {other:?}"),
    }
}
