//! Random programs of integer arithmetic, arrays, objects, monitors, branches and loops.
//!
//! A program has three int variables, two arrays, and two variables that each hold a `Node`. Each is named by its index.

use lanner_bytecode::{BinaryOp, Condition, Type};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::evaluator::{GIVEN_NODES, Input};

pub const VARIABLES: usize = 3;
pub const ARRAYS: usize = 2;
pub const NODES: usize = GIVEN_NODES;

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
    /// A node's `value`.
    Field(usize),
    /// Whether both variables hold one node.
    SameNode,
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
    pub value: Expression,
    /// To the size of the smallest array, so that most runs get past it.
    pub is_masked: bool,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Assign(usize, Expression),
    Store(usize, Index, Expression),
    /// `node = new Node()`
    New(usize),
    /// `node = other node`
    Copy(usize),
    /// `node.value = expression`
    SetField(usize, Expression),
    /// `first.next = second`
    Link(usize, usize),
    /// `node = node.next`, unless that is null.
    Follow(usize),
    /// `Node.kept = node`
    Escape(usize),
    Synchronized(usize, Vec<Statement>),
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
    Shaped(Box<ShapedLoop>),
}

/// `for (;;) { above; if (!(left condition right)) break; below; }`, which steps the variables 0 and 1.
#[derive(Clone, Debug)]
pub struct ShapedLoop {
    /// They are evaluated before the loop.
    pub strides: [Expression; 2],
    /// Whether they step above the test, as in `++i < n`.
    pub steps_first: bool,
    /// The left side is variable 0 and this.
    pub offset: i32,
    pub condition: Condition,
    /// The right side, which is evaluated before the loop. Without it, that is variable 1.
    pub limit: Option<Expression>,
    pub compares_longs: bool,
    pub above: Vec<Statement>,
    pub below: Vec<Statement>,
    /// Just below the test, the loop ends if this is not 0.
    pub break_if: Option<Expression>,
}

/// Mostly those at which identities hold and sums wrap.
pub fn numbers() -> impl Strategy<Value = i32> {
    prop_oneof![6 => -2..4, 1 => select(&[i32::MIN, i32::MAX, i32::MAX - 3, 31, 32, 128, 1 << 16][..]), 1 => any::<i32>()]
}

fn indices(values: impl Strategy<Value = Expression>) -> impl Strategy<Value = Index> {
    (values, prop::bool::weighted(0.6)).prop_map(|(value, is_masked)| Index { value, is_masked })
}

fn leaves() -> impl Strategy<Value = Expression> {
    prop_oneof![
        3 => numbers().prop_map(Expression::Constant),
        5 => (0..VARIABLES).prop_map(Expression::Variable),
        1 => (0..ARRAYS).prop_map(Expression::Length),
        1 => (0..NODES).prop_map(Expression::Field),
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
            1 => Just(Expression::SameNode),
            1 => [inner.clone(), inner.clone(), inner.clone()].prop_map(|parts| Expression::Select(parts.into())),
        ]
    });
    nested.boxed()
}

pub fn programs() -> impl Strategy<Value = Vec<Statement>> {
    let value = expressions();
    let simple = prop_oneof![
        4 => (0..VARIABLES, value.clone()).prop_map(|(variable, value)| Statement::Assign(variable, value)),
        3 => (0..NODES).prop_map(Statement::New),
        1 => (0..NODES).prop_map(Statement::Copy),
        2 => (0..NODES, value.clone()).prop_map(|(node, value)| Statement::SetField(node, value)),
        2 => (0..NODES, 0..NODES).prop_map(|(first, second)| Statement::Link(first, second)),
        1 => (0..NODES).prop_map(Statement::Follow),
        1 => (0..NODES).prop_map(Statement::Escape),
        3 => (0..ARRAYS, indices(leaves()), value.clone())
            .prop_map(|(array, index, value)| Statement::Store(array, index, value)),
    ];
    let statement = simple.prop_recursive(3, 12, 2, move |inner| {
        let body = || vec(inner.clone(), 0..4);
        let header = (0..VARIABLES, leaves(), leaves(), select(&[1, 1, -1, 2, -3][..]));
        prop_oneof![
            3 => (select(CONDITIONS), [value.clone(), value.clone()], [body(), body()])
                .prop_map(|(condition, operands, sides)| Statement::If(condition, operands, sides)),
            1 => (leaves(), [body(), body(), body()]).prop_map(|(key, cases)| Statement::Switch(key, cases)),
            2 => (0..NODES, body()).prop_map(|(node, body)| Statement::Synchronized(node, body)),
            4 => (header, body()).prop_map(|((counter, start, length, stride), body)| {
                Statement::Loop { counter, start, length, stride, body }
            }),
        ]
    });
    vec(statement, 1..7)
}

/// Most end soon, and index by their counters.
pub fn shaped_loops() -> impl Strategy<Value = Statement> {
    use Expression::{Binary, Constant, Element, Variable};
    let sum = |left, right| Binary(BinaryOp::Add, [left, right].into());
    let stride = || prop_oneof![6 => select(&[1, 1, -1, 2, -3][..]).prop_map(Constant), 1 => Just(Variable(2))];
    let index = || {
        let near_counter = (0..2usize, 0..5).prop_map(move |(counter, by)| sum(Variable(counter), Constant(by)));
        near_counter.prop_map(|value| Index { value, is_masked: false })
    };
    let store = || (0..ARRAYS, index(), leaves()).prop_map(|(array, at, value)| Statement::Store(array, at, value));
    let element = || (0..ARRAYS, index()).prop_map(|(array, at)| Element(array, at.into()));
    let statement = prop_oneof![
        2 => store(),
        2 => element().prop_map(move |value| Statement::Assign(2, sum(Variable(2), value))),
        1 => (0..NODES, 0..NODES)
            .prop_map(move |(to, from)| Statement::SetField(to, sum(Expression::Field(from), Constant(1)))),
        1 => (0..ARRAYS, 0..NODES).prop_map(|(array, node)| {
            Statement::Store(array, Index { value: Expression::Field(node), is_masked: false }, Variable(0))
        }),
        1 => (element(), store()).prop_map(|(tested, store)| {
            Statement::If(Condition::Gt, [tested, Constant(0)], [vec![store], Vec::new()])
        }),
    ];
    let limit = prop_oneof![4 => (-6..7).prop_map(move |by| sum(Variable(0), Constant(by))), 1 => leaves()];
    let test = (any::<[bool; 2]>(), -1..3, select(CONDITIONS), prop::option::weighted(0.8, limit));
    let finds = element().prop_map(|value| Expression::Test(Condition::Eq, [value, Constant(3)].into()));
    let bodies = ([vec(statement.clone(), 0..3), vec(statement, 0..3)], prop::option::weighted(0.2, finds));
    ([stride(), stride()], test, bodies).prop_map(|(strides, test, ([above, below], break_if))| {
        let ([steps_first, compares_longs], offset, condition, limit) = test;
        let shaped =
            ShapedLoop { strides, steps_first, offset, condition, limit, compares_longs, above, below, break_if };
        Statement::Shaped(shaped.into())
    })
}

/// The two arrays may be one, and so may the two nodes.
pub fn inputs() -> impl Strategy<Value = Input> {
    let arrays = vec(vec(numbers(), 4..12), ARRAYS);
    ([numbers(), numbers(), numbers()], arrays, any::<[bool; 2]>())
        .prop_map(|(ints, arrays, shared)| input(ints, arrays, shared))
}

pub fn input(ints: [i32; VARIABLES], arrays: Vec<Vec<i32>>, [shares_array, shares_node]: [bool; 2]) -> Input {
    let references = [0, if shares_array { 0 } else { 1 }, 2, if shares_node { 2 } else { 3 }];
    Input { arguments: ints.into_iter().map(i64::from).chain(references).collect(), arrays }
}
