//! The intermediate form: blocks with parameters, instructions that know Java, and frame states.
//!
//! Only a `Jump` passes arguments, and each target of a branch or switch has no other predecessor.
//!
//! This layer holds the graph and what can be read off it: dominators, loops, liveness, folded values and the known
//! contents of memory. It must not run a pass, ask the VM's `Query` or touch LLVM.

mod flow;
mod fold;
mod known;
mod liveness;
mod op;
mod print;
mod state;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod vector;
mod verify;

use std::fmt;
use std::ops::{Index, IndexMut};

pub use flow::{Flow, Loop};
pub use fold::fold;
pub use known::Known;
use lanner_bytecode::{Condition, Kind};
use lanner_vm::compiler::{ClassRef, Constant, MethodRef, Position, PositionRecorder, Trap};
pub use liveness::Liveness;
pub use op::{Effects, Fence, Heap, INTEGER_ARGUMENT_REGISTERS, Math, Op, Order, Place};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub use state::{FrameState, Removed};
pub use vector::{Boxing, Lanewise, Shape, VectorOp};
pub use verify::{verify, verify_with_states};

macro_rules! index_types {
    ($($name:ident $prefix:literal => $table:ident: $data:ty;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }

        impl Index<$name> for Graph {
            type Output = $data;

            fn index(&self, id: $name) -> &$data {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$name> for Graph {
            fn index_mut(&mut self, id: $name) -> &mut $data {
                &mut self.$table[id.index()]
            }
        }
    )*};
}

index_types! {
    Value "v" => nodes: Node;
    Block "b" => blocks: BlockData;
    State "s" => states: FrameState;
}

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub args: SmallVec<[Value; 3]>,
    /// `None` if it has no result. A class, a method and a truth value are each an `Int`.
    pub kind: Option<Kind>,
    /// Present if the result is a vector.
    pub shape: Option<Shape>,
    /// Present exactly when the instruction can deoptimize or reach a safepoint.
    pub state: Option<State>,
    /// The bytecode that it comes from. One that a pass has made may have none.
    pub position: Option<Position>,
}

#[derive(Clone, Default)]
pub struct BlockData {
    pub parameters: Vec<Value>,
    pub body: Vec<Value>,
    pub end: End,
    /// For a loop's header, until the loop passes are done: the frame at its start, in terms of the parameters.
    pub loop_state: Option<State>,
    /// For a loop's header: how often the profile expects it to run for each entry.
    pub trips: Option<f64>,
    /// Its expected runs for each run of the method.
    pub frequency: f64,
    /// Where the bytecode stood when the block was made. For a loop's header, the start of that loop.
    pub position: Option<Position>,
}

/// An edge of a branch or switch, and how often it was taken relative to its siblings.
#[derive(Clone, Copy)]
pub struct Edge {
    pub target: Block,
    pub weight: u32,
}

#[derive(Clone, Default)]
pub enum End {
    /// The block is still being built, or its last instruction does not return.
    #[default]
    Unreachable,
    Jump(Block, Vec<Value>),
    /// The edge for true, then that for false.
    Branch(Value, [Edge; 2]),
    /// The cases, then the default.
    Switch(Value, Vec<(i32, Edge)>, Edge),
    Return(Option<Value>),
    Deoptimize(Trap, State),
}

impl End {
    pub fn successors(&self) -> SmallVec<[Block; 2]> {
        match self {
            End::Unreachable | End::Return(_) | End::Deoptimize(..) => SmallVec::new(),
            End::Jump(target, _) => [*target].into_iter().collect(),
            End::Branch(_, edges) => edges.iter().map(|edge| edge.target).collect(),
            End::Switch(_, cases, default) => {
                let mut targets: SmallVec<_> = cases.iter().map(|case| case.1.target).chain([default.target]).collect();
                targets.sort();
                targets.dedup();
                targets
            }
        }
    }

    pub fn operands(&self) -> &[Value] {
        match self {
            End::Unreachable | End::Deoptimize(..) => &[],
            End::Jump(_, args) => args,
            End::Branch(value, _) | End::Switch(value, ..) => std::slice::from_ref(value),
            End::Return(value) => value.as_slice(),
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            End::Unreachable | End::Deoptimize(..) => &mut [],
            End::Jump(_, args) => args,
            End::Branch(value, _) | End::Switch(value, ..) => std::slice::from_mut(value),
            End::Return(value) => value.as_mut_slice(),
        }
    }

    pub fn state(&self) -> Option<State> {
        if let End::Deoptimize(_, state) = self { Some(*state) } else { None }
    }
}

/// Constants and virtual objects belong to no block. Blocks that the entry does not reach are ignored.
#[derive(Clone)]
pub struct Graph {
    nodes: Vec<Node>,
    blocks: Vec<BlockData>,
    states: Vec<FrameState>,
    constants: FxHashMap<(Op, Kind), Value>,
    pub result: Option<Kind>,
    /// What new instructions and blocks get as their position.
    pub position: Option<Position>,
    /// Knows the inlined calls that the positions lie in.
    pub inlined: PositionRecorder,
    /// A pass has written like tests side by side, for LLVM to join into vectors.
    pub has_wide_tests: bool,
    /// A volatile store leaves its fence to the entry or exit of a monitor.
    pub has_fencing_monitors: bool,
    /// The calls, and the choices among receivers, in each run of the method.
    pub dispatches: f64,
}

impl Graph {
    /// Its parameters are the method's arguments.
    pub const ENTRY: Block = Block(0);

    pub fn new(result: Option<Kind>) -> Self {
        let blocks = vec![BlockData { frequency: 1.0, ..BlockData::default() }];
        let (nodes, states, constants, inlined) = Default::default();
        Graph {
            nodes,
            blocks,
            states,
            constants,
            result,
            position: None,
            inlined,
            has_wide_tests: false,
            has_fencing_monitors: false,
            dispatches: 0.0,
        }
    }

    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn add_block(&mut self, frequency: f64) -> Block {
        self.blocks.push(BlockData { frequency, position: self.position, ..BlockData::default() });
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn add_state(&mut self, state: FrameState) -> State {
        self.states.push(state);
        State(self.states.len() as u32 - 1)
    }

    /// The caller puts it in a block, if it needs one.
    pub fn add_node(&mut self, op: Op, args: &[Value], kind: Option<Kind>, state: Option<State>) -> Value {
        self.nodes.push(Node { op, args: args.into(), kind, shape: op.result_shape(), state, position: self.position });
        Value(self.nodes.len() as u32 - 1)
    }

    pub fn add_parameter(&mut self, block: Block, kind: Kind) -> Value {
        let value = self.add_node(Op::Parameter, &[], Some(kind), None);
        self[block].parameters.push(value);
        value
    }

    pub fn add_vector_parameter(&mut self, block: Block, shape: Shape) -> Value {
        let value = self.add_parameter(block, shape.lane.kind());
        self[value].shape = Some(shape);
        value
    }

    /// One that can receive `model`.
    pub fn add_parameter_like(&mut self, block: Block, model: Value) -> Value {
        match self[model].shape {
            Some(shape) => self.add_vector_parameter(block, shape),
            None => self.add_parameter(block, self.kind(model)),
        }
    }

    pub fn append(&mut self, block: Block, op: Op, args: &[Value], kind: Option<Kind>, state: Option<State>) -> Value {
        let value = self.add_node(op, args, kind, state);
        self[block].body.push(value);
        value
    }

    /// Appends an instruction that has no effect, unless it folds to a value that exists.
    pub fn compute(&mut self, block: Block, op: Op, args: &[Value], kind: Kind) -> Value {
        fold(self, op, args, kind).unwrap_or_else(|| self.append(block, op, args, Some(kind), None))
    }

    fn intern(&mut self, op: Op, kind: Kind) -> Value {
        if let Some(&known) = self.constants.get(&(op, kind)) {
            return known;
        }
        let value = self.add_node(op, &[], Some(kind), None);
        self.constants.insert((op, kind), value);
        value
    }

    pub fn constant(&mut self, kind: Kind, constant: Constant) -> Value {
        let constant = match constant {
            Constant::Bits(bits) if kind.slots() == 1 => Constant::Bits(u64::from(bits as u32)),
            other => other,
        };
        self.intern(Op::Constant(constant), kind)
    }

    pub fn integer(&mut self, kind: Kind, number: i64) -> Value {
        self.constant(kind, Constant::Bits(number as u64))
    }

    pub fn int(&mut self, number: i32) -> Value {
        self.integer(Kind::Int, number.into())
    }

    /// What a new field or element of this kind holds.
    pub fn zero(&mut self, kind: Kind) -> Value {
        self.constant(kind, if kind == Kind::Ref { Constant::Null } else { Constant::Bits(0) })
    }

    pub fn is_zero(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Constant(Constant::Null | Constant::Bits(0)))
    }

    /// The class of an object that is made here or is a constant.
    pub fn evident_class(&self, value: Value) -> Option<ClassRef> {
        match self[value].op {
            Op::Allocate(form) | Op::Virtual(form) => Some(form.class()),
            Op::New(class) | Op::NewMultiArray(class) => Some(class),
            Op::BoxVector(boxing) => Some(boxing.class),
            Op::NewArray(_) => self.as_class(self[value].args[0]),
            Op::Constant(Constant::Object(object)) => Some(object.class),
            _ => None,
        }
    }

    /// Looks through negations: the condition that decides `condition`, and its truth when that has `truth`.
    pub fn polarity(&self, condition: Value, truth: bool) -> (Value, bool) {
        match (self[condition].op, &self[condition].args[..]) {
            (Op::Test(test @ (Condition::Eq | Condition::Ne), _), &[inner, zero])
                if self[inner].op.is_condition() && self.is_zero(zero) =>
            {
                self.polarity(inner, truth == (test == Condition::Ne))
            }
            _ => (condition, truth),
        }
    }

    pub fn null(&mut self) -> Value {
        self.constant(Kind::Ref, Constant::Null)
    }

    pub fn class(&mut self, class: ClassRef) -> Value {
        self.intern(Op::Class(class), Kind::Int)
    }

    pub fn method(&mut self, method: MethodRef) -> Value {
        self.intern(Op::Method(method), Kind::Int)
    }

    pub fn kind(&self, value: Value) -> Kind {
        self[value].kind.expect("only an instruction with a result is an operand")
    }

    pub fn as_bits(&self, value: Value) -> Option<u64> {
        if let Op::Constant(Constant::Bits(bits)) = self[value].op { Some(bits) } else { None }
    }

    /// The value of a constant int or long.
    pub fn as_integer(&self, value: Value) -> Option<i64> {
        match (self.as_bits(value)?, self.kind(value)) {
            (bits, Kind::Int) => Some((bits as i32).into()),
            (bits, Kind::Long) => Some(bits as i64),
            _ => None,
        }
    }

    pub fn as_class(&self, value: Value) -> Option<ClassRef> {
        if let Op::Class(class) = self[value].op { Some(class) } else { None }
    }

    pub fn is_null(&self, value: Value) -> bool {
        self[value].op == Op::Constant(Constant::Null)
    }

    /// Rewrites every use of a value, in frame states too.
    pub fn replace_uses(&mut self, replacements: &Replacements) {
        if replacements.0.is_empty() {
            return;
        }
        let in_nodes = self.nodes.iter_mut().flat_map(|node| &mut node.args);
        let in_ends = self.blocks.iter_mut().flat_map(|block| block.end.operands_mut());
        let in_states = self.states.iter_mut().flat_map(FrameState::own_values_mut);
        for value in in_nodes.chain(in_ends).chain(in_states) {
            *value = replacements.resolve(*value);
        }
    }
}

/// Values that stand for others. A replacement may itself be replaced.
#[derive(Default)]
pub struct Replacements(FxHashMap<Value, Value>);

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        self.0.insert(old, new);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(&value) {
            value = next;
        }
        value
    }
}
