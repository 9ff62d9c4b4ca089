//! The kinds of the operands and the result of each instruction. No match here has a `_` arm, so a new one must answer.

use lanner_bytecode::Kind::{Double, Float, Int, Long, Ref};
use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_vm::compiler::kernels::Kernel;
use lanner_vm::compiler::{Constant, Fault, FieldRef, Form};
use smallvec::SmallVec;

use super::{Verdict, vectors};
use crate::ssa::{End, Graph, Math, Node, Op, Value, VectorOp};

const INTEGERS: &[Kind] = &[Int, Long];
const FLOATING: &[Kind] = &[Double, Float];
const NUMBERS: &[Kind] = &[Int, Long, Float, Double];
/// What an atomic update can change.
const WORDS: &[Kind] = &[Int, Long, Ref];
const ANY: &[Kind] = &[Int, Long, Float, Double, Ref];

type Kinds = SmallVec<[Kind; 8]>;

struct Signature {
    operands: Kinds,
    result: Option<Kind>,
}

fn function(operands: &[Kind], result: Kind) -> Signature {
    Signature { operands: operands.into(), result: Some(result) }
}

fn procedure(operands: &[Kind]) -> Signature {
    Signature { operands: operands.into(), result: None }
}

/// For an instruction that serves a family of kinds: the one that is given, or else one that it would have taken.
fn among(family: &[Kind], given: Option<&Kind>) -> Kind {
    given.copied().filter(|kind| family.contains(kind)).unwrap_or(family[0])
}

fn kinds_of(graph: &Graph, values: &[Value]) -> Kinds {
    values.iter().map(|&value| graph.kind(value)).collect()
}

fn check_operands(wanted: &[Kind], given: &[Kind]) -> Verdict {
    if wanted == given { Ok(()) } else { Err(format!("takes {wanted:?}, but is given {given:?}")) }
}

/// Each of its operands has a result.
pub fn check_node(graph: &Graph, value: Value) -> Verdict {
    let node = &graph[value];
    let given = kinds_of(graph, &node.args);
    let wanted = signature(graph, node, &given)?;
    check_operands(&wanted.operands, &given)?;
    if wanted.result != node.kind {
        return Err(format!("gives {:?}, but has the kind {:?}", wanted.result, node.kind));
    }
    vectors::check_node(graph, node)
}

/// Each of its operands has a result.
pub fn check_end(graph: &Graph, end: &End) -> Verdict {
    let wanted: Kinds = match end {
        End::Unreachable | End::Deoptimize(..) => Kinds::new(),
        End::Jump(target, _) => graph[*target].parameters.iter().filter_map(|&it| graph[it].kind).collect(),
        End::Branch(..) | End::Switch(..) => Kinds::from_slice(&[Int]),
        End::Return(_) => graph.result.into_iter().collect(),
    };
    check_operands(&wanted, &kinds_of(graph, end.operands()))?;
    vectors::check_end(graph, end)
}

/// Where an instruction has several signatures, the one that is closest to what it is `given`.
fn signature(graph: &Graph, node: &Node, given: &[Kind]) -> Result<Signature, String> {
    let operand = |index: usize, family: &[Kind]| among(family, given.get(index));
    Ok(match node.op {
        Op::Parameter | Op::OsrLocal(_) => function(&[], among(ANY, node.kind.as_ref())),
        Op::Constant(Constant::Bits(_)) => function(&[], among(NUMBERS, node.kind.as_ref())),
        Op::Constant(Constant::Null | Constant::Object(_)) | Op::Virtual(_) => function(&[], Ref),
        Op::Class(_) | Op::Method(_) => function(&[], Int),

        Op::Binary(op) => {
            let kind = operand(0, family_of(op));
            function(&[kind, op.right_kind(kind)], kind)
        }
        Op::Exact(op) => {
            require_operator(op, &[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Div, BinaryOp::Rem])?;
            function(&[operand(0, INTEGERS); 2], operand(0, INTEGERS))
        }
        Op::Overflows(op) => {
            require_operator(op, &[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul])?;
            function(&[operand(0, INTEGERS); 2], Int)
        }
        Op::Negate => function(&[operand(0, NUMBERS)], operand(0, NUMBERS)),
        Op::Convert(Type::Boolean | Type::Byte | Type::Char | Type::Short) => function(&[Int], Int),
        Op::Convert(to @ (Type::Int | Type::Long | Type::Float | Type::Double)) => {
            function(&[operand(0, NUMBERS)], to.kind())
        }
        Op::Convert(Type::Ref) => return Err("converts to a reference".into()),
        Op::Compare(_) => function(&[operand(0, NUMBERS); 2], Int),
        Op::Test(Condition::Eq | Condition::Ne, _) => function(&[operand(0, ANY); 2], Int),
        Op::Test(Condition::Lt | Condition::Le | Condition::Gt | Condition::Ge, _) => {
            function(&[operand(0, NUMBERS); 2], Int)
        }
        Op::InBounds => function(&[operand(0, INTEGERS); 2], Int),
        Op::Select => function(&[Int, operand(1, ANY), operand(1, ANY)], operand(1, ANY)),
        Op::Math(math) => of_math(math, given.first()),

        Op::ClassOf | Op::ArrayLength | Op::IdentityHash => function(&[Ref], Int),
        Op::ClassFact(_) => function(&[Int], Int),
        Op::ElementClass | Op::ArrayClass | Op::IsInitialized | Op::HasFinalizer | Op::SelectMethod(_) => {
            function(&[Int], Int)
        }
        Op::Mirror => function(&[Int], Ref),
        Op::IsSubtype | Op::SelectDynamically => function(&[Int, Int], Int),
        Op::IsInstance(_) => function(&[Ref, Int], Int),
        Op::CurrentThread | Op::LoadThreadRoot(_) | Op::PendingException => function(&[], Ref),
        Op::StoreThreadRoot(_) => procedure(&[Ref]),

        Op::LoadField(field, _) => function(holder_of(field), field.ty.kind()),
        Op::StoreField(field, _) if field.access.is_static() => procedure(&[field.ty.kind()]),
        Op::StoreField(field, _) => procedure(&[Ref, field.ty.kind()]),
        Op::LoadElement { array, ty } => function(&[Ref, operand(1, INTEGERS)], element_kind(array, ty)?),
        Op::StoreElement { array, ty } => procedure(&[Ref, operand(1, INTEGERS), element_kind(array, ty)?]),
        Op::RestOfLine(_) => function(&[Ref, Long], Long),
        Op::CopyElements(_) => procedure(&[Ref, Int, Ref, Int, Int]),
        Op::SameBytes => function(&[Ref, Ref], Int),
        Op::LoadRaw { ty, .. } => function(&[Ref, Long], ty.kind()),
        Op::StoreRaw { ty, .. } => procedure(&[Ref, Long, ty.kind()]),
        Op::CompareAndExchange => function(&[Ref, Long, operand(2, WORDS), operand(2, WORDS)], operand(2, WORDS)),
        Op::AtomicAdd => function(&[Ref, Long, operand(2, INTEGERS)], operand(2, INTEGERS)),
        Op::AtomicSwap => function(&[Ref, Long, operand(2, WORDS)], operand(2, WORDS)),
        Op::Kernel(kernel) => of_kernel(kernel, given),

        Op::Vector(op, shape) => Signature {
            operands: vectors::operands(graph, node, op, shape).into_iter().map(vectors::Operand::kind).collect(),
            result: match op {
                VectorOp::Store(_) | VectorOp::Scatter => None,
                _ => Some(if op == VectorOp::ToBits { Long } else { shape.lane.kind() }),
            },
        },
        Op::BoxVector(boxing) => function(&[boxing.shape.lane.kind()], Ref),
        Op::UnboxVector(boxing) => function(&[Ref], boxing.shape.lane.kind()),

        Op::Allocate(Form::Box(cache)) => function(&[cache.value.ty.kind()], Ref),
        Op::Allocate(Form::Instance(_) | Form::Array(..)) | Op::New(_) => function(&[], Ref),
        Op::NewArray(_) => function(&[Int, Int], Ref),
        Op::NewMultiArray(_) => function(&Kinds::from_elem(Int, given.len().max(1)), Ref),
        Op::Clone => function(&[Ref], Ref),
        Op::Unlock(_) => function(&[Ref], Int),
        Op::KeepAlive | Op::RegisterFinalizer | Op::Lock | Op::Relock(_) | Op::Throw => procedure(&[Ref]),
        Op::Consume => procedure(&[operand(0, ANY)]),
        Op::Publish | Op::UnlockTop => procedure(if given.is_empty() { &[] } else { &[Ref] }),
        Op::Initialize | Op::Guard(..) => procedure(&[Int]),
        Op::Fence(_) | Op::Pause | Op::CheckStack | Op::Poll | Op::ClearException => procedure(&[]),
        Op::Call { .. } if given.first() == Some(&Long) => of_c_call(&[Long, Long, Long, Int], node, given),
        Op::CallCritical => of_c_call(&[Long], node, given),
        Op::Call { .. } => of_call(graph, node, given),
        Op::MakeFault(fault) => function(details_of(fault), Ref),
    })
}

fn family_of(op: BinaryOp) -> &'static [Kind] {
    use BinaryOp::*;
    match op {
        Add | Sub | Mul | Div | Rem => NUMBERS,
        Shl | Shr | Ushr | And | Or | Xor => INTEGERS,
    }
}

fn require_operator(op: BinaryOp, allowed: &[BinaryOp]) -> Verdict {
    if allowed.contains(&op) { Ok(()) } else { Err(format!("exists only for {allowed:?}")) }
}

fn holder_of(field: FieldRef) -> &'static [Kind] {
    if field.access.is_static() { &[] } else { &[Ref] }
}

/// Only a string's bytes are accessed as another type.
fn element_kind(array: Type, ty: Type) -> Result<Kind, String> {
    if array == ty || (array, ty) == (Type::Byte, Type::Char) {
        Ok(ty.kind())
    } else {
        Err(format!("takes the elements of an array of {array:?} for {ty:?}"))
    }
}

fn of_math(math: Math, first: Option<&Kind>) -> Signature {
    let (number, integer, floating) = (among(NUMBERS, first), among(INTEGERS, first), among(FLOATING, first));
    match math {
        Math::Sqrt | Math::Floor | Math::Ceil | Math::Rint => function(&[Double], Double),
        Math::Min | Math::Max => function(&[number; 2], number),
        Math::Abs => function(&[number], number),
        Math::RoundHalfUp | Math::Signum => function(&[floating], floating),
        Math::CopySign => function(&[floating; 2], floating),
        Math::MultiplyHigh | Math::UnsignedMultiplyHigh => function(&[Long, Long], Long),
        Math::FusedMultiplyAdd => function(&[floating; 3], floating),
        Math::RawBits => match number {
            Int | Ref => function(&[Int], Float),
            Float => function(&[Float], Int),
            Long => function(&[Long], Double),
            Double => function(&[Double], Long),
        },
        Math::BitCount | Math::LeadingZeros | Math::TrailingZeros => function(&[integer], Int),
        Math::ReverseBytes | Math::ReverseBits => function(&[integer], integer),
        Math::CompressBits | Math::ExpandBits => function(&[integer; 2], integer),
        Math::FromHalf => function(&[Int], Float),
        Math::ToHalf => function(&[Float], Int),
    }
}

/// Its method's parameters, after the receiver if it has one, or the field that stands for that: a class or an array.
fn of_kernel(kernel: Kernel, given: &[Kind]) -> Signature {
    let mut operands: Kinds = kernel.signature().parameters().map(Type::kind).collect();
    if kernel.receiver_field().is_some() {
        operands.insert(0, among(&[Ref, Int], given.first()));
    } else if given.len() > operands.len() {
        operands.insert(0, Ref);
    }
    Signature { operands, result: Some(Long) }
}

/// Of a callee that is selected at run time, the graph says only that it is a method.
fn of_call(graph: &Graph, call: &Node, given: &[Kind]) -> Signature {
    let mut operands = Kinds::from_slice(&[Int]);
    if let Some(Op::Method(method)) = call.args.first().map(|&callee| graph[callee].op) {
        operands.extend_from_slice(&method.arguments);
        return Signature { operands, result: method.result.map(Type::kind) };
    }
    operands.extend(given.iter().skip(1).copied());
    Signature { operands, result: call.kind }
}

fn of_c_call(leading: &[Kind], call: &Node, given: &[Kind]) -> Signature {
    Signature { operands: leading.iter().chain(given.iter().skip(leading.len())).copied().collect(), result: call.kind }
}

fn details_of(fault: Fault) -> &'static [Kind] {
    match fault {
        Fault::NullPointer | Fault::DivisionByZero | Fault::IllegalMonitorState => &[],
        Fault::ArrayStore => &[Int],
        Fault::IndexOutOfBounds | Fault::ClassCast | Fault::NotImplemented | Fault::ForeignReceiver => &[Int, Int],
    }
}
