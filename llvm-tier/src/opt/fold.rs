//! Constant folding, and the identities that decide branches or expose loop counters.

use std::cmp::Ordering;

use lanner_bytecode::{BinaryOp, Condition, Kind, Type, arithmetic};
use lanner_vm::jit::Constant;

use crate::ssa::{Graph, Math, Op, Value};

/// An existing value or a constant that equals the instruction.
pub fn fold(graph: &mut Graph, op: Op, args: &[Value], kind: Kind) -> Option<Value> {
    if let Some(same) = identity(graph, op, args, kind) {
        return Some(same);
    }
    if let Some(class) = known_class(graph, op, args) {
        return Some(graph.class(class));
    }
    let bits = evaluate(graph, op, args, kind)?;
    Some(graph.constant(kind, Constant::Bits(bits)))
}

fn identity(graph: &Graph, op: Op, args: &[Value], kind: Kind) -> Option<Value> {
    use BinaryOp::*;
    let integer = |index: usize| graph.as_integer(args[index]);
    match op {
        Op::Binary(_) if kind.is_floating() => None,
        Op::Binary(op) => match (op, integer(0), integer(1)) {
            (Add | Sub | Or | Xor | Shl | Shr | Ushr, _, Some(0)) | (Mul | Div, _, Some(1)) => Some(args[0]),
            (Add | Or | Xor, Some(0), _) | (Mul, Some(1), _) => Some(args[1]),
            _ => None,
        },
        Op::Select => integer(0).map(|truth| args[if truth != 0 { 1 } else { 2 }]),
        Op::Convert(to) => is_narrowed(graph, args[0], to).then_some(args[0]),
        Op::ArrayLength if matches!(graph[args[0]].op, Op::NewArray(_)) => Some(graph[args[0]].args[0]),
        _ => None,
    }
}

fn is_narrowed(graph: &Graph, value: Value, to: Type) -> bool {
    match graph[value].op {
        _ if Type::from(graph.kind(value)) == to => true,
        Op::Convert(ty) | Op::LoadElement { ty, .. } => ty == to,
        Op::LoadField(field, _) => field.ty == to,
        op => op.is_condition() && to.kind() == Kind::Int,
    }
}

fn known_class(graph: &Graph, op: Op, args: &[Value]) -> Option<lanner_vm::class::ClassRef> {
    match (op, graph[*args.first()?].op) {
        (Op::ClassOf, Op::New(class) | Op::NewArray(class) | Op::NewMultiArray(class)) => Some(class),
        (Op::ClassOf, Op::Constant(Constant::Object(object))) => Some(object.class),
        (Op::ElementClass, Op::Class(class)) => class.element_class(),
        _ => None,
    }
}

fn evaluate(graph: &Graph, op: Op, args: &[Value], kind: Kind) -> Option<u64> {
    let bits = |index: usize| graph.as_bits(args[index]);
    let integer = |index: usize| graph.as_integer(args[index]);
    let ordering = || Some(arithmetic::compare(graph.kind(args[0]), bits(0)?, bits(1)?));
    Some(match op {
        Op::Binary(op) => arithmetic::binary(kind, op, bits(0)?, bits(1)?)?,
        Op::Negate => arithmetic::negate(kind, bits(0)?),
        Op::Convert(to) => arithmetic::convert(graph.kind(args[0]), to, bits(0)?),
        Op::Compare(if_nan) => ordering()?.map_or(if_nan, |ordering| ordering as i8) as u64,
        Op::Test(condition, if_nan) => match ordering() {
            Some(ordering) => ordering.map_or(if_nan, |ordering| condition.holds(ordering)).into(),
            None => test_identities(graph, condition, args[0], args[1])?.into(),
        },
        Op::InBounds => (0..integer(1)?).contains(&integer(0)?).into(),
        Op::Math(Math::Min) => integer(0)?.min(integer(1)?) as u64,
        Op::Math(Math::Max) => integer(0)?.max(integer(1)?) as u64,
        Op::Math(Math::RawBits) => bits(0)?,
        Op::IsSubtype => graph.as_class(args[0])?.is_subtype_of(graph.as_class(args[1])?).into(),
        Op::IsInstance(if_null) if graph.is_null(args[0]) => if_null.into(),
        _ => return None,
    })
}

/// Constants are interned, so two different ones name different things.
fn test_identities(graph: &Graph, condition: Condition, left: Value, right: Value) -> Option<bool> {
    if left == right && !graph.kind(left).is_floating() {
        return Some(condition.holds(Ordering::Equal));
    }
    let is_named = |value: Value| graph[value].op.is_constant();
    let asks_equality = matches!(condition, Condition::Eq | Condition::Ne);
    (asks_equality && is_named(left) && is_named(right)).then_some(condition == Condition::Ne)
}
