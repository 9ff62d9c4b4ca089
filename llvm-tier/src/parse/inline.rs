//! Which calls are inlined, and the parsing of an inlined method.

use lanner_bytecode::{Instruction, Kind, Pc};
use lanner_vm::compiler::notes::{Inlining, Verdict};
use lanner_vm::compiler::{Body, BodyRef, ClassRef, Context, MethodRef, vectors};

use super::path::{Frame, Path};
use super::{Builder, Scope, Step};
use crate::ssa::{Op, Value};

/// A call is frequent if it has run this often, and is worth this many calls in each run of the compiled method.
const FREQUENT_COUNT: u64 = 100;
const FREQUENT_GAIN: f64 = 0.1;
/// A call that gains less is not worth LLVM's time.
const RARE_GAIN: f64 = 0.005;
/// What a callee gains, in calls, from an argument that is an object of known class and contents, or a constant number.
const OBJECT_GAIN: f64 = 4.0;
const NUMBER_GAIN: f64 = 1.0;
/// A callee that takes so many back edges in each call hardly notices the call itself.
const BUSY_BACK_EDGES: f64 = 200.0;
/// `Limits::budget_for_forced` within the Vector API, where one instruction takes about ten values, and a call would allocate.
const BUDGET_FOR_VECTORS: usize = 40_000;
/// A callee that takes or gives vectors may be so many times as large as another. Most of its bytecode folds away.
const SIZE_FOR_VECTORS: u32 = 8;
/// The Vector API builds some operations from others, through the same methods.
const MAX_VECTOR_RECURSIONS: usize = 4;
const MAX_UNPROFILED_BLOCKS: usize = 4;
const MAX_FORCED_DEPTH: usize = 100;
/// A deoptimization near the end of the stack has room for frames of so many slots, and the largest possible one.
const MAX_FRAME_SLOTS: usize = 1 << 16;
/// How far the builder looks past a call for a branch on its result.
const MAX_LOOKAHEAD: Pc = 3;

/// What the profile knows about one target of a call.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    pub count: Option<u64>,
    pub receiver: Option<ClassRef>,
}

/// What is to become of a call.
pub(super) struct Judgement {
    pub verdict: Verdict,
    /// Present if it is inlined.
    pub body: Option<BodyRef>,
    benefit: f64,
    context: Option<Context>,
}

/// Without a profile, all paths through a callee would be compiled.
fn has_known_paths(body: &Body) -> bool {
    body.profile().is_some() || body.analysis().blocks.all.len() <= MAX_UNPROFILED_BLOCKS
}

fn has_loops(body: &Body) -> bool {
    body.analysis().blocks.order.loop_headers.iter().next().is_some()
}

fn back_edges_per_call(method: MethodRef) -> f64 {
    let counts = method.body().and_then(|body| Some(body.profile()?.counters.read()));
    counts.map_or(0.0, |counts| counts.back_edges as f64 / counts.calls.max(1) as f64)
}

impl Builder<'_> {
    /// What the callee gains from what is known of its arguments, in calls.
    fn gain_from_arguments(&self, args: &[Value]) -> f64 {
        let gain = |&arg: &Value| match (self.graph[arg].op, self.graph.kind(arg)) {
            (Op::Allocate(_) | Op::BoxVector(_) | Op::Constant(_), Kind::Ref) if !self.graph.is_null(arg) => {
                OBJECT_GAIN
            }
            (Op::Constant(_), _) => NUMBER_GAIN,
            _ => 0.0,
        };
        args.iter().map(gain).fold(0.0, f64::max)
    }

    /// `share` of the current path's runs reach `target`, and `count` have done so, if that is known.
    pub(super) fn judge_call(&self, target: MethodRef, args: &[Value], share: f64, count: Option<u64>) -> Judgement {
        let (limits, graph_size, size) =
            (&self.query.flags().optimizer, self.graph.value_count(), target.bytecode_size);
        // Lambda forms are plumbing, and one of them can serve many handles in a chain.
        let depth = self.scopes.iter().filter(|scope| !scope.body.method.hints.lambda_form).count();
        let recursions = self.recursions(target, args);
        let (special, back_edges) = (self.gain_from_arguments(args), back_edges_per_call(target));
        // The loops of a callee that gets no code of its own gain in every iteration.
        let is_stranded = target.body().is_some_and(|body| has_loops(&body)) && self.query.is_excluded(target);
        let of_loops = if is_stranded { back_edges } else { 0.0 };
        let gain = self.path.frequency * share * (1.0 + special * (1.0 + back_edges).sqrt() + of_loops);
        let callers_benefit = self.scopes[self.scopes.len() - 1].benefit;
        let benefit = callers_benefit.min(gain / f64::from(size + limits.max_trivial_size));
        let is_frequent = gain >= FREQUENT_GAIN
            && count.is_none_or(|count| count >= FREQUENT_COUNT)
            && (size <= limits.max_inline_size || target.body().is_some_and(|body| has_known_paths(&body)));
        let command = self.query.inlining_command(target);
        let has_big_code = || {
            let allowance = self.limits.code_size * (1.0 + special);
            target.body().and_then(|body| body.optimized_size()).is_some_and(|bytes| bytes as f64 > allowance)
        };
        let is_of_vectors = vectors::has_lanes(target.holder);
        let is_for_vectors = vectors::is_of_library(&target.holder) || self.is_within_vector_api();
        let max_recursions = if is_of_vectors && target.hints.force_inline {
            MAX_VECTOR_RECURSIONS
        } else {
            limits.max_recursive_inline_level as usize
        };
        let saves_boxes = || {
            (is_of_vectors || vectors::is_named_in(target.descriptor()))
                && (gain >= RARE_GAIN && back_edges < BUSY_BACK_EDGES)
                && (size <= SIZE_FOR_VECTORS * limits.freq_inline_size && graph_size < self.limits.budget_for_forced)
                && target.body().is_some_and(|body| has_known_paths(&body))
        };
        let context = self.query.callee_context(self.context(), self.pc(), target);
        let verdict = match () {
            _ if !limits.inline => Verdict::Disabled,
            _ if target.hints.dont_inline => Verdict::BarredByAnnotation,
            _ if target.hints.changes_current_thread && !self.may_change_thread() => Verdict::BarredByAnnotation,
            _ if command == Some(false) => Verdict::BarredByCommand,
            _ if size == 0 => Verdict::Native,
            _ if self.scopes.len() > MAX_FORCED_DEPTH => Verdict::TooDeep,
            _ if self.frame_slots() > MAX_FRAME_SLOTS => Verdict::TooDeep,
            _ if graph_size > if is_for_vectors { BUDGET_FOR_VECTORS } else { self.limits.budget_for_forced } => {
                Verdict::OverBudget
            }
            _ if recursions > max_recursions && !target.hints.lambda_form => Verdict::TooRecursive,
            _ if target.hints.force_inline || target.hints.lambda_form => Verdict::ForcedByAnnotation,
            _ if command == Some(true) => Verdict::ForcedByCommand,
            _ if saves_boxes() => Verdict::PassesVectors,
            _ if depth > self.limits.depth => Verdict::TooDeep,
            _ if target.body().is_none() => Verdict::NeverExecuted,
            _ if let Some(inlines) = self.query.inlines_by_chance(&self.body(), self.pc(), target) => {
                let has_room = graph_size < limits.inline_budget as usize;
                if inlines && has_room { Verdict::ForcedByChance } else { Verdict::BarredByChance }
            }
            _ if size <= limits.max_trivial_size && is_frequent => Verdict::Hot,
            _ if size <= limits.max_trivial_size => Verdict::Small,
            _ if is_stranded && gain >= FREQUENT_GAIN && self.ranking.admits(benefit, graph_size) => Verdict::Hot,
            _ if has_big_code() => Verdict::BigCode,
            _ if is_frequent && size > self.limits.size => Verdict::HotButTooBig,
            _ if !is_frequent && size > limits.max_inline_size => Verdict::TooBig,
            _ if gain < RARE_GAIN => Verdict::Rare,
            _ if back_edges >= BUSY_BACK_EDGES && special == 0.0 && context.is_none() => Verdict::Busy,
            _ if !self.ranking.admits(benefit, graph_size) => Verdict::OverBudget,
            _ if is_frequent => Verdict::Hot,
            _ => Verdict::Small,
        };
        let is_ranked = matches!(verdict, Verdict::Hot | Verdict::Small) && size > limits.max_trivial_size;
        let benefit = if is_ranked { benefit } else { callers_benefit };
        if !verdict.is_inlined() {
            return Judgement { verdict, body: None, benefit, context };
        }
        let (verdict, body) = match self.query.body(target) {
            None => (Verdict::NeverExecuted, None),
            Some(body) if body.analysis().has_balanced_monitors() => (verdict, Some(body)),
            Some(_) => (Verdict::UnbalancedMonitors, None),
        };
        Judgement { verdict, body, benefit, context }
    }

    fn is_within_vector_api(&self) -> bool {
        self.scopes.iter().any(|scope| vectors::is_of_library(&scope.body.method.holder))
    }

    fn frame_slots(&self) -> usize {
        self.scopes.iter().map(|scope| scope.body.code.max_locals + scope.body.code.max_stack).sum()
    }

    /// A method that hands on to another object that was made here, as a chain of wrappers does, is not recursing.
    fn recursions(&self, target: MethodRef, args: &[Value]) -> usize {
        let made_here = args.first().filter(|&&it| !target.access.is_static() && self.graph[it].op.is_fresh());
        let is_same = |scope: &&Scope| made_here.is_none_or(|&object| scope.receiver == Some(object));
        self.scopes.iter().filter(|scope| scope.body.method == target).filter(is_same).count()
    }

    /// Tells the logs what becomes of the current call.
    pub(super) fn note_call(&self, callee: Option<MethodRef>, verdict: Verdict, seen: Seen) {
        let (caller, pc, depth) = (self.body().method, self.pc(), self.scopes.len() - 1);
        let Seen { count, receiver } = seen;
        self.query.notes().calls.push(Inlining { caller, pc, depth, callee, verdict, count, receiver });
    }

    pub(super) fn inline(&mut self, body: BodyRef, args: &[Value], judgement: &Judgement) -> Step {
        let (caller, callers_benefit) = (self.state_after(), self.scope().benefit);
        let callers_frame = std::mem::replace(&mut self.path.frame, Frame::for_call(&self.graph, &body, args));
        self.ranking.charge(callers_benefit, self.graph.value_count());
        let size_before = self.graph.value_count();
        let scope = Scope::new(body, judgement.context, 0, Some(caller), self.path.frequency, judgement.benefit);
        self.scopes
            .push(Scope { receiver: args.first().copied().filter(|_| !body.method.access.is_static()), ..scope });
        let call = self.graph.position;
        self.graph.position = call.map(|call| self.graph.inlined.enter(call, body.method));
        self.lock_method();
        self.parse_scope();
        self.graph.position = call;
        let mut scope = self.scopes.pop().expect("it was pushed above");
        self.ranking.charge(scope.benefit, self.graph.value_count());
        if vectors::is_of_library(&body.method.holder) && !self.is_within_vector_api() {
            self.ranking.allow(self.graph.value_count() - size_before);
        }
        self.throw_on(&callers_frame, scope.throws);
        self.thread_results(&callers_frame, &mut scope.returns);
        let result = self.return_to(&callers_frame, scope.returns)?;
        self.complete(result);
        Ok(())
    }

    /// Merges paths that have left an inlined method, and gives the value that they bring.
    fn return_to(&mut self, callers_frame: &Frame, paths: Vec<Path>) -> Step<Option<Value>> {
        self.merge(paths)?;
        Ok(std::mem::replace(&mut self.path.frame, callers_frame.clone()).stack[0])
    }

    /// Exceptions of different known classes stay apart, so that finding their handlers takes no test.
    fn throw_on(&mut self, callers_frame: &Frame, mut throws: Vec<Path>) {
        let class = |this: &Self, path: &Path| this.facts_on(path, path.frame.stack[0]?).exact_class();
        while let Some(wanted) = throws.first().map(|path| class(self, path)) {
            let group = throws.extract_if(.., |path| class(self, path) == wanted).collect();
            if let Ok(Some(exception)) = self.return_to(callers_frame, group) {
                self.throw(exception);
            }
        }
    }

    /// If the caller goes on to test the result, takes the paths on which that is decided straight to its targets.
    fn thread_results(&mut self, callers_frame: &Frame, returns: &mut Vec<Path>) {
        let Some(end) = self.end_of_result_test().filter(|_| returns.len() > 1) else { return };
        // Results with one key decide the test in one way.
        let key = |this: &Self, path: &Path| match path.frame.stack[0]? {
            value if this.facts_on(path, value).non_null => Some(None),
            value => this.graph[value].op.is_constant().then_some(Some(value)),
        };
        while let Some(wanted) = returns.iter().find_map(|path| key(self, path)) {
            let group = returns.extract_if(.., |path| key(self, path) == Some(wanted)).collect();
            if let Ok(result) = self.return_to(callers_frame, group) {
                self.complete(result);
                self.parse_apart(self.pc() + 1..end);
            }
        }
    }

    /// The end of the instructions after the current call, if all that they do is to test or return its result.
    fn end_of_result_test(&self) -> Option<Pc> {
        use Instruction::*;
        let (body, next) = (self.body(), self.pc() + 1);
        let blocks = &body.analysis().blocks;
        let end = blocks.all[blocks.index_of(self.pc())].end;
        let tests_result = match body.code.instructions.get(next as usize..end.min(next + MAX_LOOKAHEAD) as usize)? {
            [If(test, _)] | [Dup { count: 1, skip: 0 }, Store(..), If(test, _)] => test.with_zero,
            [Store(_, stored), Load(_, loaded), If(test, _)] => stored == loaded && test.with_zero,
            [Return(_)] => self.scopes.len() > 1 && self.returns_at(next),
            _ => false,
        };
        tests_result.then_some(end)
    }
}
