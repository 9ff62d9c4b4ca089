//! Each rule passes a right graph, and fails one that differs from it by the fault.

mod states;

use lanner_bytecode::Kind::{Double, Float, Int, Long, Ref};
use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_vm::compiler::kernels::Kernel;
use lanner_vm::compiler::{Constant, Fault, Form};

use super::{kinds, verify};
use crate::ssa::testing::classes::NODE;
use crate::ssa::testing::{Draft, LOAD_INT, STORE_INT};
use crate::ssa::{Block, Edge, End, Fence, Graph, Math, Op, Order, Shape, Value, VectorOp};

const KINDS: [Kind; 5] = [Int, Long, Float, Double, Ref];

/// `return x < 0 ? -x : x`
struct Diamond {
    graph: Graph,
    x: Value,
    test: Value,
    negated: Value,
    wide: Value,
    sides: [Block; 2],
    join: Block,
}

/// What the verifier says of the diamond after `damage`.
fn fault_after(damage: impl FnOnce(&mut Diamond)) -> String {
    let (mut draft, [x, wide]) = Draft::new([Int, Long]);
    let (zero, (join, [result])) = (draft.int(0), draft.add_block());
    let test = draft.test(Condition::Lt, x, zero);
    let otherwise = draft.branch(test);
    let (sides, negated) = ([draft.block, otherwise], draft.compute(Op::Negate, &[x], Int));
    draft.jump(join, &[negated]);
    draft.block = otherwise;
    draft.jump(join, &[x]);
    let mut diamond = Diamond { graph: draft.finish(result), x, test, negated, wide, sides, join };
    assert_eq!(verify(&diamond.graph), Ok(()));
    damage(&mut diamond);
    verify(&diamond.graph).expect_err("the graph is damaged")
}

#[test]
fn a_value_is_defined_once() {
    assert_eq!(fault_after(|it| it.graph[it.sides[1]].body.push(it.negated)), "v5 (Negate) is defined twice");
}

#[test]
fn a_value_is_defined_above_each_use() {
    let elsewhere = fault_after(|it| it.graph[it.join].end = End::Return(Some(it.negated)));
    assert_eq!(elsewhere, "the end of b1 uses v5 (Negate), which is not defined above it");
    let by_itself = fault_after(|it| it.graph[it.negated].args[0] = it.negated);
    assert_eq!(by_itself, "v5 (Negate) uses v5 (Negate), which is not defined above it");
}

#[test]
fn an_operand_has_a_result() {
    let fault = fault_after(|it| {
        let fence = it.graph.append(Graph::ENTRY, Op::Fence(Fence::Full), &[], None, None);
        it.graph[it.negated].args[0] = fence;
    });
    assert_eq!(fault, "v5 (Negate) uses v6 (Fence(Full)), which has no result");
}

#[test]
fn parameters_constants_and_instructions_keep_their_places() {
    assert!(fault_after(|it| it.graph[it.x].op = Op::CurrentThread).contains("is no parameter, but b0 lists it"));
    let fault = fault_after(|it| {
        let one = it.graph.int(1);
        it.graph[it.join].body.push(one);
    });
    assert!(fault.contains("is no instruction, but is in the body of b1"), "{fault}");
}

#[test]
fn a_constant_is_of_its_own_kind() {
    let fault = fault_after(|it| it.graph[it.negated].args[0] = it.graph.constant(Int, Constant::Null));
    assert_eq!(fault, "v5 (Negate) uses v6 (Constant(Null)), which gives Some(Ref), but has the kind Some(Int)");
}

#[test]
fn a_safepoint_has_a_frame_state() {
    let fault = fault_after(|it| {
        it.graph.append(it.join, Op::Poll, &[], None, None);
    });
    assert_eq!(fault, "v6 (Poll) lacks a frame state");
}

#[test]
fn only_a_jump_leads_to_a_merge() {
    let fault = fault_after(|it| {
        let edges = [it.sides[0], it.join].map(|target| Edge { target, weight: 1 });
        it.graph[Graph::ENTRY].end = End::Branch(it.test, edges);
    });
    assert!(fault.starts_with("the end of b0 is no jump, but leads to b1"), "{fault}");
    let fault = fault_after(|it| it.graph[it.sides[0]].end = End::Jump(it.sides[1], Vec::new()));
    assert!(fault.starts_with("the end of b0 is no jump, but leads to b3"), "{fault}");
}

#[test]
fn the_end_of_a_block_is_given_the_kinds_that_it_takes() {
    let jump = fault_after(|it| it.graph[it.sides[1]].end = End::Jump(it.join, vec![it.wide]));
    assert_eq!(jump, "the end of b3 takes [Int], but is given [Long]");
    let short_jump = fault_after(|it| it.graph[it.sides[1]].end = End::Jump(it.join, Vec::new()));
    assert_eq!(short_jump, "the end of b3 takes [Int], but is given []");
    let branch = fault_after(|it| it.graph[Graph::ENTRY].end.operands_mut()[0] = it.wide);
    assert_eq!(branch, "the end of b0 takes [Int], but is given [Long]");
    let switch = fault_after(|it| {
        it.graph[Graph::ENTRY].end = End::Switch(it.wide, Vec::new(), Edge { target: it.sides[0], weight: 1 });
    });
    assert_eq!(switch, "the end of b0 takes [Int], but is given [Long]");
    let result = fault_after(|it| it.graph[it.join].end = End::Return(None));
    assert_eq!(result, "the end of b1 takes [Int], but is given []");
}

#[test]
fn an_error_in_kinds_names_the_instruction() {
    let operand = fault_after(|it| it.graph[it.test].args[1] = it.wide);
    assert_eq!(operand, "v4 (Test(Lt, false)) takes [Int, Int], but is given [Int, Long]");
    let result = fault_after(|it| it.graph[it.negated].kind = Some(Float));
    assert_eq!(result, "v5 (Negate) gives Some(Int), but has the kind Some(Float)");
}

/// Every signature with up to `most` operands that the verifier lets the instruction have, spelled as in a descriptor.
fn signatures_of(op: Op, most: u32) -> String {
    let (Draft { mut graph, .. }, values) = Draft::new(KINDS);
    let letter = |kind: Kind| ['I', 'J', 'F', 'D', 'L'][kind as usize];
    let (node, mut accepted) = (graph.add_node(op, &[], None, None), Vec::new());
    for count in 0..=most {
        for choice in 0..KINDS.len().pow(count) {
            let digits = (0..count).rev().map(|place| choice / KINDS.len().pow(place) % KINDS.len());
            graph[node].args = digits.map(|digit| values[digit]).collect();
            for result in KINDS.map(Some).into_iter().chain([None]) {
                graph[node].kind = result;
                if kinds::check_node(&graph, node).is_ok() {
                    let operands: String = graph[node].args.iter().map(|&arg| letter(graph.kind(arg))).collect();
                    accepted.push(format!("({operands}){}", result.map_or('V', letter)));
                }
            }
        }
    }
    accepted.join(" ")
}

#[test]
fn an_instruction_has_these_signatures_and_no_other() {
    lanner_vm::samples::prepare_kernels();
    let cases = [
        (Op::Binary(BinaryOp::Rem), "(II)I (JJ)J (FF)F (DD)D"),
        (Op::Binary(BinaryOp::Xor), "(II)I (JJ)J"),
        (Op::Binary(BinaryOp::Shl), "(II)I (JI)J"),
        (Op::Exact(BinaryOp::Div), "(II)I (JJ)J"),
        (Op::Exact(BinaryOp::Mul), ""),
        (Op::Overflows(BinaryOp::Mul), "(II)I (JJ)I"),
        (Op::Overflows(BinaryOp::Div), ""),
        (Op::Negate, "(I)I (J)J (F)F (D)D"),
        (Op::Convert(Type::Char), "(I)I"),
        (Op::Convert(Type::Long), "(I)J (J)J (F)J (D)J"),
        (Op::Convert(Type::Ref), ""),
        (Op::Compare(1), "(II)I (JJ)I (FF)I (DD)I"),
        (Op::Test(Condition::Ne, false), "(II)I (JJ)I (FF)I (DD)I (LL)I"),
        (Op::Test(Condition::Lt, false), "(II)I (JJ)I (FF)I (DD)I"),
        (Op::InBounds, "(II)I (JJ)I"),
        (Op::Select, "(III)I (IJJ)J (IFF)F (IDD)D (ILL)L"),
        (Op::Math(Math::Sqrt), "(D)D"),
        (Op::Math(Math::Max), "(II)I (JJ)J (FF)F (DD)D"),
        (Op::Math(Math::FusedMultiplyAdd), "(FFF)F (DDD)D"),
        (Op::Math(Math::RawBits), "(I)F (J)D (F)I (D)J"),
        (Op::Math(Math::BitCount), "(I)I (J)I"),
        (Op::Math(Math::ReverseBytes), "(I)I (J)J"),
        (Op::ArrayLength, "(L)I"),
        (Op::Mirror, "(I)L"),
        (Op::IsInstance(true), "(LI)I"),
        (LOAD_INT, "(LI)I (LJ)I"),
        (STORE_INT, "(LII)V (LJI)V"),
        (Op::LoadElement { array: Type::Byte, ty: Type::Char }, "(LI)I (LJ)I"),
        (Op::LoadElement { array: Type::Long, ty: Type::Ref }, ""),
        (Op::LoadRaw { ty: Type::Short, volatile: false, heap: None }, "(LJ)I"),
        (Op::StoreRaw { ty: Type::Ref, order: Order::Plain, heap: None }, "(LJL)V"),
        (Op::AtomicAdd, "(LJI)I (LJJ)J"),
        (Op::AtomicSwap, "(LJI)I (LJJ)J (LJL)L"),
        (Op::LoadField(NODE.next, false), "(L)L"),
        (Op::LoadField(NODE.kept, false), "()L"),
        (Op::StoreField(NODE.value, Order::Plain), "(LI)V"),
        (Op::StoreField(NODE.kept, Order::Plain), "(L)V"),
        (Op::Allocate(Form::Instance(NODE.class)), "()L"),
        (Op::NewMultiArray(NODE.class), "(I)L (II)L (III)L"),
        (Op::Publish, "()V (L)V"),
        (Op::NewArray(Type::Long), "(II)L"),
        (Op::Unlock(1), "(L)I"),
        (Op::MakeFault(Fault::NullPointer), "()L"),
        (Op::MakeFault(Fault::IndexOutOfBounds), "(II)L"),
    ];
    for (op, expected) in cases {
        assert_eq!(signatures_of(op, 3), expected, "{op:?}");
    }
    assert_eq!(signatures_of(Op::CompareAndExchange, 4), "(LJII)I (LJJJ)J (LJLL)L");
    assert_eq!(signatures_of(Op::CopyElements(Type::Int), 5), "(LILII)V");
    assert_eq!(signatures_of(Op::Kernel(Kernel::ARRAY_COPY), 5), "(LILII)J");
    assert_eq!(signatures_of(Op::Call { resumes: false }, 1), "(I)I (I)J (I)F (I)D (I)L (I)V");
}

#[test]
fn a_call_of_a_known_method_fits_its_descriptor() {
    let (Draft { mut graph, .. }, [long, object]) = Draft::new([Long, Ref]);
    let callee = graph.method(NODE.twice);
    let mut check = |args: &[Value], result| {
        let call = graph.add_node(Op::Call { resumes: false }, args, result, None);
        kinds::check_node(&graph, call)
    };
    assert_eq!(check(&[callee, long, object], Some(Int)), Ok(()));
    assert_eq!(check(&[callee, object], Some(Int)), Err("takes [Int, Long, Ref], but is given [Int, Ref]".into()));
    assert_eq!(check(&[callee, long, object], None), Err("gives Some(Int), but has the kind None".into()));
}

#[test]
fn only_an_instruction_of_its_shape_takes_a_vector() {
    let (four, eight) = (Shape { lane: Type::Int, count: 4 }, Shape { lane: Type::Int, count: 8 });
    let verdict_on = |user: Op| {
        let (mut draft, [x]) = Draft::new([Int]);
        let vector = draft.compute(Op::Vector(VectorOp::Splat, four), &[x], Int);
        let result = draft.compute(user, &[vector], Int);
        verify(&draft.finish(result))
    };
    assert_eq!(verdict_on(Op::Vector(VectorOp::Extract(0), four)), Ok(()));
    // The last gives a vector, which the return does not take.
    for user in [Op::Vector(VectorOp::Extract(0), eight), Op::Negate, Op::Vector(VectorOp::Resize, eight)] {
        assert!(verdict_on(user).is_err_and(|fault| fault.contains("takes the vectors")), "{user:?}");
    }
}
