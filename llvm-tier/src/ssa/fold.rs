//! Constant folding, and the identities that decide branches or expose loop counters.

use std::cmp::Ordering;

use lanner_bytecode::{BinaryOp, Condition, Kind, Type, arithmetic};
use lanner_vm::compiler::{Constant, Form};

use super::{Graph, Math, Op, Value};

/// An existing value or a constant that equals the instruction.
pub fn fold(graph: &mut Graph, op: Op, args: &[Value], kind: Kind) -> Option<Value> {
    if let Some(same) = identity(graph, op, args, kind) {
        return Some(same);
    }
    if let Some(class) = known_class(graph, op, args) {
        return Some(graph.class(class));
    }
    if let Op::SelectMethod(resolved) = op {
        let class = graph.as_class(args[0]).filter(|class| class.is_subtype_of(resolved.holder))?;
        return Some(graph.method(class.select(resolved)?.original()));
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
            (Add | Or | Xor, Some(0), _) | (Mul, Some(1), _) | (And, Some(-1), _) => Some(args[1]),
            (And, _, Some(-1)) | (And | Mul, Some(0), _) => Some(args[0]),
            (And | Mul, _, Some(0)) => Some(args[1]),
            (And | Or, ..) if args[0] == args[1] => Some(args[0]),
            _ => None,
        },
        Op::UnboxVector(boxing) if graph[args[0]].op == Op::BoxVector(boxing) => Some(graph[args[0]].args[0]),
        Op::Math(Math::RawBits) if graph[args[0]].op == op => Some(graph[args[0]].args[0]),
        Op::Select => integer(0).map(|truth| args[if truth != 0 { 1 } else { 2 }]),
        Op::Convert(to) if is_narrowed(graph, args[0], to) => Some(args[0]),
        Op::Convert(Type::Int) if graph[args[0]].op == Op::Convert(Type::Long) => {
            Some(graph[args[0]].args[0]).filter(|&original| graph.kind(original) == Kind::Int)
        }
        Op::ArrayLength if matches!(graph[args[0]].op, Op::NewArray(_)) => Some(graph[args[0]].args[1]),
        Op::Test(Condition::Ne, _) if graph[args[0]].op.is_condition() && integer(1) == Some(0) => Some(args[0]),
        _ => None,
    }
}

/// Whether a store as `to` and a load from there would give the value back.
pub fn is_narrowed(graph: &Graph, value: Value, to: Type) -> bool {
    match graph[value].op {
        _ if Type::from(graph.kind(value)) == to => true,
        Op::Convert(ty) | Op::LoadElement { ty, .. } => ty == to,
        Op::LoadField(field, _) => field.ty == to,
        Op::Constant(Constant::Bits(0 | 1)) => graph.kind(value) == to.kind(),
        op => op.is_condition() && to.kind() == Kind::Int,
    }
}

fn known_class(graph: &Graph, op: Op, args: &[Value]) -> Option<lanner_vm::compiler::ClassRef> {
    match (op, graph[*args.first()?].op) {
        (Op::ClassOf, _) => graph.evident_class(args[0]),
        (Op::ElementClass, Op::Class(class)) => class.element_class(),
        _ => None,
    }
}

fn evaluate(graph: &Graph, op: Op, args: &[Value], kind: Kind) -> Option<u64> {
    let bits = |index: usize| graph.as_bits(args[index]);
    let integer = |index: usize| graph.as_integer(args[index]);
    let ordering = || Some(arithmetic::compare(graph.kind(args[0]), bits(0)?, bits(1)?));
    Some(match op {
        Op::Binary(BinaryOp::Sub | BinaryOp::Xor) if args[0] == args[1] && !kind.is_floating() => 0,
        Op::Binary(op) | Op::Exact(op) => arithmetic::binary(kind, op, bits(0)?, bits(1)?)?,
        Op::ClassFact(fact) => graph.as_class(args[0])?.fact(fact).into(),
        Op::ArrayLength => match graph[args[0]].op {
            Op::Allocate(Form::Array(_, length)) | Op::Virtual(Form::Array(_, length)) => length.into(),
            _ => return None,
        },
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
        Op::HasFinalizer => graph.as_class(args[0])?.has_finalizer.into(),
        Op::IsSubtype => graph.as_class(args[0])?.is_subtype_of(graph.as_class(args[1])?).into(),
        Op::IsInstance(if_null) if graph.is_null(args[0]) => if_null.into(),
        Op::IsInstance(_) => graph.evident_class(args[0])?.is_subtype_of(graph.as_class(args[1])?).into(),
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
    let is_object = |value: Value| graph[value].op.is_fresh() || graph.evident_class(value).is_some();
    let differ = (is_named(left) && is_named(right))
        || (is_object(left) && graph.is_null(right))
        || (graph[left].op.is_fresh() && (graph[right].op.is_fresh() || is_named(right)));
    if graph[left].op == Op::ArrayLength && graph.is_zero(right) && matches!(condition, Condition::Lt | Condition::Ge) {
        return Some(condition == Condition::Ge);
    }
    (asks_equality && differ).then_some(condition == Condition::Ne)
}
