//! Which operands of an instruction are vectors, and of which shape. `kinds` checks the others.

use lanner_bytecode::Kind::{Long, Ref};
use lanner_bytecode::{Kind, Type};

use super::Verdict;
use crate::ssa::{End, Graph, Node, Op, Shape, Value, VectorOp};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Scalar(Kind),
    Vector(Shape),
}

impl Operand {
    pub fn kind(self) -> Kind {
        match self {
            Operand::Scalar(kind) => kind,
            Operand::Vector(shape) => shape.lane.kind(),
        }
    }

    fn shape(self) -> Option<Shape> {
        if let Operand::Vector(shape) = self { Some(shape) } else { None }
    }
}

/// Where an instruction takes several shapes, the one that is closest to what `node` is given.
pub fn operands(graph: &Graph, node: &Node, op: VectorOp, shape: Shape) -> Vec<Operand> {
    use Operand::{Scalar, Vector};
    let (own, lane, mask) = (Vector(shape), Scalar(shape.lane.kind()), Vector(shape.mask()));
    let first = node.args.first().and_then(|&it| graph[it].shape).unwrap_or(shape);
    let (address, ints) = ([Scalar(Ref), Scalar(Long)], Vector(shape.with_lane(Type::Int)));
    let maybe_masked = |plain: &[Operand]| [plain, &[mask][..usize::from(node.args.len() > plain.len())]].concat();
    match op {
        VectorOp::Build => vec![lane; shape.count.into()],
        VectorOp::Splat => vec![lane],
        VectorOp::Lanewise(function) => vec![own; function.operands()],
        VectorOp::Compare { .. } => vec![Vector(shape.with_lane(first.lane)); 2],
        VectorOp::Blend => vec![mask, own, own],
        VectorOp::Reduce(_) | VectorOp::Extract(_) => vec![own],
        VectorOp::Insert(_) => vec![own, lane],
        VectorOp::Convert(_) => vec![Vector(shape.with_lane(first.lane))],
        VectorOp::Reinterpret => vec![if first.bytes() == shape.bytes() { Vector(first) } else { own }],
        VectorOp::Resize => vec![Vector(first.with_lane(shape.lane))],
        VectorOp::Permute => vec![own, Vector(shape.integral())],
        VectorOp::Compress | VectorOp::Expand => vec![own, mask],
        VectorOp::ToBits => vec![mask],
        VectorOp::FromBits => vec![Scalar(Long)],
        VectorOp::Load(_) => maybe_masked(&address),
        VectorOp::Store(_) => maybe_masked(&[address[0], address[1], own]),
        VectorOp::Gather => [&address[..], &[ints, mask]].concat(),
        VectorOp::Scatter => [&address[..], &[ints, own, mask]].concat(),
    }
}

fn check_shapes(graph: &Graph, wanted: &[Option<Shape>], values: &[Value]) -> Verdict {
    let given = || values.iter().map(|&value| graph[value].shape);
    match given().enumerate().all(|(index, shape)| shape == wanted.get(index).copied().flatten()) {
        true => Ok(()),
        false => Err(format!("takes the vectors {wanted:?}, but is given {:?}", Vec::from_iter(given()))),
    }
}

pub fn check_node(graph: &Graph, node: &Node) -> Verdict {
    let wanted = match node.op {
        Op::Vector(op, shape) => operands(graph, node, op, shape).into_iter().map(Operand::shape).collect(),
        Op::BoxVector(boxing) => vec![Some(boxing.shape)],
        _ => Vec::new(),
    };
    check_shapes(graph, &wanted, &node.args)
}

pub fn check_end(graph: &Graph, end: &End) -> Verdict {
    let wanted = match end {
        End::Jump(target, _) => graph[*target].parameters.iter().map(|&it| graph[it].shape).collect(),
        _ => Vec::new(),
    };
    check_shapes(graph, &wanted, end.operands())
}
