//! Runs a graph of integer arithmetic, int arrays, `Node`s and their monitors. It panics where compiled code would
//! misbehave: at an access to null or out of bounds, a division by zero, or an `Exact` that wraps.

use lanner_bytecode::{BinaryOp, Kind, Pc, Type, arithmetic};
use lanner_vm::compiler::{FieldRef, Trap};

use super::classes::NODE;
use super::{LOAD_INT, STORE_INT};
use crate::ssa::{End, Graph, Math, Op, Place, State, Value};

/// A run that enters more blocks is taken to be endless.
const MAX_BLOCKS: usize = 5000;
/// Any other reference is an index. The arrays come first, then the nodes.
const NULL: i64 = -1;
/// These exist before a run, and are blank.
pub const GIVEN_NODES: usize = 2;

#[derive(Clone, Debug)]
pub struct Input {
    pub arguments: Vec<i64>,
    pub arrays: Vec<Vec<i32>>,
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Return(i64),
    /// The interpreter would go on there, with these in its slots.
    Deoptimize(Pc, Vec<i64>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodeContents {
    value: i64,
    other: i64,
    next: i64,
    shared: i64,
}

const BLANK: NodeContents = NodeContents { value: 0, other: 0, next: NULL, shared: 0 };

/// All that can be seen of a run. Only the nodes that can be reached are here, numbered in the order in which they are.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub ending: Ending,
    arrays: Vec<Vec<i32>>,
    nodes: Vec<NodeContents>,
    kept: i64,
    monitors: Vec<i64>,
}

pub struct Run {
    pub outcome: Outcome,
    /// What has failed, if it has deoptimized.
    pub trap: Option<Trap>,
    /// The instructions, in the order in which they ran.
    pub trace: Vec<Op>,
}

/// `None` if it does not end.
pub fn run(graph: &Graph, input: &Input) -> Option<Run> {
    let mut machine = Machine {
        graph,
        values: vec![None; graph.value_count()],
        arrays: input.arrays.clone(),
        nodes: vec![BLANK; GIVEN_NODES],
        kept: NULL,
        monitors: Vec::new(),
        trace: Vec::new(),
    };
    let (mut block, mut passed) = (Graph::ENTRY, input.arguments.clone());
    for _ in 0..MAX_BLOCKS {
        for (parameter, number) in graph[block].parameters.iter().zip(passed) {
            machine.values[parameter.index()] = Some(number);
        }
        for &value in &graph[block].body {
            let node = &graph[value];
            machine.trace.push(node.op);
            if let (Op::Guard(trap, expected), Some(state)) = (node.op, node.state)
                && (machine.read(node.args[0]) != 0) != expected
            {
                return Some(machine.deoptimize(trap, state));
            }
            machine.execute(value);
        }
        passed = machine.read_all(graph[block].end.operands());
        block = match &graph[block].end {
            End::Jump(target, _) => *target,
            End::Branch(_, edges) => edges[usize::from(passed[0] == 0)].target,
            End::Switch(_, cases, default) => {
                cases.iter().find(|case| i64::from(case.0) == passed[0]).map_or(default, |case| &case.1).target
            }
            End::Return(_) => return Some(machine.finish(Ending::Return(passed[0]), None, Vec::new())),
            End::Deoptimize(trap, state) => return Some(machine.deoptimize(*trap, *state)),
            End::Unreachable => panic!("the run has reached the end of {block}"),
        };
    }
    None
}

struct Machine<'a> {
    graph: &'a Graph,
    /// An int is extended by its sign.
    values: Vec<Option<i64>>,
    arrays: Vec<Vec<i32>>,
    nodes: Vec<NodeContents>,
    kept: i64,
    /// The first entered first.
    monitors: Vec<i64>,
    trace: Vec<Op>,
}

impl Machine<'_> {
    fn read(&self, value: Value) -> i64 {
        if self.graph.is_null(value) {
            return NULL;
        }
        let number = self.graph.as_integer(value).or(self.values[value.index()]);
        number.unwrap_or_else(|| panic!("{value} has not been computed"))
    }

    fn read_all(&self, values: &[Value]) -> Vec<i64> {
        values.iter().map(|&value| self.read(value)).collect()
    }

    fn allocate(&mut self) -> i64 {
        self.nodes.push(BLANK);
        (self.arrays.len() + self.nodes.len() - 1) as i64
    }

    fn field(&mut self, field: FieldRef, object: i64) -> &mut i64 {
        let node = &mut self.nodes[usize::try_from(object).expect("it is not null") - self.arrays.len()];
        match field {
            _ if field == NODE.value => &mut node.value,
            _ if field == NODE.other => &mut node.other,
            _ if field == NODE.next => &mut node.next,
            _ if field == NODE.shared => &mut node.shared,
            _ => panic!("a node lacks {field}"),
        }
    }

    fn execute(&mut self, value: Value) {
        let node = &self.graph[value];
        let args = self.read_all(&node.args);
        match node.kind {
            Some(kind) => self.values[value.index()] = Some(self.compute(node.op, kind, &args)),
            None => self.perform(node.op, &args),
        }
    }

    fn compute(&mut self, op: Op, kind: Kind, args: &[i64]) -> i64 {
        match op {
            LOAD_INT => self.arrays[args[0] as usize][args[1] as usize].into(),
            Op::ArrayLength => self.arrays[args[0] as usize].len() as i64,
            Op::LoadField(field, _) => *self.field(field, args[0]),
            Op::RestOfLine(_) => args[1].wrapping_neg() & 3,
            Op::Allocate(_) => self.allocate(),
            Op::Unlock(_) => {
                self.perform(Op::UnlockTop, args);
                1
            }
            _ => calculate(op, kind, args),
        }
    }

    fn perform(&mut self, op: Op, args: &[i64]) {
        match op {
            Op::Poll | Op::CheckStack | Op::Publish | Op::Guard(..) => {}
            STORE_INT => self.arrays[args[0] as usize][args[1] as usize] = args[2] as i32,
            Op::StoreField(field, _) if field == NODE.kept => self.kept = args[0],
            Op::StoreField(field, _) => *self.field(field, args[0]) = args[1],
            Op::Lock => self.monitors.push(args[0]),
            Op::Relock(above) => self.monitors.insert(self.monitors.len() - usize::from(above), args[0]),
            Op::UnlockTop => {
                let exited = self.monitors.pop().expect("a monitor is held");
                assert!(args.iter().all(|&object| object == exited), "another monitor is on top");
            }
            other => panic!("the evaluator lacks {other:?}"),
        }
    }

    /// Puts back what escape analysis has removed, as the VM would.
    fn deoptimize(mut self, trap: Trap, state: State) -> Run {
        let frame = &self.graph[state];
        for (object, _) in &frame.removed.objects {
            self.values[object.index()] = Some(self.allocate());
        }
        for (object, contents) in &frame.removed.objects {
            for &(place, content) in contents {
                let Place::Field(field) = place else { panic!("only nodes are allocated") };
                *self.field(field, self.read(*object)) = self.read(content);
            }
        }
        for &(position, object) in &frame.removed.locks {
            self.monitors.insert(position.into(), self.read(object));
        }
        let slots = frame.values.iter().map(|&(_, value)| self.read(value)).collect();
        let is_reference = |&index: &usize| self.graph.kind(frame.values[index].1) == Kind::Ref;
        let references = (0..frame.values.len()).filter(is_reference).collect();
        self.finish(Ending::Deoptimize(frame.pc, slots), Some(trap), references)
    }

    /// `references` are the indices of the ending's slots that hold one.
    fn finish(self, mut ending: Ending, trap: Option<Trap>, references: Vec<usize>) -> Run {
        let first_node = self.arrays.len() as i64;
        let mut reached = Reached { first_node, nodes: (first_node..).take(GIVEN_NODES).collect() };
        if let Ending::Deoptimize(_, slots) = &mut ending {
            for index in references {
                slots[index] = reached.renumber(slots[index]);
            }
        }
        let kept = reached.renumber(self.kept);
        let monitors = self.monitors.iter().map(|&object| reached.renumber(object)).collect();
        let mut nodes = Vec::new();
        while let Some(&reference) = reached.nodes.get(nodes.len()) {
            let contents = self.nodes[(reference - first_node) as usize];
            nodes.push(NodeContents { next: reached.renumber(contents.next), ..contents });
        }
        Run { outcome: Outcome { ending, arrays: self.arrays, nodes, kept, monitors }, trap, trace: self.trace }
    }
}

/// Gives nodes numbers that do not depend on when they were allocated.
struct Reached {
    first_node: i64,
    nodes: Vec<i64>,
}

impl Reached {
    fn renumber(&mut self, reference: i64) -> i64 {
        if reference < self.first_node {
            return reference;
        }
        let position = self.nodes.iter().position(|&node| node == reference).unwrap_or(self.nodes.len());
        if position == self.nodes.len() {
            self.nodes.push(reference);
        }
        self.first_node + position as i64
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
