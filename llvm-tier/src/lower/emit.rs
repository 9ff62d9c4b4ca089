//! A thin layer over LLVM's builder, with one value type and no error to pass on.

use std::fmt::Debug;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::{BasicTypeEnum, IntType};
use inkwell::values::{
    BasicMetadataValueEnum, BasicValueEnum, CallSiteValue, FunctionValue, InstructionOpcode, InstructionValue, PhiValue,
};
use inkwell::{AddressSpace, IntPredicate};
use lanner_bytecode::{BinaryOp, Kind, Type};
use rustc_hash::FxHashSet;

use crate::ir::HEAP_ADDRESS_SPACE;

pub type Ir<'ctx> = BasicValueEnum<'ctx>;

/// The weights of a branch whose false side is a slow path.
pub const FAST_PATH: [u32; 2] = [2000, 1];

/// In a loop, LLVM lays out the targets of one switch in time that grows with the cube of their number.
const MAX_SWITCH_TARGETS: usize = 512;

/// The builder fails only if it is misused.
#[track_caller]
pub fn built<T>(outcome: Result<T, impl Debug>) -> T {
    outcome.expect("LLVM's builder takes this instruction")
}

pub fn result(call: CallSiteValue) -> Ir {
    call.try_as_basic_value().expect_basic("the callee has a result")
}

pub fn arguments<'ctx>(args: &[Ir<'ctx>]) -> Vec<BasicMetadataValueEnum<'ctx>> {
    args.iter().map(|&arg| arg.into()).collect()
}

pub fn attribute(context: &Context, name: &str, value: u64) -> Attribute {
    context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value)
}

pub fn storage_type(context: &Context, ty: Type) -> BasicTypeEnum<'_> {
    match ty {
        Type::Boolean | Type::Byte => context.i8_type().into(),
        Type::Char | Type::Short => context.i16_type().into(),
        Type::Int => context.i32_type().into(),
        Type::Long => context.i64_type().into(),
        Type::Float => context.f32_type().into(),
        Type::Double => context.f64_type().into(),
        Type::Ref => context.ptr_type(AddressSpace::from(HEAP_ADDRESS_SPACE)).into(),
    }
}

pub struct Emitter<'a, 'ctx> {
    pub context: &'ctx Context,
    pub module: &'a Module<'ctx>,
    pub function: FunctionValue<'ctx>,
    pub builder: Builder<'ctx>,
}

impl<'a, 'ctx> Emitter<'a, 'ctx> {
    pub fn new(context: &'ctx Context, module: &'a Module<'ctx>, function: FunctionValue<'ctx>) -> Self {
        Emitter { context, module, function, builder: context.create_builder() }
    }

    pub fn storage_type(&self, ty: Type) -> BasicTypeEnum<'ctx> {
        storage_type(self.context, ty)
    }

    pub fn kind_type(&self, kind: Kind) -> BasicTypeEnum<'ctx> {
        self.storage_type(kind.into())
    }

    /// A pointer to memory outside the heap.
    pub fn pointer_type(&self) -> BasicTypeEnum<'ctx> {
        self.context.ptr_type(AddressSpace::default()).into()
    }

    fn int_type(&self, kind: Kind) -> IntType<'ctx> {
        if kind.slots() == 2 { self.context.i64_type() } else { self.context.i32_type() }
    }

    pub fn constant(&self, kind: Kind, bits: u64) -> Ir<'ctx> {
        built(self.builder.build_bit_cast(self.int_type(kind).const_int(bits, false), self.kind_type(kind), ""))
    }

    pub fn int(&self, number: i32) -> Ir<'ctx> {
        self.context.i32_type().const_int(number as u64, true).into()
    }

    pub fn long(&self, number: i64) -> Ir<'ctx> {
        self.context.i64_type().const_int(number as u64, true).into()
    }

    /// An integer of the same width as `model`.
    pub fn like(&self, model: Ir<'ctx>, number: i64) -> Ir<'ctx> {
        model.into_int_value().get_type().const_int(number as u64, true).into()
    }

    pub fn truth(&self, truth: bool) -> Ir<'ctx> {
        self.context.bool_type().const_int(truth.into(), false).into()
    }

    pub fn null(&self) -> Ir<'ctx> {
        self.kind_type(Kind::Ref).const_zero()
    }

    pub fn binary(&self, opcode: InstructionOpcode, left: Ir<'ctx>, right: Ir<'ctx>) -> Ir<'ctx> {
        built(self.builder.build_binop(opcode, left, right, ""))
    }

    /// A sum, difference, quotient or remainder that does not wrap.
    pub fn exactly(&self, op: BinaryOp, left: Ir<'ctx>, right: Ir<'ctx>) -> Ir<'ctx> {
        let (builder, left, right) = (&self.builder, left.into_int_value(), right.into_int_value());
        built(match op {
            BinaryOp::Add => builder.build_int_nsw_add(left, right, ""),
            BinaryOp::Sub => builder.build_int_nsw_sub(left, right, ""),
            BinaryOp::Div => builder.build_int_signed_div(left, right, ""),
            _ => builder.build_int_signed_rem(left, right, ""),
        })
        .into()
    }

    pub fn cast(&self, opcode: InstructionOpcode, value: Ir<'ctx>, to: BasicTypeEnum<'ctx>) -> Ir<'ctx> {
        built(self.builder.build_cast(opcode, value, to, ""))
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Ir<'ctx>, to: BasicTypeEnum<'ctx>, is_signed: bool) -> Ir<'ctx> {
        built(self.builder.build_int_cast_sign_flag(value.into_int_value(), to.into_int_type(), is_signed, "")).into()
    }

    pub fn zero_extend(&self, value: Ir<'ctx>, to: Kind) -> Ir<'ctx> {
        self.resize(value, self.kind_type(to), false)
    }

    pub fn address_of(&self, pointer: Ir<'ctx>, kind: Kind) -> Ir<'ctx> {
        self.cast(InstructionOpcode::PtrToInt, pointer, self.kind_type(kind))
    }

    pub fn pointer_to(&self, address: Ir<'ctx>) -> Ir<'ctx> {
        self.cast(InstructionOpcode::IntToPtr, self.zero_extend(address, Kind::Long), self.pointer_type())
    }

    /// Compares integers or pointers.
    pub fn compare(&self, predicate: IntPredicate, left: Ir<'ctx>, right: Ir<'ctx>) -> Ir<'ctx> {
        let builder = &self.builder;
        built(match left {
            Ir::PointerValue(left) => builder.build_int_compare(predicate, left, right.into_pointer_value(), ""),
            _ => builder.build_int_compare(predicate, left.into_int_value(), right.into_int_value(), ""),
        })
        .into()
    }

    pub fn equals(&self, left: Ir<'ctx>, right: Ir<'ctx>) -> Ir<'ctx> {
        self.compare(IntPredicate::EQ, left, right)
    }

    pub fn is_nonzero(&self, value: Ir<'ctx>) -> Ir<'ctx> {
        self.compare(IntPredicate::NE, value, value.get_type().const_zero())
    }

    pub fn select(&self, condition: Ir<'ctx>, if_true: Ir<'ctx>, if_false: Ir<'ctx>) -> Ir<'ctx> {
        built(self.builder.build_select(condition.into_int_value(), if_true, if_false, ""))
    }

    /// `base + index * size of ty`, with a long index. It is `inside` if it stays within the object at `base`.
    pub fn index(&self, base: Ir<'ctx>, ty: Type, index: Ir<'ctx>, inside: bool) -> Ir<'ctx> {
        let (ty, base, index) = (self.storage_type(ty), base.into_pointer_value(), [index.into_int_value()]);
        // SAFETY: building is unsound only for indices into an aggregate, and `ty` is a scalar.
        built(unsafe {
            match inside {
                true => self.builder.build_in_bounds_gep(ty, base, &index, ""),
                false => self.builder.build_gep(ty, base, &index, ""),
            }
        })
        .into()
    }

    pub fn offset(&self, base: Ir<'ctx>, bytes: i32) -> Ir<'ctx> {
        let is_object = base.get_type() == self.kind_type(Kind::Ref);
        if bytes == 0 { base } else { self.index(base, Type::Byte, self.long(bytes.into()), is_object) }
    }

    pub fn declare_intrinsic(&self, name: &str, overloads: &[BasicTypeEnum<'ctx>]) -> FunctionValue<'ctx> {
        let declared = Intrinsic::find(name).and_then(|intrinsic| intrinsic.get_declaration(self.module, overloads));
        declared.unwrap_or_else(|| panic!("LLVM lacks {name}"))
    }

    pub fn intrinsic(&self, name: &str, overloads: &[BasicTypeEnum<'ctx>], args: &[Ir<'ctx>]) -> CallSiteValue<'ctx> {
        built(self.builder.build_call(self.declare_intrinsic(name, overloads), &arguments(args), ""))
    }

    pub fn set_string_attribute(&self, call: CallSiteValue<'ctx>, name: &str, value: &str) {
        call.add_attribute(AttributeLoc::Function, self.context.create_string_attribute(name, value));
    }

    pub fn annotate(&self, instruction: InstructionValue<'ctx>, kind: &str, operands: &[BasicMetadataValueEnum<'ctx>]) {
        built(instruction.set_metadata(self.context.metadata_node(operands), self.context.get_kind_id(kind)));
    }

    pub fn block(&self, name: &str) -> BasicBlock<'ctx> {
        self.context.append_basic_block(self.function, name)
    }

    /// A block that goes on from the current one, and is listed after it.
    pub fn next_block(&self) -> BasicBlock<'ctx> {
        self.context.insert_basic_block_after(self.here(), "")
    }

    pub fn enter(&self, block: BasicBlock<'ctx>) {
        self.builder.position_at_end(block);
    }

    pub fn here(&self) -> BasicBlock<'ctx> {
        self.builder.get_insert_block().expect("a block has been entered")
    }

    pub fn phi(&self, ty: BasicTypeEnum<'ctx>) -> PhiValue<'ctx> {
        built(self.builder.build_phi(ty, ""))
    }

    pub fn jump(&self, target: BasicBlock<'ctx>) {
        built(self.builder.build_unconditional_branch(target));
    }

    fn weigh(&self, branch: InstructionValue<'ctx>, weights: impl Iterator<Item = u32>) {
        let weights = weights.map(|weight| self.int(weight as i32).into());
        let operands: Vec<_> =
            [self.context.metadata_string("branch_weights").into()].into_iter().chain(weights).collect();
        self.annotate(branch, "prof", &operands);
    }

    /// The target and weight for true, then for false.
    pub fn branch(&self, condition: Ir<'ctx>, [yes, no]: [(BasicBlock<'ctx>, u32); 2]) {
        let branch = built(self.builder.build_conditional_branch(condition.into_int_value(), yes.0, no.0));
        self.weigh(branch, [yes.1, no.1].into_iter());
    }

    /// Goes on in a new block if `condition` holds, as it nearly always does.
    pub fn proceed_if(&self, condition: Ir<'ctx>, otherwise: BasicBlock<'ctx>) {
        let next = self.next_block();
        self.branch(condition, [(next, FAST_PATH[0]), (otherwise, FAST_PATH[1])]);
        self.enter(next);
    }

    /// The cases are in the order of their keys.
    pub fn switch(&self, key: Ir<'ctx>, cases: &[(i32, BasicBlock<'ctx>, u32)], default: (BasicBlock<'ctx>, u32)) {
        if cases.iter().map(|case| case.1).collect::<FxHashSet<_>>().len() > MAX_SWITCH_TARGETS {
            let (low, high) = cases.split_at(cases.len() / 2);
            let sides = [low, high].map(|half| (self.block("cases"), half.iter().map(|case| case.2).sum()));
            self.branch(self.compare(IntPredicate::SLT, key, self.int(high[0].0)), sides);
            for (half, (block, _)) in [low, high].into_iter().zip(sides) {
                self.enter(block);
                self.switch(key, half, default);
            }
            return;
        }
        // LLVM would drop these one by one, and write all the weights anew for each.
        let (needless, cases): (Vec<_>, Vec<_>) = cases.iter().copied().partition(|case| case.1 == default.0);
        let default = (default.0, default.1 + needless.iter().map(|case| case.2).sum::<u32>());
        let targets: Vec<_> = cases.iter().map(|case| (self.int(case.0).into_int_value(), case.1)).collect();
        let switch = built(self.builder.build_switch(key.into_int_value(), default.0, &targets));
        self.weigh(switch, [default.1].into_iter().chain(cases.iter().map(|case| case.2)));
    }

    pub fn leave(&self, result: Option<Ir<'ctx>>) {
        built(self.builder.build_return(result.as_ref().map(|result| result as _)));
    }

    pub fn unreachable(&self) {
        built(self.builder.build_unreachable());
    }
}

impl<'ctx> super::Lowering<'_, 'ctx> {
    /// Builds `fast`, which may branch to the block that it is given, and `slow` in that block. Then joins them.
    pub(super) fn with_slow_path(
        &mut self,
        fast: impl FnOnce(&mut Self, BasicBlock<'ctx>) -> Option<Ir<'ctx>>,
        slow: impl FnOnce(&mut Self) -> Option<Ir<'ctx>>,
    ) -> Option<Ir<'ctx>> {
        let slow_start = self.ir.block("slow");
        let (fast_result, fast_end) = (fast(self, slow_start), self.ir.here());
        let join = self.ir.next_block();
        self.ir.jump(join);
        self.ir.enter(slow_start);
        let (slow_result, slow_end) = (slow(self), self.ir.here());
        self.ir.jump(join);
        self.ir.enter(join);
        let (fast_result, slow_result) = fast_result.zip(slow_result)?;
        let phi = self.ir.phi(fast_result.get_type());
        phi.add_incoming(&[(&fast_result, fast_end), (&slow_result, slow_end)]);
        Some(phi.as_basic_value())
    }

    /// As `with_slow_path`, where both ways give a value.
    pub(super) fn either_value(
        &mut self,
        fast: impl FnOnce(&mut Self, BasicBlock<'ctx>) -> Ir<'ctx>,
        slow: impl FnOnce(&mut Self) -> Ir<'ctx>,
    ) -> Ir<'ctx> {
        let joined = self.with_slow_path(|this, slow| Some(fast(this, slow)), |this| Some(slow(this)));
        joined.expect("both ways give a value")
    }

    /// As `with_slow_path`, where neither does.
    pub(super) fn either_way(&mut self, fast: impl FnOnce(&mut Self, BasicBlock<'ctx>), slow: impl FnOnce(&mut Self)) {
        let fast = |this: &mut Self, slow| {
            fast(this, slow);
            None
        };
        self.with_slow_path(fast, |this| {
            slow(this);
            None
        });
    }
}
