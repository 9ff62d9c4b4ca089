use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_vm::compiler::Constant;

use crate::ssa::testing::Sketch;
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
    let (Sketch { mut graph, .. }, [int, long]) = Sketch::new([Kind::Int, Kind::Long]);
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
    let (Sketch { mut graph, .. }, [x]) = Sketch::new([Kind::Int]);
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
    let (Sketch { mut graph, .. }, [x]) = Sketch::new([Kind::Double]);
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
    let (mut sketch, [int, float]) = Sketch::new([Kind::Int, Kind::Float]);
    let byte = sketch.compute(Op::Convert(Type::Byte), &[int], Kind::Int);
    let [widened, rounded] = [int, float].map(|value| sketch.compute(Op::Convert(Type::Long), &[value], Kind::Long));
    let mut convert = |value, to| fold(&mut sketch.graph, Op::Convert(to), &[value], Kind::Int);
    assert_eq!(convert(byte, Type::Byte), Some(byte));
    assert_eq!(convert(byte, Type::Char), None);
    assert_eq!(convert(widened, Type::Int), Some(int));
    assert_eq!(convert(rounded, Type::Int), None);
}

#[test]
fn a_length_is_not_negative_but_may_be_zero() {
    let (mut sketch, [array]) = Sketch::new([Kind::Ref]);
    let (length, zero) = (sketch.compute(Op::ArrayLength, &[array], Kind::Int), sketch.int(0));
    let mut test = |condition| fold(&mut sketch.graph, Op::Test(condition, false), &[length, zero], Kind::Int);
    assert_eq!(test(Condition::Lt), Some(zero));
    assert_eq!(test(Condition::Le), None);
}
