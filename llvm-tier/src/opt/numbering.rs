//! Replaces an instruction by an equal one that dominates it, and a load by the value that is known to be there. Drops
//! the guards and branches that are decided.

use lanner_bytecode::{Condition, Kind};
use lanner_vm::compiler::notes::expectation;
use lanner_vm::compiler::{Form, Trap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ssa::{Block, Effects, End, Flow, Graph, Known, Loop, Op, Replacements, Value, fold};
use crate::stages::PassContext;

type Expression = (Op, SmallVec<[Value; 3]>);

struct Numbering<'a> {
    graph: &'a mut Graph,
    context: &'a dyn PassContext,
    /// It keeps the edges that this pass removes, so it understates what dominates what.
    flow: &'a Flow,
    replacements: Replacements,
    computed: FxHashMap<Expression, Vec<(Block, Value)>>,
    /// The blocks from which on a condition is known to be true or false, or a class to be a constant.
    decided: FxHashMap<Value, Vec<(Block, Value)>>,
    has_decided: bool,
}

/// Returns whether it has changed the control flow, or found the length of a new array.
pub fn number_values(graph: &mut Graph, context: &dyn PassContext) -> bool {
    let flow = Flow::new(graph);
    let loops: FxHashMap<Block, Loop> = flow.loops(graph).into_iter().map(|shape| (shape.header, shape)).collect();
    let (replacements, computed, decided) = Default::default();
    let mut pass = Numbering { graph, context, flow: &flow, replacements, computed, decided, has_decided: false };
    let mut at_start: FxHashMap<Block, Known> = [(Graph::ENTRY, Known::default())].into_iter().collect();
    for &block in &flow.order {
        let Some(mut known) = at_start.remove(&block) else { continue };
        match loops.get(&block) {
            Some(shape) => known.forget_written(shape.instructions(pass.graph).map(|it| pass.graph[it].op.effects())),
            None if flow.is_header(block) => known = Known::default(),
            None => {}
        }
        pass.block(block, &mut known);
        for next in pass.graph[block].end.successors() {
            at_start.entry(next).and_modify(|other| other.meet(&known)).or_insert_with(|| known.clone());
        }
    }
    pass.graph.replace_uses(&pass.replacements);
    pass.has_decided
}

impl Numbering<'_> {
    fn dominating(&self, candidates: Option<&Vec<(Block, Value)>>, block: Block) -> Option<Value> {
        candidates?.iter().rfind(|candidate| self.flow.dominates(candidate.0, block)).map(|candidate| candidate.1)
    }

    fn resolve(&self, value: Value, block: Block) -> Value {
        let value = self.replacements.resolve(value);
        self.dominating(self.decided.get(&value), block).unwrap_or(value)
    }

    fn truth(&self, condition: Value, block: Block) -> Option<bool> {
        let (condition, if_true) = self.graph.polarity(condition, true);
        self.graph.as_bits(self.resolve(condition, block)).map(|bits| (bits != 0) == if_true)
    }

    fn learn(&mut self, condition: Value, truth: bool, block: Block) {
        let (condition, truth) = self.graph.polarity(condition, truth);
        let (op, args) = (self.graph[condition].op, self.graph[condition].args.clone());
        if !op.is_condition() {
            return;
        }
        let constant = self.graph.int(truth.into());
        self.decided.entry(condition).or_default().push((block, constant));
        match (op, &args[..]) {
            (Op::Test(Condition::Eq, _), &[left, right]) if truth && self.graph.as_class(right).is_some() => {
                self.decided.entry(left).or_default().push((block, right));
            }
            (Op::InBounds, &[index, length]) if truth => {
                let zero = self.graph.integer(self.graph.kind(index), 0);
                self.imply(Condition::Ge, [index, zero], block);
                self.imply(Condition::Lt, [index, length], block);
            }
            (Op::Test(condition, _), &[left, right]) if matches!(self.graph.kind(left), Kind::Int | Kind::Long) => {
                self.imply(if truth { condition } else { condition.negated() }, [left, right], block);
            }
            _ => {}
        }
    }

    /// Decides the other spellings of a comparison of integers.
    fn imply(&mut self, condition: Condition, [left, right]: [Value; 2], block: Block) {
        for (condition, args) in [(condition, [left, right]), (condition.swapped(), [right, left])] {
            for (condition, truth) in [(condition, 1), (condition.negated(), 0)] {
                let truth = self.graph.int(truth);
                self.computed.entry((Op::Test(condition, false), args[..].into())).or_default().push((block, truth));
            }
        }
    }

    fn block(&mut self, block: Block, known: &mut Known) {
        for value in std::mem::take(&mut self.graph[block].body) {
            let args: SmallVec<[Value; 3]> = self.graph[value].args.iter().map(|&it| self.resolve(it, block)).collect();
            self.graph[value].args = args;
            self.settle_length(value);
            let (op, args) = (self.graph[value].op, self.graph[value].args.clone());
            let same = match (op, op.effects()) {
                (Op::Guard(trap, expected), _) => {
                    match (self.truth(args[0], block), self.graph[value].state) {
                        (Some(truth), Some(state)) if truth != expected => {
                            self.graph[block].end = End::Deoptimize(trap, state);
                            self.has_decided = true;
                            return;
                        }
                        (Some(_), _) => {
                            let text = || format!("it is already known that {}", expectation(trap.reason));
                            self.context.remark("checks", trap.method, trap.pc, &text);
                        }
                        (None, _) => self.keep_guard(value, trap, expected, block),
                    }
                    continue;
                }
                (_, Effects::Pure | Effects::Checked) => self.equal(value, (op, args), block),
                (_, Effects::Reads(_)) => known.load(op, &args),
                _ if known.is_redundant_store(op, &args) => continue,
                _ => None,
            };
            match same {
                Some(same) => self.replacements.insert(value, same),
                None => {
                    known.note(self.graph, value);
                    self.graph[block].body.push(value);
                }
            }
        }
        self.end(block);
    }

    /// A short array of a constant length needs no safepoint, and can be virtual.
    fn settle_length(&mut self, value: Value) {
        if let (Op::NewArray(_), &[class, length]) = (self.graph[value].op, &self.graph[value].args[..])
            && let Some((class, length)) = self.graph.as_class(class).zip(self.graph.as_integer(length))
            && let Some(form) = Form::array(class, length)
        {
            let node = &mut self.graph[value];
            (node.op, node.args, node.state) = (Op::Allocate(form), SmallVec::new(), None);
            self.has_decided = true;
        }
    }

    fn equal(&mut self, value: Value, expression: Expression, block: Block) -> Option<Value> {
        let kind = self.graph.kind(value);
        let same = fold(self.graph, expression.0, &expression.1, kind)
            .or_else(|| self.dominating(self.computed.get(&expression), block));
        if same.is_none() {
            self.computed.entry(expression).or_default().push((block, value));
        }
        same
    }

    /// For a guard that is not decided.
    fn keep_guard(&mut self, guard: Value, trap: Trap, expected: bool, block: Block) {
        let (condition, expected) = match split_range_check(self.graph, block, guard) {
            Some(check) => (self.join_range_check(&check, guard, trap, block), true),
            None => (self.graph[guard].args[0], expected),
        };
        self.graph[block].body.push(guard);
        self.learn(condition, expected, block);
    }

    /// Drops the guard of the sign, and makes `guard` test both bounds. Gives its new condition.
    fn join_range_check(&mut self, check: &SplitRangeCheck, guard: Value, trap: Trap, block: Block) -> Value {
        let operands = [check.index, check.length];
        self.graph[block].body.remove(check.sign_position);
        let in_bounds = self.graph.append(block, Op::InBounds, &operands, Some(Kind::Int), None);
        self.computed.entry((Op::InBounds, operands[..].into())).or_default().push((block, in_bounds));
        self.graph[guard].op = Op::Guard(trap, true);
        self.graph[guard].args[0] = in_bounds;
        in_bounds
    }

    fn end(&mut self, block: Block) {
        let only = match self.graph[block].end.clone() {
            End::Branch(condition, edges) => {
                let condition = self.resolve(condition, block);
                let only = self.truth(condition, block).map(|truth| edges[usize::from(!truth)].target);
                if only.is_none() {
                    self.learn(condition, true, edges[0].target);
                    self.learn(condition, false, edges[1].target);
                }
                only
            }
            End::Switch(key, cases, default) => self
                .graph
                .as_integer(self.resolve(key, block))
                .map(|key| cases.iter().find(|case| i64::from(case.0) == key).map_or(default, |case| case.1).target),
            _ => None,
        };
        if let Some(target) = only {
            self.graph[block].end = End::Jump(target, Vec::new());
            self.has_decided = true;
        }
    }
}

/// Libraries check `index < 0 || index >= array.length` before the access checks it again. One test does for all.
struct SplitRangeCheck {
    index: Value,
    length: Value,
    /// Where the guard of `index >= 0` stands in the block.
    sign_position: usize,
}

/// The range check whose second half is `guard`, if its first half is the last guard of the block so far.
fn split_range_check(graph: &Graph, block: Block, guard: Value) -> Option<SplitRangeCheck> {
    let (Condition::Lt, index, length) = passing_comparison(graph, guard)? else { return None };
    if graph[length].op != Op::ArrayLength {
        return None;
    }

    let body = &graph[block].body;
    let sign_position = body.iter().rposition(|&value| graph[value].op.effects() == Effects::Guard)?;
    let sign_guard = body[sign_position];
    let (Condition::Ge, tested, bound) = passing_comparison(graph, sign_guard)? else { return None };
    let tests_sign = tested == index && graph.is_zero(bound);
    // The interpreter then goes on from the same place, whichever half has failed.
    let shares_state = graph[sign_guard].state == graph[guard].state;
    if !tests_sign || !shares_state {
        return None;
    }

    // What stands between the two halves will run with a negative index too.
    let may_rely_on_sign = |&value: &Value| {
        let node = &graph[value];
        let computes_with_index = node.args.contains(&index) && !node.op.is_condition();
        computes_with_index || matches!(node.op, Op::LoadElement { .. })
    };
    if body[sign_position + 1..].iter().any(may_rely_on_sign) {
        return None;
    }
    Some(SplitRangeCheck { index, length, sign_position })
}

/// The comparison that holds when a guard passes, with its operands.
fn passing_comparison(graph: &Graph, guard: Value) -> Option<(Condition, Value, Value)> {
    let Op::Guard(_, expected) = graph[guard].op else { return None };
    let test = &graph[graph[guard].args[0]];
    let (Op::Test(condition, _), &[left, right]) = (test.op, &test.args[..]) else { return None };
    Some((if expected { condition } else { condition.negated() }, left, right))
}
