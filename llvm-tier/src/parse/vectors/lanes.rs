//! Short sequences of vector instructions, from which the operations are put together.

use lanner_bytecode::{Condition, Kind, Type};

use crate::parse::Builder;
use crate::ssa::{Lanewise, Math, Op, Shape, Value, VectorOp};

impl Builder<'_> {
    /// An instruction with no effect, whose result has this shape.
    pub(super) fn vector(&mut self, op: VectorOp, shape: Shape, args: &[Value]) -> Value {
        self.compute(Op::Vector(op, shape), args, shape.lane.kind())
    }

    pub(super) fn shape_of(&self, vector: Value) -> Shape {
        self.graph[vector].shape.expect("it is a vector")
    }

    /// Each number is the bits of a lane.
    pub(super) fn vector_of(&mut self, shape: Shape, lanes: impl Iterator<Item = i64>) -> Value {
        let lanes: Vec<Value> = lanes.map(|bits| self.graph.integer(shape.lane.kind(), bits)).collect();
        self.vector(VectorOp::Build, shape, &lanes)
    }

    pub(super) fn filled_with(&mut self, shape: Shape, bits: i64) -> Value {
        let number = self.graph.integer(shape.lane.kind(), bits);
        self.vector(VectorOp::Splat, shape, &[number])
    }

    pub(super) fn splat_int(&mut self, shape: Shape, int: Value) -> Value {
        let number = self.narrow(int, shape.lane.kind().into());
        self.vector(VectorOp::Splat, shape, &[number])
    }

    /// Each lane has its own index.
    pub(super) fn iota(&mut self, shape: Shape) -> Value {
        let integers = self.vector_of(shape.integral(), 0..shape.count.into());
        self.cast_lanes(integers, shape.lane)
    }

    pub(super) fn lanewise(&mut self, function: Lanewise, operands: &[Value]) -> Value {
        self.vector(VectorOp::Lanewise(function), self.shape_of(operands[0]), operands)
    }

    pub(super) fn lanewise_with(&mut self, function: Lanewise, vector: Value, bits: i64) -> Value {
        let constant = self.filled_with(self.shape_of(vector), bits);
        self.lanewise(function, &[vector, constant])
    }

    pub(super) fn compare_lanes(&mut self, condition: Condition, left: Value, right: Value) -> Value {
        self.vector(VectorOp::Compare { condition, is_unsigned: false }, self.shape_of(left).mask(), &[left, right])
    }

    /// Without a mask, all lanes are set.
    pub(super) fn blend(&mut self, mask: Option<Value>, if_set: Value, if_not: Value) -> Value {
        mask.map_or(if_set, |mask| self.vector(VectorOp::Blend, self.shape_of(if_set), &[mask, if_set, if_not]))
    }

    pub(super) fn blend_with_bits(&mut self, mask: Option<Value>, if_set: Value, bits: i64) -> Value {
        let if_not = self.filled_with(self.shape_of(if_set), bits);
        self.blend(mask, if_set, if_not)
    }

    fn reshape(&mut self, op: VectorOp, vector: Value, shape: Shape) -> Value {
        if self.shape_of(vector) == shape { vector } else { self.vector(op, shape, &[vector]) }
    }

    pub(super) fn cast_lanes(&mut self, vector: Value, lane: Type) -> Value {
        self.reshape(VectorOp::Convert(false), vector, self.shape_of(vector).with_lane(lane))
    }

    pub(super) fn resize(&mut self, vector: Value, count: u8) -> Value {
        self.reshape(VectorOp::Resize, vector, Shape { count, ..self.shape_of(vector) })
    }

    /// Converts as many lanes as both shapes have.
    pub(super) fn cast(&mut self, vector: Value, to: Shape, is_unsigned: bool) -> Value {
        let count = self.shape_of(vector).count.min(to.count);
        let kept = self.resize(vector, count);
        let converted = self.reshape(VectorOp::Convert(is_unsigned), kept, Shape { count, ..to });
        self.resize(converted, to.count)
    }

    /// Keeps as many bytes as both shapes have.
    pub(super) fn reinterpret(&mut self, vector: Value, to: Shape) -> Value {
        let count = (self.shape_of(vector).bytes() / to.lane.size()) as u8;
        let whole = self.reshape(VectorOp::Reinterpret, vector, Shape { count, ..to });
        self.resize(whole, to.count)
    }

    pub(super) fn permute(&mut self, vector: Value, indices: Value) -> Value {
        let shape = self.shape_of(vector);
        let indices = self.cast_lanes(indices, shape.integral().lane);
        self.vector(VectorOp::Permute, shape, &[vector, indices])
    }

    /// As a shuffle keeps them: an index that is out of range is wrapped, and then made negative.
    pub(super) fn mark_bad_indices(&mut self, indices: Value) -> Value {
        let count = i64::from(self.shape_of(indices).count);
        let wrapped = self.lanewise_with(Lanewise::And, indices, count - 1);
        let (is_good, marked) =
            (self.compare_lanes(Condition::Eq, wrapped, indices), self.lanewise_with(Lanewise::Sub, wrapped, count));
        self.blend(Some(is_good), wrapped, marked)
    }

    pub(super) fn mask_bits(&mut self, mask: Value) -> Value {
        self.compute(Op::Vector(VectorOp::ToBits, self.shape_of(mask)), &[mask], Kind::Long)
    }

    /// The library passes each number as a long.
    pub(super) fn lane_from_bits(&mut self, bits: Value, shape: Shape) -> Value {
        let (integer, kind) = (self.narrow(bits, shape.integral().lane.kind().into()), shape.lane.kind());
        if kind.is_floating() { self.compute(Op::Math(Math::RawBits), &[integer], kind) } else { integer }
    }

    pub(super) fn lane_to_bits(&mut self, mut number: Value, shape: Shape) -> Value {
        if shape.lane.kind().is_floating() {
            number = self.compute(Op::Math(Math::RawBits), &[number], shape.integral().lane.kind());
        }
        self.narrow(number, Type::Long)
    }
}
