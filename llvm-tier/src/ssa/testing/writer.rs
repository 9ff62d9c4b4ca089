//! Writes a program's graph, in the shape that the parser would give it, with guards, polls and frame states.
//!
//! The graph is as wasteful as it can be, to leave work for the passes: nothing is folded, and every variable is a
//! parameter wherever paths meet.

use lanner_bytecode::Kind::{Int, Long, Ref};
use lanner_bytecode::{BinaryOp, Condition, Pc, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::{Continuation, Form, Trap};

use super::classes::{NODE, pc_entering, pc_holding};
use super::programs::{ARRAYS, Expression, Index, NODES, ShapedLoop, Statement, VARIABLES};
use super::{Draft, LOAD_INT, STORE_INT};
use crate::ssa::{Block, Edge, End, FrameState, Graph, Math, Op, Order, Removed, State, Value};

/// It returns a hash of its int variables.
pub fn graph_of(program: &[Statement]) -> Graph {
    let (draft, [a, b, c, first_array, second_array, first, second]) = Draft::new([Int, Int, Int, Ref, Ref, Ref, Ref]);
    let variables = Variables { ints: [a, b, c], nodes: [first, second] };
    let mut writer = Writer { draft, variables, arrays: [first_array, second_array], monitors: 0, states: 0 };
    let state = writer.state_at(0, Continuation::Enter);
    writer.stop(Op::CheckStack, &[], state);
    writer.statements(program);

    let Writer { mut draft, variables, .. } = writer;
    let (mut hash, factor) = (variables.ints[0], draft.int(31));
    for &variable in &variables.ints[1..] {
        let scaled = draft.binary(BinaryOp::Mul, hash, factor);
        hash = draft.binary(BinaryOp::Add, scaled, variable);
    }
    draft.finish(hash)
}

#[derive(Clone, Copy)]
struct Variables {
    ints: [Value; VARIABLES],
    nodes: [Value; NODES],
}

struct Writer {
    draft: Draft,
    variables: Variables,
    arrays: [Value; ARRAYS],
    monitors: u16,
    /// How many it has made. Each stands at another instruction, so that an outcome tells them apart.
    states: u32,
}

impl Writer {
    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(variable, value) => self.variables.ints[*variable] = self.expression(value),
            Statement::New(node) => {
                self.variables.nodes[*node] = self.draft.compute(Op::Allocate(Form::Instance(NODE.class)), &[], Ref);
            }
            Statement::Copy(node) => self.variables.nodes[*node] = self.variables.nodes[1 - node],
            Statement::SetField(node, value) => {
                let args = [self.variables.nodes[*node], self.expression(value)];
                self.draft.perform(Op::StoreField(NODE.value, Order::Plain), &args);
            }
            Statement::Link(first, second) => {
                let args = [*first, *second].map(|node| self.variables.nodes[node]);
                self.draft.perform(Op::StoreField(NODE.next, Order::Plain), &args);
            }
            Statement::Follow(node) => self.follow(*node),
            Statement::Escape(node) => {
                self.draft.perform(Op::StoreField(NODE.kept, Order::Plain), &[self.variables.nodes[*node]]);
            }
            Statement::Synchronized(node, body) => self.synchronized(self.variables.nodes[*node], body),
            Statement::Store(array, index, value) => {
                let args = [self.arrays[*array], self.checked_index(*array, index), self.expression(value)];
                self.draft.perform(STORE_INT, &args);
            }
            Statement::If(condition, operands, sides) => {
                let [left, right] = self.operands(operands);
                let test = self.draft.test(*condition, left, right);
                let otherwise = self.draft.branch(test);
                self.alternatives(&[self.draft.block, otherwise], sides);
            }
            Statement::Switch(key, cases) => {
                let key = self.expression(key);
                let edges = [(); 3].map(|()| Edge { target: self.draft.graph.add_block(1.0), weight: 1 });
                self.draft.graph[self.draft.block].end = End::Switch(key, vec![(0, edges[0]), (1, edges[1])], edges[2]);
                self.alternatives(&edges.map(|edge| edge.target), cases);
            }
            Statement::Loop { counter, start, length, stride, body } => {
                let (start, stride_value) = (self.expression(start), self.draft.int(*stride));
                let (length, mask) = (self.expression(length), self.draft.int(7));
                let steps = self.draft.binary(BinaryOp::And, length, mask);
                let distance = self.draft.binary(BinaryOp::Mul, steps, stride_value);
                let limit = self.draft.binary(BinaryOp::Add, start, distance);
                self.variables.ints[*counter] = start;
                self.counted_loop(*counter, limit, *stride, body);
            }
            Statement::Shaped(shaped) => self.shaped_loop(shaped),
        }
    }

    fn state_at(&mut self, pc: Pc, continuation: Continuation) -> State {
        let slots = self.variables.ints.into_iter().chain(self.arrays).chain(self.variables.nodes);
        self.draft.graph.add_state(FrameState {
            method: NODE.program,
            pc,
            locks: self.monitors,
            depth: 0,
            values: (0..).zip(slots).collect(),
            continuation,
            caller: None,
            removed: Removed::default(),
        })
    }

    fn next_state(&mut self) -> State {
        self.states += 1;
        self.state_at(pc_holding(self.monitors, self.states), Continuation::Reexecute)
    }

    fn next_trap(&mut self, reason: Reason) -> (Trap, State) {
        let state = self.next_state();
        (Trap { reason, method: NODE.program, pc: self.draft.graph[state].pc }, state)
    }

    /// Appends a guard or a safepoint.
    fn stop(&mut self, op: Op, args: &[Value], state: State) {
        self.draft.graph.append(self.draft.block, op, args, None, Some(state));
    }

    /// A block where paths meet, and the variables there.
    fn add_merge(&mut self) -> (Block, Variables) {
        let (block, ints) = self.draft.add_block();
        let nodes = [Ref; NODES].map(|kind| self.draft.graph.add_parameter(block, kind));
        (block, Variables { ints, nodes })
    }

    fn jump(&mut self, merge: Block) {
        self.draft.jump(merge, &[&self.variables.ints[..], &self.variables.nodes].concat());
    }

    /// Writes each body from its start on, and joins them.
    fn alternatives(&mut self, starts: &[Block], bodies: &[Vec<Statement>]) {
        let (before, (join, merged)) = (self.variables, self.add_merge());
        for (&start, body) in starts.iter().zip(bodies) {
            (self.draft.block, self.variables) = (start, before);
            self.statements(body);
            self.jump(join);
        }
        self.variables = merged;
    }

    /// What the body assigns to the counter is lost.
    fn counted_loop(&mut self, counter: usize, limit: Value, stride: i32, body: &[Statement]) {
        let (header, at_header) = self.add_merge();
        self.jump(header);
        self.variables = at_header;
        self.draft.graph[header].loop_state = Some(self.next_state());
        let condition = if stride > 0 { Condition::Lt } else { Condition::Gt };
        let goes_on = self.draft.test(condition, at_header.ints[counter], limit);
        let after = self.draft.branch(goes_on);

        self.statements(body);
        let stride = self.draft.int(stride);
        self.variables.ints[counter] = self.draft.binary(BinaryOp::Add, at_header.ints[counter], stride);
        let state = self.next_state();
        self.stop(Op::Poll, &[], state);
        self.jump(header);
        (self.draft.block, self.variables) = (after, at_header);
    }

    fn shaped_loop(&mut self, shaped: &ShapedLoop) {
        let (strides, limit) = (self.operands(&shaped.strides), shaped.limit.as_ref().map(|it| self.expression(it)));
        let step = |this: &mut Self| {
            for (counter, stride) in strides.into_iter().enumerate() {
                this.variables.ints[counter] = this.draft.binary(BinaryOp::Add, this.variables.ints[counter], stride);
            }
        };
        let ((header, at_header), (after, at_end)) = (self.add_merge(), self.add_merge());
        self.jump(header);
        self.variables = at_header;
        self.draft.graph[header].loop_state = Some(self.next_state());
        self.statements(&shaped.above);
        if shaped.steps_first {
            step(self);
        }
        let offset = self.draft.int(shaped.offset);
        let left = self.draft.binary(BinaryOp::Add, self.variables.ints[0], offset);
        let mut sides = [left, limit.unwrap_or(self.variables.ints[1])];
        if shaped.compares_longs {
            sides = sides.map(|side| self.convert(side, Type::Long));
        }
        self.leave_unless(shaped.condition, sides, after);
        if let Some(reason) = &shaped.break_if {
            let sides = [self.expression(reason), self.draft.int(0)];
            self.leave_unless(Condition::Eq, sides, after);
        }
        self.statements(&shaped.below);
        if !shaped.steps_first {
            step(self);
        }
        let state = self.next_state();
        self.stop(Op::Poll, &[], state);
        self.jump(header);
        (self.draft.block, self.variables) = (after, at_end);
    }

    fn leave_unless(&mut self, condition: Condition, [left, right]: [Value; 2], after: Block) {
        let goes_on = self.draft.test(condition, left, right);
        let leaving = self.draft.branch(goes_on);
        let staying = std::mem::replace(&mut self.draft.block, leaving);
        self.jump(after);
        self.draft.block = staying;
    }

    fn synchronized(&mut self, object: Value, body: &[Statement]) {
        self.monitors += 1;
        let state = self.state_at(pc_entering(self.monitors), Continuation::After);
        self.stop(Op::Lock, &[object], state);
        self.statements(body);
        self.draft.compute(Op::Unlock(self.monitors), &[object], Int);
        self.monitors -= 1;
    }

    fn follow(&mut self, node: usize) {
        let next = self.draft.compute(Op::LoadField(NODE.next, false), &[self.variables.nodes[node]], Ref);
        let (null, (join, merged)) = (self.draft.graph.null(), self.add_merge());
        let is_null = self.draft.test(Condition::Eq, next, null);
        let otherwise = self.draft.branch(is_null);
        self.jump(join);
        (self.draft.block, self.variables.nodes[node]) = (otherwise, next);
        self.jump(join);
        self.variables = merged;
    }

    fn checked_index(&mut self, array: usize, index: &Index) -> Value {
        let mut value = self.expression(&index.value);
        if index.is_masked {
            let mask = self.draft.int(3);
            value = self.draft.binary(BinaryOp::And, value, mask);
        }
        let length = self.expression(&Expression::Length(array));
        let in_bounds = self.draft.compute(Op::InBounds, &[value, length], Int);
        let (trap, state) = self.next_trap(Reason::RangeCheck);
        self.stop(Op::Guard(trap, true), &[in_bounds], state);
        value
    }

    /// Its check is a branch, where that of an index is a guard.
    fn checked_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        if op.faults_on_zero(Int) {
            let zero = self.draft.graph.zero(self.draft.graph.kind(right));
            let can_divide = self.draft.test(Condition::Ne, right, zero);
            let (failure, (trap, state)) = (self.draft.branch(can_divide), self.next_trap(Reason::DivisionByZero));
            self.draft.graph[failure].end = End::Deoptimize(trap, state);
        }
        self.draft.binary(op, left, right)
    }

    fn operands<const N: usize>(&mut self, expressions: &[Expression; N]) -> [Value; N] {
        expressions.each_ref().map(|expression| self.expression(expression))
    }

    fn convert(&mut self, value: Value, to: Type) -> Value {
        self.draft.compute(Op::Convert(to), &[value], to.kind())
    }

    fn expression(&mut self, expression: &Expression) -> Value {
        let (op, args) = match expression {
            Expression::Constant(number) => return self.draft.int(*number),
            Expression::Variable(variable) => return self.variables.ints[*variable],
            Expression::Field(node) => (Op::LoadField(NODE.value, false), vec![self.variables.nodes[*node]]),
            Expression::SameNode => (Op::Test(Condition::Eq, false), self.variables.nodes.into()),
            Expression::Binary(op, pair) => {
                let [left, right] = self.operands(pair);
                return self.checked_binary(*op, left, right);
            }
            Expression::Wide(op, pair) => {
                let [left, right] = self.operands(pair);
                let (left, right) = (self.convert(left, Type::Long), self.convert(right, op.right_kind(Long).into()));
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
        self.draft.compute(op, &args, Int)
    }
}
