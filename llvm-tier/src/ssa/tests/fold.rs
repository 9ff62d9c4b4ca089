use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_vm::compiler::{Constant, Form};
use lanner_vm::samples::Sketch;

use crate::ssa::testing::Draft;
use crate::ssa::testing::classes::NODE;
use crate::ssa::testing::evaluator::calculate;
use crate::ssa::testing::programs::{CONDITIONS, OPERATORS};
use crate::ssa::{Graph, Math, Op, Value, fold};

const EDGES: [i64; 9] = [0, 1, -1, 2, 32, 64, i32::MIN as i64, i32::MAX as i64, i64::MIN];

fn double(graph: &mut Graph, number: f64) -> Value {
    graph.constant(Kind::Double, Constant::Bits(number.to_bits()))
}

/// Folds with each choice of constants and a variable for the operands. Whatever folds must be right for every value of
/// the variable, and constants alone must fold.
fn check_all_pairs(op: Op, operands: [Kind; 2], result: Kind) {
    let (Draft { mut graph, .. }, [int, long]) = Draft::new([Kind::Int, Kind::Long]);
    let [lefts, rights] = operands.map(|kind| {
        let variable = if kind == Kind::Int { int } else { long };
        [&EDGES.map(|number| graph.integer(kind, number))[..], &[variable]].concat()
    });
    for args in lefts.iter().flat_map(|&left| rights.iter().map(move |&right| [left, right])) {
        let folded = fold(&mut graph, op, &args, result);
        for number in EDGES {
            let read = |value: Value| {
                graph.as_integer(value).unwrap_or(if value == int { (number as i32).into() } else { number })
            };
            if matches!(op, Op::Binary(op) if op.faults_on_zero(result)) && read(args[1]) == 0 {
                assert!(folded.is_none() || !graph.is_zero(args[1]), "{op:?} by 0 has been folded");
            } else if let Some(folded) = folded {
                assert_eq!(graph.kind(folded), result);
                assert_eq!(read(folded), calculate(op, result, &args.map(read)), "{op:?} of {:?}", args.map(read));
            } else {
                assert!(args.contains(&int) || args.contains(&long), "{op:?} of {:?} stays", args.map(read));
            }
        }
    }
}

#[test]
fn what_is_folded_equals_the_instruction_at_the_edges_of_ints_and_longs() {
    for kind in [Kind::Int, Kind::Long] {
        for &op in OPERATORS {
            check_all_pairs(Op::Binary(op), [kind, op.right_kind(kind)], kind);
        }
        for &condition in CONDITIONS {
            check_all_pairs(Op::Test(condition, false), [kind; 2], Kind::Int);
        }
        for op in [Op::Compare(0), Op::InBounds] {
            check_all_pairs(op, [kind; 2], Kind::Int);
        }
        for math in [Math::Min, Math::Max] {
            check_all_pairs(Op::Math(math), [kind; 2], kind);
        }
    }
}

#[test]
fn an_identity_of_integers_gives_an_operand_or_a_constant() {
    let (Draft { mut graph, .. }, [x]) = Draft::new([Kind::Int]);
    let [zero, one] = [0, 1].map(|number| graph.int(number));
    let cases = [
        (Op::Binary(BinaryOp::Add), [x, zero], Some(x)),
        (Op::Binary(BinaryOp::Mul), [one, x], Some(x)),
        (Op::Binary(BinaryOp::And), [x, zero], Some(zero)),
        (Op::Binary(BinaryOp::Xor), [x, x], Some(zero)),
        (Op::Test(Condition::Le, false), [x, x], Some(one)),
        (Op::Binary(BinaryOp::Sub), [zero, x], None),
    ];
    for (op, args, expected) in cases {
        assert_eq!(fold(&mut graph, op, &args, Kind::Int), expected, "{op:?}");
    }
}

#[test]
fn no_identity_is_used_that_nan_or_negative_zero_would_break() {
    let (Draft { mut graph, .. }, [x]) = Draft::new([Kind::Double]);
    let zero = double(&mut graph, 0.0);
    assert_eq!(fold(&mut graph, Op::Binary(BinaryOp::Add), &[x, zero], Kind::Double), None);
    assert_eq!(fold(&mut graph, Op::Binary(BinaryOp::Mul), &[x, zero], Kind::Double), None);
    assert_eq!(fold(&mut graph, Op::Binary(BinaryOp::Sub), &[x, x], Kind::Double), None);
    assert_eq!(fold(&mut graph, Op::Test(Condition::Eq, false), &[x, x], Kind::Int), None);
}

#[test]
fn a_comparison_with_nan_gives_the_answer_that_the_instruction_carries() {
    let mut graph = Graph::new(None);
    let args = [double(&mut graph, f64::NAN), double(&mut graph, 1.0)];
    let cases = [
        (Op::Compare(-1), -1),
        (Op::Compare(1), 1),
        (Op::Test(Condition::Lt, true), 1),
        (Op::Test(Condition::Ne, false), 0),
    ];
    for (op, expected) in cases {
        assert_eq!(fold(&mut graph, op, &args, Kind::Int), Some(graph.int(expected)), "{op:?}");
    }
}

#[test]
fn a_conversion_goes_only_if_it_changes_nothing() {
    let (mut draft, [int, float]) = Draft::new([Kind::Int, Kind::Float]);
    let byte = draft.compute(Op::Convert(Type::Byte), &[int], Kind::Int);
    let [widened, rounded] = [int, float].map(|value| draft.compute(Op::Convert(Type::Long), &[value], Kind::Long));
    let mut convert = |value, to| fold(&mut draft.graph, Op::Convert(to), &[value], Kind::Int);
    assert_eq!(convert(byte, Type::Byte), Some(byte));
    assert_eq!(convert(byte, Type::Char), None);
    assert_eq!(convert(widened, Type::Int), Some(int));
    assert_eq!(convert(rounded, Type::Int), None);
}

#[test]
fn a_length_is_not_negative_but_may_be_zero() {
    let (mut draft, [array]) = Draft::new([Kind::Ref]);
    let (length, zero) = (draft.compute(Op::ArrayLength, &[array], Kind::Int), draft.int(0));
    let mut test = |condition| fold(&mut draft.graph, Op::Test(condition, false), &[length, zero], Kind::Int);
    assert_eq!(test(Condition::Lt), Some(zero));
    assert_eq!(test(Condition::Le), None);
}

#[test]
fn a_new_object_has_a_known_class_and_is_neither_null_nor_another_new_one() {
    let (mut draft, [given]) = Draft::new([Kind::Ref]);
    let [first, second] = [(); 2].map(|()| draft.compute(Op::Allocate(Form::Instance(NODE.class)), &[], Kind::Ref));
    let graph = &mut draft.graph;
    let [node, object, unrelated] =
        [NODE.class, Sketch::object(), Sketch::class("Unrelated").define()].map(|it| graph.class(it));
    let (null, no, yes, is_same) = (graph.null(), graph.int(0), graph.int(1), Op::Test(Condition::Eq, false));
    assert_eq!(fold(graph, Op::ClassOf, &[first], Kind::Int), Some(node));
    let cases = [
        (Op::IsInstance(false), [first, object], Some(yes)),
        (Op::IsInstance(true), [first, unrelated], Some(no)),
        (Op::IsInstance(true), [null, unrelated], Some(yes)),
        (Op::IsInstance(false), [given, node], None),
        (Op::IsSubtype, [object, node], Some(no)),
        (is_same, [first, null], Some(no)),
        (is_same, [first, second], Some(no)),
        (is_same, [given, null], None),
    ];
    for (op, args, expected) in cases {
        assert_eq!(fold(graph, op, &args, Kind::Int), expected, "{op:?} of {args:?}");
    }
}
