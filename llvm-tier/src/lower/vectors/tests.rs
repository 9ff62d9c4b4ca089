//! LLVM aborts or hangs on an instruction that it cannot select, so each is tried in each shape for each sort of CPU.

use inkwell::context::Context;
use lanner_bytecode::{Condition, Kind, Type};
use lanner_flags::Flags;

use crate::lower::{Target, lower, passes, required_passes};
use crate::ssa::testing::Draft;
use crate::ssa::{Graph, Lanewise, Op, Shape, Value, VectorOp, verify};

const LANES: [Type; 6] = [Type::Byte, Type::Short, Type::Int, Type::Long, Type::Float, Type::Double];
const FUNCTIONS: [Lanewise; 29] = {
    use Lanewise::*;
    [
        Add,
        Mul,
        Min,
        Max,
        And,
        Or,
        Xor,
        Abs,
        Negate,
        Sqrt,
        BitCount,
        LeadingZeros,
        TrailingZeros,
        ReverseBits,
        ReverseBytes,
        Sub,
        Div,
        UnsignedMin,
        UnsignedMax,
        SaturatingAdd,
        SaturatingSub,
        UnsignedSaturatingAdd,
        UnsignedSaturatingSub,
        Shl,
        Shr,
        Ushr,
        RotateLeft,
        RotateRight,
        FusedMultiplyAdd,
    ]
};
/// How many of those, from the first, are also reductions.
const REDUCTIONS: usize = 7;

struct Writer {
    draft: Draft,
    address: [Value; 2],
}

impl Writer {
    fn append(&mut self, op: VectorOp, shape: Shape, args: &[Value], kind: Option<Kind>) -> Value {
        self.draft.graph.append(self.draft.block, Op::Vector(op, shape), args, kind, None)
    }

    fn vector(&mut self, op: VectorOp, shape: Shape, args: &[Value]) -> Value {
        self.append(op, shape, args, Some(shape.lane.kind()))
    }

    fn operand(&mut self, shape: Shape, is_constant: bool) -> Value {
        let (address, graph) = (self.address, &mut self.draft.graph);
        let (op, args) = match is_constant {
            false => (VectorOp::Load(None), address.to_vec()),
            true if shape.is_mask() => (VectorOp::FromBits, vec![graph.integer(Kind::Long, 0x1234_5678_9ABC_DEF5)]),
            true => (
                VectorOp::Build,
                (0..shape.count).map(|it| graph.integer(shape.lane.kind(), (it ^ 3).into())).collect(),
            ),
        };
        self.vector(op, shape, &args)
    }

    fn keep(&mut self, op: VectorOp, shape: Shape, args: &[Value]) {
        let result = self.vector(op, shape, args);
        self.append(VectorOp::Store(None), shape, &[self.address[0], self.address[1], result], None);
    }

    fn write_all(&mut self, shape: Shape, has_constants: bool) {
        let ([base, offset], kind) = (self.address, Some(shape.lane.kind()));
        let [left, right] = [false, has_constants].map(|it| self.operand(shape, it));
        let [mask, indices, ints] =
            [shape.mask(), shape.integral(), shape.with_lane(Type::Int)].map(|it| self.operand(it, has_constants));
        for (index, function) in FUNCTIONS.into_iter().enumerate().filter(|it| it.1.exists_for(shape.lane)) {
            self.keep(VectorOp::Lanewise(function), shape, &[left, right, left][..function.operands()]);
            if index < REDUCTIONS {
                let number = self.append(VectorOp::Reduce(function), shape, &[left], kind);
                self.keep(VectorOp::Insert(shape.count - 1), shape, &[right, number]);
            }
        }
        let less = self.vector(
            VectorOp::Compare { condition: Condition::Lt, is_unsigned: true },
            shape.mask(),
            &[left, right],
        );
        let bits = self.append(VectorOp::ToBits, shape.mask(), &[less], Some(Kind::Long));
        self.keep(VectorOp::FromBits, shape.mask(), &[bits]);
        for to in LANES.map(|lane| shape.with_lane(lane)).into_iter().filter(|to| to.bytes() <= 64) {
            self.keep(VectorOp::Convert(has_constants), to, &[left]);
        }
        self.keep(VectorOp::Blend, shape, &[mask, left, right]);
        let used_once = self.operand(shape, false);
        self.keep(VectorOp::Permute, shape, &[used_once, indices]);
        self.keep(VectorOp::Compress, shape, &[left, mask]);
        self.keep(VectorOp::Compress, shape, &[right, less]);
        self.keep(VectorOp::Expand, shape, &[left, mask]);
        self.keep(VectorOp::Load(None), shape, &[base, offset, mask]);
        self.append(VectorOp::Store(None), shape, &[base, offset, left, mask], None);
        if shape.lane.size() >= 4 {
            self.keep(VectorOp::Gather, shape, &[base, offset, ints, mask]);
            self.append(VectorOp::Scatter, shape, &[base, offset, ints, left, mask], None);
        }
    }
}

fn every_instruction(shape: Shape, has_constants: bool) -> Graph {
    let (draft, address) = Draft::new([Kind::Ref, Kind::Long]);
    let mut writer = Writer { draft, address };
    writer.write_all(shape, has_constants);
    let zero = writer.draft.int(0);
    writer.draft.finish(zero)
}

fn compiles_for(cpu: &str) {
    let flags = Flags::default();
    let machine = Target::new(cpu, &flags).unwrap().machine().unwrap();
    for (lane, bytes) in LANES.into_iter().flat_map(|lane| [8, 16, 32, 64].map(|bytes| (lane, bytes))) {
        for has_constants in [false, true] {
            let (graph, context) =
                (every_instruction(Shape { lane, count: bytes / lane.size() as u8 }, has_constants), Context::create());
            assert_eq!(verify(&graph), Ok(()));
            let (module, _) = lower(&context, &machine, &graph, &flags).unwrap();
            assert!(module.verify().is_ok());
            for stages in [passes(&graph, &flags, false), required_passes()] {
                machine.optimize(&module, &stages, false).unwrap();
            }
            assert!(!machine.emit(&module).unwrap().is_empty());
        }
    }
}

#[test]
fn each_instruction_compiles_without_avx_and_with_each_sort() {
    ["x86-64", "sandybridge", "haswell", "skylake-avx512"].into_iter().for_each(compiles_for);
}

#[test]
#[ignore = "more of the same"]
fn each_instruction_compiles_for_other_cpus() {
    ["nehalem", "ivybridge", "icelake-server", "alderlake", "znver1", "znver3", "znver5"]
        .into_iter()
        .for_each(compiles_for);
}
