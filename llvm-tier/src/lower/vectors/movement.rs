//! The instructions that move lanes to places which only the run knows.

use std::fmt::Write;

use inkwell::values::InstructionOpcode::{Add, And, BitCast, ZExt};
use lanner_bytecode::Type;

use crate::lower::Lowering;
use crate::lower::emit::{Emitter, Ir, result};
use crate::ssa::Shape;

fn helper_name(shape: Shape) -> String {
    format!("permute.{}.{}", shape.count, shape.lane.name())
}

/// A function like those of `helpers.ll`.
///
/// LLVM has no shuffle by variable indices. Its code generator makes one of this sequence, but only if that is whole.
/// So it is inlined after the passes that would move a part of it out of a loop.
pub fn permutation_helper(shape: Shape) -> String {
    let (name, count, integer) = (helper_name(shape), shape.count, format!("i{}", 8 * shape.lane.size()));
    let lane = if matches!(shape.lane, Type::Float | Type::Double) { shape.lane.name() } else { &integer };
    let (vector, indices) = (format!("<{count} x {lane}>"), format!("<{count} x {integer}>"));
    let mut text = format!(
        "define internal {vector} @{name}({vector} %moved0, {indices} %indices) \
         alwaysinline nounwind willreturn \"gc-leaf-function\" memory(none) {{\n"
    );
    for (at, next) in (0..count).zip(1..) {
        let earlier = if at == 0 { "poison".into() } else { format!("%moved{at}") };
        _ = writeln!(text, "  %index{at} = extractelement {indices} %indices, i32 {at}");
        _ = writeln!(text, "  %lane{at} = extractelement {vector} %moved0, {integer} %index{at}");
        _ = writeln!(text, "  %moved{next} = insertelement {vector} {earlier}, {lane} %lane{at}, i32 {at}");
    }
    text + &format!("  ret {vector} %moved{count}\n}}\n")
}

impl<'ctx> Emitter<'_, 'ctx> {
    /// LLVM aborts where it has to emulate this for one lane, or for floating-point ones.
    pub(super) fn compress(&self, shape: Shape, vector: Ir<'ctx>, mask: Ir<'ctx>) -> Ir<'ctx> {
        if shape.count == 1 {
            return self.blend(mask, vector, vector.get_type().const_zero());
        }
        let integers = self.cast(BitCast, vector, self.vector_type(shape.integral()));
        let args = [integers, mask, integers.get_type().const_zero()];
        self.cast(BitCast, self.on_lanes("llvm.experimental.vector.compress", &args), vector.get_type())
    }
}

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn permute(&self, shape: Shape, vector: Ir<'ctx>, indices: Ir<'ctx>) -> Ir<'ctx> {
        let ir = &self.ir;
        let indices = ir.binary(And, indices, ir.splat_number(shape.integral(), i64::from(shape.count) - 1));
        let lanes = indices.into_vector_value();
        let constant = |lane: u8| {
            let index = ir.builder.build_extract_element(lanes, ir.int(lane.into()).into_int_value(), "").ok()?;
            Some(index.into_int_value().get_zero_extended_constant()? as u8)
        };
        match lanes.is_const().then(|| (0..shape.count).map(constant).collect::<Option<Vec<u8>>>()).flatten() {
            Some(picks) => ir.shuffle(vector, shape.count, |lane| picks[usize::from(lane)]),
            None => result(self.call_leaf(&helper_name(shape), &[vector, indices])),
        }
    }

    /// A set lane takes that whose index is the number of set lanes before it.
    pub(super) fn expand(&self, shape: Shape, vector: Ir<'ctx>, mask: Ir<'ctx>) -> Ir<'ctx> {
        let (ir, count) = (&self.ir, shape.count);
        let moved_up = |lanes, by: u8| ir.shuffle(lanes, count, |lane| lane.checked_sub(by).unwrap_or(count));
        let mut before = moved_up(ir.cast(ZExt, mask, ir.vector_type(shape.integral())), 1);
        for step in 0..count.ilog2() {
            before = ir.binary(Add, before, moved_up(before, 1 << step));
        }
        ir.blend(mask, self.permute(shape, vector, before), vector.get_type().const_zero())
    }
}
