//! The values and instructions of the Vector API. A vector's `kind` is that of one lane.

use std::fmt;

use lanner_bytecode::{Condition, Type};
pub use lanner_vm::compiler::vectors::Lanewise;
use lanner_vm::compiler::{ClassRef, FieldRef};

use super::{Effects, Heap};

/// The type of a vector. That of a mask has boolean lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub lane: Type,
    /// A power of two, up to 64.
    pub count: u8,
}

impl Shape {
    pub fn with_lane(self, lane: Type) -> Shape {
        Shape { lane, ..self }
    }

    pub fn mask(self) -> Shape {
        self.with_lane(Type::Boolean)
    }

    pub fn is_mask(self) -> bool {
        self.lane == Type::Boolean
    }

    /// With integers of the lanes' size.
    pub fn integral(self) -> Shape {
        self.with_lane(match self.lane {
            Type::Float => Type::Int,
            Type::Double => Type::Long,
            other => other,
        })
    }

    /// In memory, where a mask has a byte for each lane.
    pub fn bytes(self) -> usize {
        usize::from(self.count) * self.lane.size()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} x {}", self.count, self.lane.name())
    }
}

/// How the library keeps a vector: in an object of `class`, whose `payload` is an array of the lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Boxing {
    pub class: ClassRef,
    pub payload: FieldRef,
    pub array: ClassRef,
    pub shape: Shape,
}

/// Each comment starts with the operands. The instruction's shape is that of its result, or else of its vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// `(lanes...)`
    Build,
    /// `(number)`: has it in each lane.
    Splat,
    /// `(vectors...)`
    Lanewise(Lanewise),
    /// `(left, right)`: a mask. Only `Ne` holds for NaN.
    Compare { condition: Condition, is_unsigned: bool },
    /// `(mask, if set, if not)`
    Blend,
    /// `(vector)`: a number. Floating-point lanes are combined in their order, starting from 0 or 1.
    Reduce(Lanewise),
    /// `(vector)`: the number in this lane.
    Extract(u8),
    /// `(vector, number)`
    Insert(u8),
    /// `(vector)`: each lane as Java's cast converts it. The flag widens integers with zeros.
    Convert(bool),
    /// `(vector)` of as many bytes.
    Reinterpret,
    /// `(vector)`: its first lanes, and then zeros.
    Resize,
    /// `(vector, indices)`. The indices are integers of the lanes' size, and are taken modulo the count.
    Permute,
    /// `(vector, mask)`: the set lanes move to the front, and zeros follow.
    Compress,
    /// `(vector, mask)`: the first lanes move to the set ones, and the others are 0.
    Expand,
    /// `(mask)`: a long with a bit for each lane.
    ToBits,
    /// `(long)`: a mask.
    FromBits,
    /// `(object or null, offset)`, and maybe a mask of the lanes to touch. The others are 0.
    Load(Option<Heap>),
    /// `(object or null, offset, vector)`, and maybe a mask.
    Store(Option<Heap>),
    /// `(array, offset, ints, mask)`: the elements at these indices from the offset.
    Gather,
    /// `(array, offset, ints, vector, mask)`. The last of two lanes with one index wins.
    Scatter,
}

impl VectorOp {
    pub fn effects(self, shape: Shape) -> Effects {
        match self {
            VectorOp::Load(Some(heap @ Heap::Elements(_))) => Effects::Reads(heap),
            VectorOp::Load(_) => Effects::Ordered,
            VectorOp::Store(heap) => heap.map_or(Effects::Barrier, Effects::Writes),
            VectorOp::Gather => Effects::Reads(Heap::elements(shape.lane)),
            VectorOp::Scatter => Effects::Writes(Heap::elements(shape.lane)),
            _ => Effects::Pure,
        }
    }

    pub fn gives_vector(self) -> bool {
        use VectorOp::*;
        !matches!(self, Reduce(_) | Extract(_) | ToBits | Store(_) | Scatter)
    }
}
