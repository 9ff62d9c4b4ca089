//! The dispatch on each instruction, with arithmetic, branches and returns.

use lanner_bytecode::{BinaryOp, Condition, Instruction, Kind, Pc, Switch, Test, Type, duplicate};
use lanner_policy::Reason;
use lanner_vm::compiler::notes::Branch;
use lanner_vm::compiler::{Constant, Link};
use rustc_hash::FxHashSet;

use super::path::Frame;
use super::{Builder, Ended, Step};
use crate::ssa::{Edge, End, Op, Value};

/// Scales counts to 32 bits, and leaves none of them 0.
pub fn weights(counts: &[u64]) -> Vec<u32> {
    let divisor = counts.iter().sum::<u64>() / (1 << 28) + 1;
    counts.iter().map(|count| (count / divisor).max(1) as u32).collect()
}

impl Builder<'_> {
    pub(super) fn parse_instruction(&mut self) -> Step {
        use Instruction::*;
        let operands = self.operands();
        let result = match self.instruction() {
            Nop | Pop(_) => None,
            Null => Some(self.graph.null()),
            Immediate(kind, bits) => Some(self.graph.integer(kind, bits.into())),
            SmallDouble(number) => {
                Some(self.graph.constant(Kind::Double, self::Constant::Bits(f64::from(number).to_bits())))
            }
            Constant(kind, _) => {
                let Some(constant) = self.query.linked_constant(&self.body(), self.pc()) else {
                    return Err(self.deoptimize(Reason::Unloaded));
                };
                Some(self.graph.constant(kind, constant))
            }
            Load(_, local) => Some(self.local(local)),
            Store(kind, local) => {
                let slots = &mut self.path.frame.locals[usize::from(local)..][..kind.slots()];
                slots.fill(None);
                slots[0] = Some(operands[0]);
                None
            }
            Increment(local, step) => {
                let args = [self.local(local), self.graph.int(step.into())];
                self.path.frame.locals[usize::from(local)] =
                    Some(self.compute(Op::Binary(BinaryOp::Add), &args, Kind::Int));
                None
            }
            Dup { count, skip } => {
                duplicate(&mut self.path.frame.stack, count, skip);
                None
            }
            Swap => {
                let depth = self.path.frame.stack.len();
                self.path.frame.stack.swap(depth - 1, depth - 2);
                None
            }
            Binary(kind, op) if op.faults_on_zero(kind) => Some(self.divide(op, &operands)?),
            Binary(kind, op) => Some(self.compute(Op::Binary(op), &operands, kind)),
            Negate(kind) => Some(self.compute(Op::Negate, &operands, kind)),
            Convert(_, to) => Some(self.narrow(operands[0], to)),
            Compare(_, if_nan) => Some(self.compute(Op::Compare(if_nan), &operands, Kind::Int)),
            If(test, target) => return Err(self.branch(test, &operands, target)),
            Goto(target) => return Err(self.go_to(target)),
            Switch(table) => return Err(self.switch(&self.body().code.switches[table as usize], operands[0])),
            Return(_) => return Err(self.leave_method(operands.first().copied())),
            ArrayLoad(ty) => Some(self.load_element(ty, operands[0], operands[1])?),
            ArrayStore(ty) => {
                self.store_element(ty, operands[0], operands[1], operands[2])?;
                None
            }
            ArrayLength => Some(self.checked_length(operands[0])?),
            GetStatic(..) | GetField(..) => Some(self.get_field(operands.first().copied())?),
            PutStatic(..) => {
                self.put_field(None, operands[0])?;
                None
            }
            PutField(..) => {
                self.put_field(Some(operands[0]), operands[1])?;
                None
            }
            Invoke(invoke) => return self.invoke(invoke, operands),
            New(_) | NewArray(_) | NewRefArray(_) | NewMultiArray(..) => Some(self.allocate(&operands)?),
            Throw => {
                self.check_not_null(operands[0])?;
                return Err(self.throw(operands[0]));
            }
            CheckCast(_) => {
                self.check_cast(operands[0])?;
                Some(operands[0])
            }
            InstanceOf(_) => Some(self.instance_of(operands[0])?),
            RegisterFinalizer => {
                self.register_finalizer(operands[0])?;
                None
            }
            MonitorEnter => {
                self.enter_monitor(operands[0])?;
                None
            }
            MonitorExit => {
                self.exit_monitor(operands[0])?;
                None
            }
        };
        self.complete(result);
        Ok(())
    }

    /// Only a divisor of -1 can wrap. Without a branch for it, a quotient and its remainder take one instruction.
    fn divide(&mut self, op: BinaryOp, operands: &[Value]) -> Step<Value> {
        let (divisor, kind) = (operands[1], self.graph.kind(operands[1]));
        self.check_divisor(divisor)?;
        let is_exact = !self.graph[divisor].op.is_constant() && self.may_speculate(Reason::Intrinsic);
        if is_exact {
            let minus_one = self.graph.integer(kind, -1);
            let may_wrap = self.test(Condition::Eq, divisor, minus_one);
            self.guard(may_wrap, false, Reason::Intrinsic)?;
        }
        Ok(self.compute(if is_exact { Op::Exact(op) } else { Op::Binary(op) }, operands, kind))
    }

    fn local(&self, local: u16) -> Value {
        self.path.frame.locals[usize::from(local)].expect("the analysis has found a value in each local that is read")
    }

    /// Converts a number; between ints, as a store to `ty` and a load from there would.
    pub(super) fn narrow(&mut self, value: Value, ty: Type) -> Value {
        self.compute(Op::Convert(ty), &[value], ty.kind())
    }

    /// What the current instruction refers to. The class that it needs is initialized afterwards.
    pub(super) fn link(&mut self) -> Step<Link> {
        let Some(link) = self.query.link(&self.body(), self.pc()) else {
            return Err(self.deoptimize(Reason::Unloaded));
        };
        if let Some(class) = link.needed_class(self.instruction()).filter(|&class| !self.query.is_initialized(class)) {
            self.initialize(class)?;
        }
        Ok(link)
    }

    /// The value to branch on, and its truth when the branch is taken.
    fn branch_condition(&mut self, test: Test, operands: &[Value]) -> (Value, bool) {
        let (condition, left) = (test.condition, operands[0]);
        let asks_equality = matches!(condition, Condition::Eq | Condition::Ne);
        let right = match operands.get(1) {
            Some(&right) => right,
            None if test.kind == Kind::Ref => self.graph.null(),
            None => self.graph.int(0),
        };
        match self.graph[left].op {
            _ if self.graph.is_null(right) => (self.is_null(left), condition == Condition::Eq),
            Op::Compare(if_nan) if test.with_zero => {
                let compared = self.graph[left].args.clone();
                let if_nan = self.graph.kind(compared[0]).is_floating() && condition.holds(if_nan.cmp(&0));
                (self.compute(Op::Test(condition, if_nan), &compared, Kind::Int), true)
            }
            op if op.is_condition() && test.with_zero && asks_equality => (left, condition == Condition::Ne),
            _ if asks_equality => (self.equals(left, right), condition == Condition::Eq),
            _ => (self.test(condition, left, right), true),
        }
    }

    /// `a.getClass() == B.class` compares the classes themselves, which also teaches `a`'s class.
    fn equals(&mut self, left: Value, right: Value) -> Value {
        let [left, right] = match [left, right].map(|mirror| self.mirrored_class(mirror)) {
            [Some(left), Some(right)] if self.graph.as_class(left).is_some() => [right, left],
            [Some(left), Some(right)] => [left, right],
            _ => [left, right],
        };
        self.test(Condition::Eq, left, right)
    }

    /// The class that a `java.lang.Class` stands for, if it takes no load to say so.
    pub(super) fn mirrored_class(&mut self, mirror: Value) -> Option<Value> {
        if self.graph[mirror].op == Op::Mirror {
            return Some(self.graph[mirror].args[0]);
        }
        let class = self.query.mirrored_class(self.as_object(mirror)?)?;
        Some(self.graph.class(class))
    }

    fn follow_edge(&mut self, target: Pc) -> Ended {
        self.complete(None);
        self.go_to(target)
    }

    fn branch(&mut self, test: Test, operands: &[Value], target: Pc) -> Ended {
        let (condition, truth_if_taken) = self.branch_condition(test, operands);
        let (mut counts, trap) = self.edge_counts(2);
        self.note_branch(target, counts[0], counts[1]);
        let mut targets = [target, self.pc() + 1];
        if !truth_if_taken {
            counts.reverse();
            targets.reverse();
        }
        // Such a method is written for its callers' constants, and may ask whether they are so. No profile has seen that.
        let is_decided = self.body().method.hints.force_inline && self.graph.as_bits(condition).is_some();
        let pruned = counts.iter().position(|&count| count == 0).zip(trap).filter(|_| !is_decided);
        // A loop's own test stays a branch, so that the loop is still seen to be counted.
        if let Some((side, reason)) = pruned
            && !self.leaves_loop_at_its_test(targets[side])
        {
            return match self.guard(condition, side == 1, reason) {
                Ok(()) => self.follow_edge(targets[1 - side]),
                Err(ended) => ended,
            };
        }
        let weights = weights(&counts);
        for (side, path) in self.fork(condition, [weights[0], weights[1]]).into_iter().enumerate() {
            let Some(path) = path else { continue };
            self.path = path;
            match pruned {
                Some((unseen, reason)) if unseen == side => self.deoptimize(reason),
                _ => self.follow_edge(targets[side]),
            };
        }
        Ended
    }

    fn note_branch(&self, target: Pc, taken: u64, not_taken: u64) {
        let (method, pc, depth) = (self.body().method, self.pc(), self.scopes.len() - 1);
        let notes = &mut *self.query.notes();
        notes.branches.push(Branch { method, pc, target, depth, calls_before: notes.calls.len(), taken, not_taken });
    }

    fn switch(&mut self, table: &Switch, key: Value) -> Ended {
        if let Some(key) = self.graph.as_integer(key) {
            return self.follow_edge(table.target_of(table.case_of(key as i32)));
        }
        let (counts, trap) = self.edge_counts(table.cases.len() + 1);
        let targets: Vec<Pc> = table.targets().collect();
        let reached: FxHashSet<Pc> = targets.iter().zip(&counts).filter(|it| *it.1 > 0).map(|it| *it.0).collect();
        // One path for each target, and one to the trap for all that are pruned.
        let (mut paths, mut edges) = (Vec::new(), Vec::new());
        let weights = weights(&counts);
        let total: f64 = weights.iter().map(|&it| f64::from(it)).sum();
        for (&target, &weight) in targets.iter().zip(&weights) {
            let target = trap.filter(|_| !reached.contains(&target)).map_or(Ok(target), Err);
            let known = paths.iter().position(|(known, _)| *known == target).unwrap_or(paths.len());
            if known == paths.len() {
                paths.push((target, self.side_path(0.0)));
            }
            paths[known].1.frequency += self.path.frequency * (f64::from(weight) / total);
            edges.push(Edge { target: paths[known].1.block, weight });
        }
        let cases = table.cases.iter().map(|case| case.0).zip(edges.iter().copied()).collect();
        self.end(End::Switch(key, cases, edges[table.cases.len()]));
        for (target, path) in paths {
            self.graph[path.block].frequency = path.frequency;
            self.path = path;
            match target {
                Ok(target) => self.follow_edge(target),
                Err(reason) => self.deoptimize(reason),
            };
        }
        Ended
    }

    /// Publishes the final fields, and remembers those that nothing can change.
    fn finish_construction(&mut self) {
        let (body, class, receiver) = (self.body(), self.body().method.holder, self.scope().receiver);
        let is_final =
            |pc: usize| self.query.likely_field(&body, pc as Pc).is_some_and(|field| field.access.is_final());
        let mut stores =
            body.code.instructions.iter().enumerate().filter(|it| matches!(it.1, Instruction::PutField(..)));
        if stores.any(|(pc, _)| is_final(pc)) {
            self.perform(Op::Publish, receiver.as_slice());
        }
        let constructors = self.scopes.iter().filter(|it| it.receiver == receiver && it.body.method.holder == class);
        if let Some(object) = receiver.filter(|&it| self.graph[it].op.is_fresh() && constructors.count() == 1) {
            self.path.known.settle(object, class, |field| self.query.is_fixed_by_constructor(field));
        }
    }

    fn leave_method(&mut self, result: Option<Value>) -> Ended {
        let method = self.body().method;
        if self.scopes.len() == 1 {
            // Most of these are dropped again: see `polls::drop_needless`.
            let state = self.state_before();
            self.append(Op::Poll, &[], None, Some(state));
        }
        let result = result.zip(method.result).map(|(value, ty)| self.narrow(value, ty));
        if method.is_constructor() {
            self.finish_construction();
        }
        if method.access.is_synchronized() {
            self.perform(Op::UnlockTop, &[]);
        }
        if self.scopes.len() == 1 {
            return self.end(End::Return(result));
        }
        self.path.frame = Frame { locals: Vec::new(), stack: vec![result] };
        let path = self.take_path();
        self.scope().returns.push(path);
        Ended
    }
}
