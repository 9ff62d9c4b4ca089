//! Random programs of integer arithmetic, array accesses, branches and loops, and their graphs.
//!
//! A graph is as wasteful as it can be, to leave work for the passes: nothing is folded, and every variable is a parameter
//! wherever paths meet.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::evaluator::Input;
use super::{LOAD_INT, STORE_INT, Sketch};
use crate::ssa::{Block, Edge, End, Graph, Math, Op, Value};

const VARIABLES: usize = 3;
const ARRAYS: usize = 2;
/// What a program returns when a check fails.
const FAILED: i32 = -99;

pub const OPERATORS: &[BinaryOp] = {
    use BinaryOp::*;
    &[Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor]
};
pub const CONDITIONS: &[Condition] = {
    use Condition::*;
    &[Eq, Ne, Lt, Ge, Gt, Le]
};

#[derive(Clone, Debug)]
pub enum Expression {
    Constant(i32),
    Variable(usize),
    Length(usize),
    Element(usize, Box<Index>),
    Binary(BinaryOp, Box<[Expression; 2]>),
    /// The same in longs, of which it keeps the low half.
    Wide(BinaryOp, Box<[Expression; 2]>),
    Narrow(Type, Box<Expression>),
    Test(Condition, Box<[Expression; 2]>),
    Min(Box<[Expression; 2]>),
    Select(Box<[Expression; 3]>),
}

#[derive(Clone, Debug)]
pub struct Index {
    value: Expression,
    /// To the size of the smallest array, so that most runs get past it.
    is_masked: bool,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Assign(usize, Expression),
    Store(usize, Index, Expression),
    If(Condition, [Expression; 2], [Vec<Statement>; 2]),
    /// The cases 0 and 1, and the default.
    Switch(Expression, [Vec<Statement>; 3]),
    /// `for (counter = start; counter has not passed start + (length & 7) * stride; counter += stride) body`
    Loop {
        counter: usize,
        start: Expression,
        length: Expression,
        stride: i32,
        body: Vec<Statement>,
    },
}

/// Mostly those at which identities hold and sums wrap.
pub fn numbers() -> impl Strategy<Value = i32> {
    prop_oneof![6 => -2..4, 1 => select(&[i32::MIN, i32::MAX, i32::MAX - 3, 31, 32, 128, 1 << 16][..]), 1 => any::<i32>()]
}

fn indices(values: impl Strategy<Value = Expression>) -> impl Strategy<Value = Index> {
    (values, prop::bool::weighted(0.8)).prop_map(|(value, is_masked)| Index { value, is_masked })
}

fn leaves() -> impl Strategy<Value = Expression> {
    prop_oneof![
        3 => numbers().prop_map(Expression::Constant),
        5 => (0..VARIABLES).prop_map(Expression::Variable),
        1 => (0..ARRAYS).prop_map(Expression::Length),
    ]
}

fn expressions() -> BoxedStrategy<Expression> {
    let nested = leaves().prop_recursive(2, 6, 2, |inner| {
        let pair = || [inner.clone(), inner.clone()].prop_map(Box::new);
        let narrow_types = select(&[Type::Boolean, Type::Byte, Type::Char, Type::Short][..]);
        prop_oneof![
            4 => (select(OPERATORS), pair()).prop_map(|(op, pair)| Expression::Binary(op, pair)),
            4 => (0..ARRAYS, indices(leaves())).prop_map(|(array, index)| Expression::Element(array, index.into())),
            1 => (select(OPERATORS), pair()).prop_map(|(op, pair)| Expression::Wide(op, pair)),
            1 => (narrow_types, inner.clone()).prop_map(|(ty, value)| Expression::Narrow(ty, value.into())),
            2 => (select(CONDITIONS), pair()).prop_map(|(condition, pair)| Expression::Test(condition, pair)),
            1 => pair().prop_map(Expression::Min),
            1 => [inner.clone(), inner.clone(), inner.clone()].prop_map(|parts| Expression::Select(parts.into())),
        ]
    });
    nested.boxed()
}

pub fn programs() -> impl Strategy<Value = Vec<Statement>> {
    let value = expressions();
    let simple = prop_oneof![
        (0..VARIABLES, value.clone()).prop_map(|(variable, value)| Statement::Assign(variable, value)),
        (0..ARRAYS, indices(leaves()), value.clone())
            .prop_map(|(array, index, value)| Statement::Store(array, index, value)),
    ];
    let statement = simple.prop_recursive(3, 12, 2, move |inner| {
        let body = || vec(inner.clone(), 0..3);
        let header = (0..VARIABLES, leaves(), leaves(), select(&[1, 1, -1, 2, -3][..]));
        prop_oneof![
            3 => (select(CONDITIONS), [value.clone(), value.clone()], [body(), body()])
                .prop_map(|(condition, operands, sides)| Statement::If(condition, operands, sides)),
            1 => (leaves(), [body(), body(), body()]).prop_map(|(key, cases)| Statement::Switch(key, cases)),
            3 => (header, body()).prop_map(|((counter, start, length, stride), body)| {
                Statement::Loop { counter, start, length, stride, body }
            }),
        ]
    });
    vec(statement, 1..6)
}

/// The two arrays may be one.
pub fn inputs() -> impl Strategy<Value = Input> {
    (vec(numbers(), VARIABLES), 0..ARRAYS as i64, vec(vec(numbers(), 4..12), ARRAYS)).prop_map(
        |(ints, second, arrays)| Input {
            arguments: ints.into_iter().map(i64::from).chain([0, second]).collect(),
            arrays,
        },
    )
}

/// It returns a hash of its variables.
pub fn graph_of(program: &[Statement]) -> Graph {
    let (sketch, [a, b, c, first, second]) = Sketch::new([Kind::Int, Kind::Int, Kind::Int, Kind::Ref, Kind::Ref]);
    let mut writer = Writer { sketch, variables: [a, b, c], arrays: [first, second] };
    writer.statements(program);
    let Writer { mut sketch, variables, .. } = writer;
    let (mut hash, factor) = (variables[0], sketch.int(31));
    for &variable in &variables[1..] {
        let scaled = sketch.binary(BinaryOp::Mul, hash, factor);
        hash = sketch.binary(BinaryOp::Add, scaled, variable);
    }
    sketch.finish(hash)
}

struct Writer {
    sketch: Sketch,
    variables: [Value; VARIABLES],
    arrays: [Value; ARRAYS],
}

impl Writer {
    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(variable, value) => self.variables[*variable] = self.expression(value),
            Statement::Store(array, index, value) => {
                let args = [self.arrays[*array], self.checked_index(*array, index), self.expression(value)];
                self.sketch.perform(STORE_INT, &args);
            }
            Statement::If(condition, operands, sides) => {
                let [left, right] = self.operands(operands);
                let test = self.sketch.test(*condition, left, right);
                let otherwise = self.sketch.branch(test);
                self.alternatives(&[self.sketch.block, otherwise], sides);
            }
            Statement::Switch(key, cases) => {
                let key = self.expression(key);
                let edges = [(); 3].map(|()| Edge { target: self.sketch.graph.add_block(1.0), weight: 1 });
                self.sketch.graph[self.sketch.block].end =
                    End::Switch(key, vec![(0, edges[0]), (1, edges[1])], edges[2]);
                self.alternatives(&edges.map(|edge| edge.target), cases);
            }
            Statement::Loop { counter, start, length, stride, body } => {
                let (start, stride_value) = (self.expression(start), self.sketch.int(*stride));
                let (length, mask) = (self.expression(length), self.sketch.int(7));
                let steps = self.sketch.binary(BinaryOp::And, length, mask);
                let distance = self.sketch.binary(BinaryOp::Mul, steps, stride_value);
                let limit = self.sketch.binary(BinaryOp::Add, start, distance);
                self.variables[*counter] = start;
                self.counted_loop(*counter, limit, *stride, body);
            }
        }
    }

    /// Writes each body from its start on, and joins them.
    fn alternatives(&mut self, starts: &[Block], bodies: &[Vec<Statement>]) {
        let (before, (join, merged)) = (self.variables, self.sketch.add_block());
        for (&start, body) in starts.iter().zip(bodies) {
            (self.sketch.block, self.variables) = (start, before);
            self.statements(body);
            self.sketch.jump(join, &self.variables);
        }
        self.variables = merged;
    }

    /// What the body assigns to the counter is lost.
    fn counted_loop(&mut self, counter: usize, limit: Value, stride: i32, body: &[Statement]) {
        let (header, at_header) = self.sketch.add_block();
        self.sketch.jump(header, &self.variables);
        self.variables = at_header;
        let goes_on =
            self.sketch.test(if stride > 0 { Condition::Lt } else { Condition::Gt }, at_header[counter], limit);
        let after = self.sketch.branch(goes_on);
        self.statements(body);
        let stride = self.sketch.int(stride);
        self.variables[counter] = self.sketch.binary(BinaryOp::Add, at_header[counter], stride);
        self.sketch.jump(header, &self.variables);
        (self.sketch.block, self.variables) = (after, at_header);
    }

    /// Goes on only if the condition holds.
    fn check(&mut self, condition: Value) {
        let (failure, failed) = (self.sketch.branch(condition), self.sketch.int(FAILED));
        self.sketch.graph[failure].end = End::Return(Some(failed));
    }

    fn checked_index(&mut self, array: usize, index: &Index) -> Value {
        let mut value = self.expression(&index.value);
        if index.is_masked {
            let mask = self.sketch.int(3);
            value = self.sketch.binary(BinaryOp::And, value, mask);
        }
        let length = self.expression(&Expression::Length(array));
        let in_bounds = self.sketch.compute(Op::InBounds, &[value, length], Kind::Int);
        self.check(in_bounds);
        value
    }

    fn checked_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        if op.faults_on_zero(Kind::Int) {
            let zero = self.sketch.graph.zero(self.sketch.graph.kind(right));
            let can_divide = self.sketch.test(Condition::Ne, right, zero);
            self.check(can_divide);
        }
        self.sketch.binary(op, left, right)
    }

    fn operands<const N: usize>(&mut self, expressions: &[Expression; N]) -> [Value; N] {
        expressions.each_ref().map(|expression| self.expression(expression))
    }

    fn convert(&mut self, value: Value, to: Type) -> Value {
        self.sketch.compute(Op::Convert(to), &[value], to.kind())
    }

    fn expression(&mut self, expression: &Expression) -> Value {
        let (op, args) = match expression {
            Expression::Constant(number) => return self.sketch.int(*number),
            Expression::Variable(variable) => return self.variables[*variable],
            Expression::Binary(op, pair) => {
                let [left, right] = self.operands(pair);
                return self.checked_binary(*op, left, right);
            }
            Expression::Wide(op, pair) => {
                let [left, right] = self.operands(pair);
                let (left, right) =
                    (self.convert(left, Type::Long), self.convert(right, op.right_kind(Kind::Long).into()));
                (Op::Convert(Type::Int), vec![self.checked_binary(*op, left, right)])
            }
            Expression::Length(array) => (Op::ArrayLength, vec![self.arrays[*array]]),
            Expression::Element(array, index) => {
                (LOAD_INT, vec![self.arrays[*array], self.checked_index(*array, index)])
            }
            Expression::Narrow(ty, value) => (Op::Convert(*ty), vec![self.expression(value)]),
            Expression::Test(condition, pair) => (Op::Test(*condition, false), self.operands(pair).into()),
            Expression::Min(pair) => (Op::Math(Math::Min), self.operands(pair).into()),
            Expression::Select(parts) => (Op::Select, self.operands(parts).into()),
        };
        self.sketch.compute(op, &args, Kind::Int)
    }
}
