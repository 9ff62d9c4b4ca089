//! The instructions of the Vector API, as those on LLVM's vector types. A mask is a vector of `i1`.
//!
//! Nothing here depends on the CPU: LLVM splits or emulates what that lacks.

mod accesses;
mod lanewise;
mod movement;
#[cfg(test)]
mod tests;
mod tuning;

use std::num::NonZero;

use inkwell::types::{BasicTypeEnum, VectorType};
use inkwell::values::InstructionOpcode::BitCast;
use lanner_bytecode::{Kind, Type};

pub use self::movement::permutation_helper;
pub use self::tuning::{UNROLLING, broadcast_elements, latches_to_unroll};
use super::Lowering;
use super::emit::{Emitter, Ir, built};
use crate::ssa::{Node, Shape, VectorOp};

impl<'ctx> Emitter<'_, 'ctx> {
    pub fn vector_type(&self, shape: Shape) -> BasicTypeEnum<'ctx> {
        let count = shape.count.into();
        BasicTypeEnum::from(match self.storage_type(shape.lane) {
            _ if shape.is_mask() => self.context.bool_type().vec_type(count),
            BasicTypeEnum::FloatType(lane) => lane.vec_type(count),
            lane => lane.into_int_type().vec_type(count),
        })
    }

    /// That of a value in the graph.
    pub fn type_of(&self, node: &Node, kind: Kind) -> BasicTypeEnum<'ctx> {
        node.shape.map_or_else(|| self.kind_type(kind), |shape| self.vector_type(shape))
    }

    /// An integer with a bit for each lane.
    fn bits_type(&self, shape: Shape) -> BasicTypeEnum<'ctx> {
        built(self.context.custom_width_int_type(NonZero::new(shape.count.into()).expect("it has lanes"))).into()
    }

    /// From a value on the operand stack.
    fn as_lane(&self, number: Ir<'ctx>, lane: Type) -> Ir<'ctx> {
        if lane.size() < 4 { self.resize(number, self.storage_type(lane), false) } else { number }
    }

    fn with_lane(&self, vector: Ir<'ctx>, index: u8, lane: Ir<'ctx>) -> Ir<'ctx> {
        let index = self.int(index.into()).into_int_value();
        built(self.builder.build_insert_element(vector.into_vector_value(), lane, index, "")).into()
    }

    /// Lane `i` is that which `pick(i)` numbers among those of `first` and then of zeros.
    fn shuffle(&self, first: Ir<'ctx>, count: u8, pick: impl Fn(u8) -> u8) -> Ir<'ctx> {
        let indices: Vec<Ir> = (0..count).map(|lane| self.int(pick(lane).into())).collect();
        let (first, indices) = (first.into_vector_value(), VectorType::const_vector(&indices));
        built(self.builder.build_shuffle_vector(first, first.get_type().const_zero(), indices, "")).into()
    }

    fn splat(&self, shape: Shape, lane: Ir<'ctx>) -> Ir<'ctx> {
        self.shuffle(self.with_lane(self.vector_type(shape).const_zero(), 0, lane), shape.count, |_| 0)
    }

    /// The number is one that the lanes can hold exactly.
    fn splat_number(&self, shape: Shape, number: i64) -> Ir<'ctx> {
        let lane = match self.storage_type(shape.lane) {
            BasicTypeEnum::FloatType(lane) => lane.const_float(number as f64).into(),
            lane => lane.into_int_type().const_int(number as u64, true).into(),
        };
        self.splat(shape, lane)
    }

    fn blend(&self, mask: Ir<'ctx>, if_set: Ir<'ctx>, if_not: Ir<'ctx>) -> Ir<'ctx> {
        built(self.builder.build_select(mask.into_vector_value(), if_set, if_not, ""))
    }
}

impl<'ctx> Lowering<'_, 'ctx> {
    /// `first` is the shape of the first operand, if that is a vector.
    pub(super) fn vector_expression(
        &self,
        op: VectorOp,
        shape: Shape,
        first: Option<Shape>,
        args: &[Ir<'ctx>],
    ) -> Ir<'ctx> {
        let (ir, ty, first) = (&self.ir, self.ir.vector_type(shape), first.unwrap_or(shape));
        match op {
            VectorOp::Build => (0..)
                .zip(args)
                .fold(ty.const_zero(), |vector, (index, &it)| ir.with_lane(vector, index, ir.as_lane(it, shape.lane))),
            VectorOp::Splat => ir.splat(shape, ir.as_lane(args[0], shape.lane)),
            VectorOp::Lanewise(function) => ir.lanewise(function, shape, args),
            VectorOp::Compare { condition, is_unsigned } => ir.compare_lanes(condition, is_unsigned, args[0], args[1]),
            VectorOp::Blend => ir.blend(args[0], args[1], args[2]),
            VectorOp::Reduce(function) => self.widen(ir.reduce(function, shape, args[0]), shape.lane),
            VectorOp::Extract(index) => {
                let (vector, index) = (args[0].into_vector_value(), ir.int(index.into()).into_int_value());
                self.widen(built(ir.builder.build_extract_element(vector, index, "")), shape.lane)
            }
            VectorOp::Insert(index) => ir.with_lane(args[0], index, ir.as_lane(args[1], shape.lane)),
            VectorOp::Convert(is_unsigned) => ir.convert_lanes(args[0], first, shape.lane, is_unsigned),
            VectorOp::Reinterpret => ir.cast(BitCast, args[0], ty),
            VectorOp::Resize => ir.shuffle(args[0], shape.count, |lane| lane.min(first.count)),
            VectorOp::Permute => self.permute(shape, args[0], args[1]),
            VectorOp::Compress => ir.compress(shape, args[0], args[1]),
            VectorOp::Expand => self.expand(shape, args[0], args[1]),
            VectorOp::ToBits => ir.zero_extend(ir.cast(BitCast, args[0], ir.bits_type(shape)), Kind::Long),
            VectorOp::FromBits => ir.cast(BitCast, ir.resize(args[0], ir.bits_type(shape), false), ty),
            VectorOp::Load(heap) => self.load_vector(shape, heap, self.raw_address(args), args.get(2).copied()),
            VectorOp::Gather => self.gather(shape, args),
            VectorOp::Store(_) | VectorOp::Scatter => unreachable!("{op:?} computes no value"),
        }
    }

    pub(super) fn vector_statement(&self, op: VectorOp, shape: Shape, args: &[Ir<'ctx>]) {
        match op {
            VectorOp::Store(heap) => self.store_vector(shape, heap, args),
            VectorOp::Scatter => self.scatter(shape, args),
            other => unreachable!("{other:?} computes a value"),
        }
    }
}
