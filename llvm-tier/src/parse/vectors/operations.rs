//! What each call of the Vector API computes. It is exactly what the library's fallback does, in every release.
//!
//! The library has already checked the bounds, the species, the divisors and the indices.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::Constant;
use lanner_vm::compiler::vectors::{self, Operation, Operator, Role};

use super::{Arguments, Attempt, declined};
use crate::parse::Builder;
use crate::ssa::{Boxing, Lanewise, Math, Op, Shape, Value, VectorOp};

const NO_INSTRUCTIONS: &str = "its operator has no instructions for these lanes";

fn floating_bits(lane: Type, number: f64) -> i64 {
    if lane == Type::Float { (number as f32).to_bits().into() } else { number.to_bits() as i64 }
}

/// The bits of a lane that changes no result of the reduction.
fn neutral_lane(function: Lanewise, lane: Type) -> Option<i64> {
    let largest = i64::MAX >> (64 - 8 * lane.size());
    Some(match (function, lane.kind().is_floating()) {
        (Lanewise::Add, true) => floating_bits(lane, -0.0),
        (Lanewise::Mul, true) => floating_bits(lane, 1.0),
        (Lanewise::Min, true) => floating_bits(lane, f64::INFINITY),
        (Lanewise::Max, true) => floating_bits(lane, f64::NEG_INFINITY),
        (Lanewise::Add | Lanewise::Or | Lanewise::Xor, false) => 0,
        (Lanewise::Mul, false) => 1,
        (Lanewise::And, false) => -1,
        (Lanewise::Min, false) => largest,
        (Lanewise::Max, false) => !largest,
        _ => return None,
    })
}

impl Builder<'_> {
    /// The call's result, if it has one.
    pub(super) fn vector_operation(&mut self, arguments: Arguments) -> Attempt<Option<Value>> {
        use Operation::*;
        let boxing = self.boxing(arguments, Role::Class)?;
        let shape = boxing.shape;
        let vector = match arguments.call.operation {
            FromBits => self.lanes_from_bits(arguments.get(Role::Long), shape),
            Lanewise | Shift => self.apply_lanewise(arguments, boxing)?,
            Blend => {
                let (operands, mask) = (self.vector_operands(arguments, boxing)?, self.mask_operand(arguments)?);
                self.blend(mask, operands[1], operands[0])
            }
            FirstLanes => self.first_lanes(&arguments.all(Role::Long), shape),
            AddIndex => self.add_index(arguments, boxing)?,
            Insert => {
                let (index, vector) = (self.lane_index(arguments, shape)?, self.only_operand(arguments, boxing)?);
                let number = self.lane_from_bits(arguments.get(Role::Long), shape);
                self.vector(VectorOp::Insert(index), shape, &[vector, number])
            }
            Iota => self.iota_shuffle(&arguments.all(Role::Int), shape)?,
            ShuffleToVector => {
                let indices = self.indices_operand(arguments)?;
                self.cast_lanes(indices, shape.lane)
            }
            WrapIndices => {
                let indices = self.only_operand(arguments, boxing)?;
                self.lanewise_with(self::Lanewise::And, indices, i64::from(shape.count) - 1)
            }
            Rearrange | SelectFrom => self.rearrange(arguments, boxing)?,
            SelectFromTwo => self.select_from_two(arguments, boxing)?,
            Load | Gather => self.load_vector(arguments, shape)?,
            Store | Scatter => return self.store_vector(arguments, boxing).map(|()| None),
            Compare => return self.compare_vectors(arguments, boxing).map(Some),
            Convert | CastMask => return self.convert_vector(arguments, boxing).map(Some),
            CompressOrExpand => return self.compress_or_expand(arguments, boxing).map(Some),
            Reduce => return self.reduce(arguments, boxing).map(Some),
            Extract | ExtractWithOneNan | LaneIsSet => return self.extract(arguments, boxing).map(Some),
            TestMask | QueryMask | MaskToLong => return self.query_mask(arguments, boxing).map(Some),
        };
        Ok(Some(self.boxed(boxing, vector)))
    }

    fn only_operand(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt {
        self.unboxed(boxing, arguments.get(Role::Vector))
    }

    fn operator_or(&mut self, arguments: Arguments, implied: Operator) -> Attempt<Operator> {
        if arguments.find(Role::Opcode).is_some() { self.operator(arguments) } else { Ok(implied) }
    }

    fn long_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.compute(Op::Binary(op), &[left, right], Kind::Long)
    }

    /// The library broadcasts only 0 or -1 to a mask.
    fn lanes_from_bits(&mut self, bits: Value, shape: Shape) -> Value {
        if shape.is_mask() {
            return self.vector(VectorOp::FromBits, shape, &[bits]);
        }
        let number = self.lane_from_bits(bits, shape);
        self.vector(VectorOp::Splat, shape, &[number])
    }

    fn apply_lanewise(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt {
        let Operator::Lanewise(function) = self.operator(arguments)? else { return declined(NO_INSTRUCTIONS) };
        let mut operands = self.vector_operands(arguments, boxing)?;
        operands.extend(arguments.find(Role::Int).map(|count| self.splat_int(boxing.shape, count)));
        if !function.exists_for(boxing.shape.lane) || function.operands() != operands.len() {
            return declined(NO_INSTRUCTIONS);
        }
        let (mask, result) = (self.mask_operand(arguments)?, self.lanewise(function, &operands));
        Ok(self.blend(mask, result, operands[0]))
    }

    /// `bounds` are an offset and a limit that lies less than the number of lanes above it.
    fn first_lanes(&mut self, bounds: &[Value], shape: Shape) -> Value {
        let (count, one) = (self.long_binary(BinaryOp::Sub, bounds[1], bounds[0]), self.graph.integer(Kind::Long, 1));
        let count = self.narrow(count, Type::Int);
        let next_bit = self.long_binary(BinaryOp::Shl, one, count);
        let bits = self.long_binary(BinaryOp::Sub, next_bit, one);
        self.vector(VectorOp::FromBits, shape, &[bits])
    }

    fn add_index(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt {
        let vector = self.only_operand(arguments, boxing)?;
        let factors = [self.iota(boxing.shape), self.splat_int(boxing.shape, arguments.get(Role::Int))];
        let steps = self.lanewise(Lanewise::Mul, &factors);
        Ok(self.lanewise(Lanewise::Add, &[vector, steps]))
    }

    fn iota_shuffle(&mut self, numbers: &[Value], shape: Shape) -> Attempt {
        let Some(wraps) = self.graph.as_integer(numbers[2]) else { return declined("its mode is not a constant") };
        let ints = shape.with_lane(Type::Int);
        let (iota, [start, step]) = (self.iota(ints), [0, 1].map(|index| self.splat_int(ints, numbers[index])));
        let steps = self.lanewise(Lanewise::Mul, &[iota, step]);
        let indices = self.lanewise(Lanewise::Add, &[steps, start]);
        let indices = match wraps {
            0 => self.mark_bad_indices(indices),
            _ => self.lanewise_with(Lanewise::And, indices, i64::from(shape.count) - 1),
        };
        Ok(self.cast_lanes(indices, shape.lane))
    }

    /// `selectFrom` has its indices in the first of two vectors.
    fn rearrange(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt {
        let (indices, source) = match self.vector_operands(arguments, boxing)?[..] {
            [indices, source] => (indices, source),
            ref only => (self.indices_operand(arguments)?, only[0]),
        };
        let (mask, moved) = (self.mask_operand(arguments)?, self.permute(source, indices));
        Ok(self.blend_with_bits(mask, moved, 0))
    }

    fn select_from_two(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt {
        let (operands, shape) = (self.vector_operands(arguments, boxing)?, boxing.shape);
        // A double saturates as an int does.
        let indices = if shape.lane == Type::Double { self.cast_lanes(operands[0], Type::Int) } else { operands[0] };
        let indices = self.cast_lanes(indices, shape.integral().lane);
        let (half, zero) =
            (self.lanewise_with(Lanewise::And, indices, shape.count.into()), self.filled_with(shape.integral(), 0));
        let is_of_first = self.compare_lanes(Condition::Eq, half, zero);
        let [first, second] = [1, 2].map(|index| self.permute(operands[index], indices));
        Ok(self.blend(Some(is_of_first), first, second))
    }

    /// The operands of a gather or a scatter that come before its vector, and then its mask.
    fn indexed_operands(&mut self, arguments: Arguments, shape: Shape) -> Attempt<([Value; 3], Value)> {
        let (indices, mask) = (self.indices_operand(arguments)?, self.mask_operand(arguments)?);
        let (indices, all) = (self.resize(indices, shape.count), self.graph.integer(Kind::Long, -1));
        let mask = mask.unwrap_or_else(|| self.vector(VectorOp::FromBits, shape.mask(), &[all]));
        Ok(([arguments.get(Role::Base), arguments.get(Role::Offset), indices], mask))
    }

    fn load_vector(&mut self, arguments: Arguments, shape: Shape) -> Attempt {
        let (op, operands) = if arguments.call.operation == Operation::Gather {
            let (place, mask) = self.indexed_operands(arguments, shape)?;
            (VectorOp::Gather, [&place[..], &[mask]].concat())
        } else {
            let (base, mask) = (arguments.get(Role::Base), self.mask_operand(arguments)?);
            let operands = [base, arguments.get(Role::Offset)].into_iter().chain(mask).collect();
            (VectorOp::Load(self.addressed_heap(shape.lane, base)?), operands)
        };
        Ok(self.append(Op::Vector(op, shape), &operands, Some(shape.lane.kind()), None))
    }

    fn store_vector(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt<()> {
        let (vector, shape) = (self.only_operand(arguments, boxing)?, boxing.shape);
        let (op, operands) = if arguments.call.operation == Operation::Scatter {
            let (place, mask) = self.indexed_operands(arguments, shape)?;
            (VectorOp::Scatter, [&place[..], &[vector, mask]].concat())
        } else {
            let (base, mask) = (arguments.get(Role::Base), self.mask_operand(arguments)?);
            let operands = [base, arguments.get(Role::Offset), vector].into_iter().chain(mask).collect();
            (VectorOp::Store(self.addressed_heap(shape.lane, base)?), operands)
        };
        self.perform(Op::Vector(op, shape), &operands);
        Ok(())
    }

    fn compare_vectors(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt {
        let op = match self.operator(arguments)? {
            Operator::Compare(condition) => VectorOp::Compare { condition, is_unsigned: false },
            Operator::CompareUnsigned(condition) if !boxing.shape.lane.kind().is_floating() => {
                VectorOp::Compare { condition, is_unsigned: true }
            }
            _ => return declined(NO_INSTRUCTIONS),
        };
        let (result, operands) = (self.boxing(arguments, Role::ResultClass)?, self.vector_operands(arguments, boxing)?);
        let mut holds = self.vector(op, result.shape, &operands);
        if let Some(mask) = self.mask_operand(arguments)? {
            holds = self.lanewise(Lanewise::And, &[holds, mask]);
        }
        Ok(self.boxed(result, holds))
    }

    fn convert_vector(&mut self, arguments: Arguments, from: Boxing) -> Attempt {
        let (operator, to) = (self.operator_or(arguments, Operator::Cast)?, self.boxing(arguments, Role::ResultClass)?);
        let vector = self.only_operand(arguments, from)?;
        let converted = match operator {
            _ if from.shape.is_mask() && from.shape == to.shape => vector,
            _ if from.shape.is_mask() || to.shape.is_mask() => return declined(NO_INSTRUCTIONS),
            Operator::Cast if vectors::is_shuffle(to.class) => {
                let is_narrow = matches!(from.shape.lane, Type::Byte | Type::Short);
                let indices = if is_narrow { vector } else { self.cast_lanes(vector, Type::Int) };
                let marked = self.mark_bad_indices(indices);
                self.cast(marked, to.shape, false)
            }
            Operator::Cast | Operator::UnsignedCast => self.cast(vector, to.shape, operator == Operator::UnsignedCast),
            Operator::Reinterpret => self.reinterpret(vector, to.shape),
            _ => return declined(NO_INSTRUCTIONS),
        };
        Ok(self.boxed(to, converted))
    }

    fn compress_or_expand(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt {
        let operator = self.operator(arguments)?;
        let Some(mask) = self.mask_operand(arguments)? else { return declined("its mask is null") };
        let op = match operator {
            Operator::Compress => VectorOp::Compress,
            Operator::Expand => VectorOp::Expand,
            Operator::CompressMask => {
                let (result, bits) = (self.boxing(arguments, Role::MaskClass)?, self.mask_bits(mask));
                let (count, shape) =
                    (self.compute(Op::Math(Math::BitCount), &[bits], Kind::Int), boxing.shape.integral());
                let (iota, count) = (self.iota(shape), self.splat_int(shape, count));
                let first = self.compare_lanes(Condition::Lt, iota, count);
                return Ok(self.boxed(result, first));
            }
            _ => return declined(NO_INSTRUCTIONS),
        };
        let vector = self.only_operand(arguments, boxing)?;
        let moved = self.vector(op, boxing.shape, &[vector, mask]);
        Ok(self.boxed(boxing, moved))
    }

    fn reduce(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt {
        let shape = boxing.shape;
        let Operator::Lanewise(function) = self.operator(arguments)? else { return declined(NO_INSTRUCTIONS) };
        let Some(neutral) = neutral_lane(function, shape.lane) else { return declined(NO_INSTRUCTIONS) };
        let (vector, mask) = (self.only_operand(arguments, boxing)?, self.mask_operand(arguments)?);
        let chosen = self.blend_with_bits(mask, vector, neutral);
        let number = self.compute(Op::Vector(VectorOp::Reduce(function), shape), &[chosen], shape.lane.kind());
        Ok(self.lane_to_bits(number, shape))
    }

    /// The library switches on the index, and passes a constant.
    fn lane_index(&mut self, arguments: Arguments, shape: Shape) -> Attempt<u8> {
        match self.graph.as_integer(arguments.get(Role::Int)) {
            Some(index) if (0..shape.count.into()).contains(&index) => Ok(index as u8),
            _ => declined("its index is not a constant"),
        }
    }

    fn extract(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt {
        let (shape, kind) = (boxing.shape, boxing.shape.lane.kind());
        if shape.is_mask() {
            return self.lane_is_set(arguments, boxing);
        }
        let (index, vector) = (self.lane_index(arguments, shape)?, self.only_operand(arguments, boxing)?);
        let mut number = self.compute(Op::Vector(VectorOp::Extract(index), shape), &[vector], kind);
        if kind.is_floating() && arguments.call.operation == Operation::ExtractWithOneNan {
            let nan = self.graph.constant(kind, Constant::Bits(floating_bits(shape.lane, f64::NAN) as u64));
            let is_number = self.test(Condition::Eq, number, number);
            number = self.compute(Op::Select, &[is_number, number, nan], kind);
        }
        Ok(self.lane_to_bits(number, shape))
    }

    fn lane_is_set(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt {
        let (index, count) = (arguments.get(Role::Int), self.graph.int(boxing.shape.count.into()));
        if arguments.call.operation == Operation::LaneIsSet {
            if !self.may_speculate(Reason::Intrinsic) {
                return declined("its index has been out of bounds");
            }
            let in_bounds = self.compute(Op::InBounds, &[index, count], Kind::Int);
            self.guard(in_bounds, true, Reason::Intrinsic)?;
        }
        let mask = self.only_operand(arguments, boxing)?;
        let (bits, one) = (self.mask_bits(mask), self.graph.integer(Kind::Long, 1));
        let shifted = self.long_binary(BinaryOp::Ushr, bits, index);
        let bit = self.long_binary(BinaryOp::And, shifted, one);
        Ok(self.as_result(arguments, bit))
    }

    /// An int in one release may be a long in the next.
    fn as_result(&mut self, arguments: Arguments, integer: Value) -> Value {
        self.narrow(integer, arguments.target.result.map_or(Type::Long, |ty| ty.kind().into()))
    }

    fn query_mask(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt {
        let operator = self.operator_or(arguments, Operator::ToLong)?;
        let (mask, count) = (self.only_operand(arguments, boxing)?, u32::from(boxing.shape.count));
        let bits = self.mask_bits(mask);
        let [none, all] = [0, (u64::MAX >> (64 - count)) as i64].map(|bits| self.graph.integer(Kind::Long, bits));
        let answer = match operator {
            Operator::Compare(Condition::Ne) => self.test(Condition::Ne, bits, none),
            Operator::AllTrue => self.test(Condition::Eq, bits, all),
            Operator::ToLong => bits,
            Operator::TrueCount => self.compute(Op::Math(Math::BitCount), &[bits], Kind::Int),
            Operator::FirstTrue => {
                let beyond = self.graph.integer(Kind::Long, 1i64.checked_shl(count).unwrap_or(0));
                let ended = self.long_binary(BinaryOp::Or, bits, beyond);
                self.compute(Op::Math(Math::TrailingZeros), &[ended], Kind::Int)
            }
            Operator::LastTrue => {
                let operands = [self.graph.int(63), self.compute(Op::Math(Math::LeadingZeros), &[bits], Kind::Int)];
                self.compute(Op::Binary(BinaryOp::Sub), &operands, Kind::Int)
            }
            _ => return declined(NO_INSTRUCTIONS),
        };
        Ok(self.as_result(arguments, answer))
    }
}
