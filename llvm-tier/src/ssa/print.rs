//! Prints a graph with its blocks, values and states numbered in order of appearance, and with no addresses.

use std::fmt;
use std::hash::Hash;

use lanner_bytecode::{Kind, Pc, Type};
use lanner_vm::compiler::{Constant, MethodRef, Trap};
use rustc_hash::FxHashMap;

use super::{Block, Edge, End, Flow, Graph, Op, Order, Place, Removed, State, Value, VectorOp};

struct Printer<'a> {
    graph: &'a Graph,
    blocks: FxHashMap<Block, usize>,
    values: FxHashMap<Value, usize>,
    states: FxHashMap<State, usize>,
    lines: Vec<String>,
}

impl Graph {
    /// In reverse post-order.
    pub fn lines_by_block(&self) -> Vec<Vec<String>> {
        let order = Flow::new(self).order;
        let blocks = order.iter().copied().zip(0..).collect();
        let (values, states) = Default::default();
        let mut printer = Printer { graph: self, blocks, values, states, lines: Vec::new() };
        order.into_iter().map(|block| printer.block(block)).collect()
    }
}

fn number<T: Eq + Hash>(numbers: &mut FxHashMap<T, usize>, key: T) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

fn place(method: MethodRef, pc: Pc) -> String {
    format!("{method}@{}", method.bci(pc))
}

fn trap(trap: Trap) -> String {
    format!("{} at {}", trap.reason.name(), place(trap.method, trap.pc))
}

/// `LoadField` as `load_field`.
fn snake_case(debug: &impl fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{debug:?}").chars().take_while(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

fn vector_mnemonic(op: VectorOp) -> String {
    match op {
        VectorOp::Lanewise(function) => snake_case(&function),
        VectorOp::Compare { condition, is_unsigned: false } => snake_case(&condition),
        VectorOp::Compare { condition, is_unsigned: true } => format!("unsigned_{}", snake_case(&condition)),
        VectorOp::Convert(true) => "unsigned_convert".into(),
        VectorOp::Reduce(function) => format!("reduce_{}", snake_case(&function)),
        VectorOp::Extract(lane) | VectorOp::Insert(lane) => format!("{}_{lane}", snake_case(&op)),
        _ => snake_case(&op),
    }
}

fn mnemonic(op: Op) -> String {
    let flag = |is_set: bool, name: &'static str| if is_set { name } else { "" };
    let ordered = |order: Order| if order == Order::Plain { String::new() } else { snake_case(&order) + " " };
    let detail = match op {
        Op::Exact(op) => return format!("exact_{}", snake_case(&op)),
        Op::Overflows(op) => snake_case(&op),
        Op::Allocate(form) => form.to_string(),
        Op::Kernel(kernel) => kernel.name(),
        Op::Vector(op, shape) => return format!("vector_{}<{shape}>", vector_mnemonic(op)),
        Op::BoxVector(boxing) | Op::UnboxVector(boxing) => boxing.class.to_string(),
        Op::Relock(above) => format!("below {above}"),
        Op::Binary(op) => return snake_case(&op),
        Op::Math(function) => return snake_case(&function),
        Op::Test(condition, if_nan) => return snake_case(&condition) + flag(if_nan, "_or_nan"),
        Op::Guard(_, expected) => return format!("guard{}", flag(!expected, "_not")),
        Op::OsrLocal(slot) => slot.to_string(),
        Op::Compare(if_nan) => format!("nan={if_nan}"),
        Op::IsInstance(accepts_null) => flag(accepts_null, "or_null").into(),
        Op::Call { resumes } => flag(resumes, "resumes").into(),
        Op::SelectMethod(method) => method.to_string(),
        Op::LoadField(field, volatile) => format!("{}{field}", flag(volatile, "volatile ")),
        Op::StoreField(field, order) => format!("{}{field}", ordered(order)),
        Op::Convert(ty) | Op::RestOfLine(ty) | Op::CopyElements(ty) | Op::NewArray(ty) => ty.name().into(),
        Op::LoadElement { ty, .. } | Op::StoreElement { ty, .. } => ty.name().into(),
        Op::LoadRaw { ty, volatile, .. } => flag(volatile, "volatile ").to_owned() + ty.name(),
        Op::StoreRaw { ty, order, .. } => ordered(order) + ty.name(),
        Op::New(class) | Op::NewMultiArray(class) => class.to_string(),
        Op::Fence(fence) => snake_case(&fence),
        Op::MakeFault(fault) => snake_case(&fault),
        _ => String::new(),
    };
    if detail.is_empty() { snake_case(&op) } else { format!("{}<{detail}>", snake_case(&op)) }
}

impl Printer<'_> {
    fn value(&mut self, value: Value) -> String {
        match (self.graph[value].op, self.graph[value].kind) {
            (Op::Constant(Constant::Null), _) => "null".into(),
            (Op::Constant(Constant::Object(object)), _) => format!("object{}<{}>", object.index, object.class),
            (Op::Constant(Constant::Bits(bits)), Some(Kind::Long)) => format!("{}L", bits as i64),
            (Op::Constant(Constant::Bits(bits)), Some(Kind::Float)) => format!("{:?}f", f32::from_bits(bits as u32)),
            (Op::Constant(Constant::Bits(bits)), Some(Kind::Double)) => format!("{:?}", f64::from_bits(bits)),
            (Op::Constant(Constant::Bits(bits)), _) => (bits as i32).to_string(),
            (Op::Class(class), _) => class.to_string(),
            (Op::Method(method), _) => method.to_string(),
            _ => format!("v{}", number(&mut self.values, value)),
        }
    }

    fn definition(&mut self, value: Value) -> String {
        match self.graph[value].shape {
            Some(shape) => format!("{}: {shape}", self.value(value)),
            None => format!("{}: {}", self.value(value), Type::from(self.graph.kind(value)).name()),
        }
    }

    fn list(&mut self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn edge(&self, edge: Edge) -> String {
        format!("b{}", self.blocks[&edge.target])
    }

    fn removed(&mut self, removed: &Removed) -> String {
        let mut text = String::new();
        for (object, contents) in &removed.objects {
            let Op::Virtual(form) = self.graph[*object].op else { continue };
            let name = self.value(*object);
            let entry = |&(place, value): &(Place, Value)| match place {
                Place::Field(field) => format!("{}: {}", field.name(), self.value(value)),
                Place::Lanes(_) => format!("lanes: {}", self.value(value)),
                Place::Element(_, index) => format!("{index}: {}", self.value(value)),
            };
            text +=
                &format!(", {name} = virtual {form} {{{}}}", contents.iter().map(entry).collect::<Vec<_>>().join(", "));
        }
        for &(position, object) in &removed.locks {
            text += &format!(", elided lock {position} on {}", self.value(object));
        }
        text
    }

    /// Prints the state on a line of its own before its first use.
    fn state(&mut self, state: State) -> String {
        if !self.states.contains_key(&state) {
            let frame = &self.graph[state];
            let caller = frame.caller.map(|caller| format!(" in {}", self.state(caller))).unwrap_or_default();
            let values: Vec<_> = frame.values.iter().map(|&(slot, it)| format!("{slot}: {}", self.value(it))).collect();
            let locks = if frame.locks > 0 { format!(" locks={}", frame.locks) } else { String::new() };
            let (how, place) = (snake_case(&frame.continuation), place(frame.method, frame.pc));
            let (removed, name) = (self.removed(&frame.removed), number(&mut self.states, state));
            self.lines.push(format!("    s{name} = {how} {place} {{{}}}{locks}{caller}{removed}", values.join(", ")));
        }
        format!("s{}", self.states[&state])
    }

    fn block(&mut self, block: Block) -> Vec<String> {
        let data = &self.graph[block];
        let parameters: Vec<_> = data.parameters.iter().map(|&parameter| self.definition(parameter)).collect();
        self.lines.push(format!("b{}({}):", self.blocks[&block], parameters.join(", ")));
        for &value in &data.body {
            let node = &self.graph[value];
            let result = node.kind.map(|_| self.definition(value) + " = ").unwrap_or_default();
            let mut line = format!("  {result}{} {}", mnemonic(node.op), self.list(&node.args)).trim_end().to_owned();
            if let Op::Guard(failure, _) = node.op {
                line += &format!(" else {}", trap(failure));
            }
            if let Some(state) = node.state {
                line += &format!(" [{}]", self.state(state));
            }
            self.lines.push(line);
        }
        let operands = self.list(data.end.operands());
        let end = match &data.end {
            End::Unreachable => "unreachable".into(),
            End::Jump(target, _) => format!("jump b{}({operands})", self.blocks[target]),
            End::Branch(_, [yes, no]) => format!("branch {operands} ? {} : {}", self.edge(*yes), self.edge(*no)),
            End::Switch(_, cases, default) => {
                let cases: String = cases.iter().map(|&(key, edge)| format!("{key}: {}, ", self.edge(edge))).collect();
                format!("switch {operands} {{{cases}default: {}}}", self.edge(*default))
            }
            End::Return(_) => format!("return {operands}"),
            End::Deoptimize(failure, state) => format!("deoptimize {} [{}]", trap(*failure), self.state(*state)),
        };
        self.lines.push(format!("  {}", end.trim_end()));
        std::mem::take(&mut self.lines)
    }
}
