//! Which calls are inlined, and the parsing of an inlined method.

use lanner_vm::class::{Body, ClassRef, MethodRef};
use lanner_vm::jit::notes::{Inlining, Verdict};

use super::path::{Frame, Path};
use super::{Builder, Scope, Step};
use crate::ssa::Value;

/// A call is frequent if it has run this often, and in this share of the compiled method's runs.
const FREQUENT_COUNT: u64 = 100;
const FREQUENT_SHARE: f64 = 0.1;
/// A call in a smaller share of the runs is not worth LLVM's time.
const RARE_SHARE: f64 = 0.002;
/// The sizes of the graph from which on large, then small, then any methods are left as calls.
const BUDGET_FOR_LARGE: usize = 1500;
const BUDGET_FOR_SMALL: usize = 2500;
const BUDGET_FOR_FORCED: usize = 10_000;
const MAX_FORCED_DEPTH: usize = 100;

/// What the profile knows about one target of a call.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    pub count: Option<u64>,
    pub receiver: Option<ClassRef>,
}

impl Builder<'_> {
    /// Expected runs of the current call for each run of the compiled method.
    fn call_frequency(&self, count: Option<u64>) -> f64 {
        let runs = self.profile().map_or(0, |profile| profile.counters.read().calls);
        let per_run = count.map_or(1.0, |count| count as f64 / runs.max(1) as f64);
        self.scopes[self.scopes.len() - 1].frequency * per_run
    }

    /// `count` is how often the call has reached `target`, if that is known. Gives the body if it is to be inlined.
    pub(super) fn judge_call(&self, target: MethodRef, count: Option<u64>) -> (Verdict, Option<&'static Body>) {
        let verdict = self.verdict(target, count);
        match verdict.is_inlined().then(|| self.query.body(target)) {
            None => (verdict, None),
            Some(None) => (Verdict::NeverExecuted, None),
            Some(Some(body)) if body.analysis().has_balanced_monitors() => (verdict, Some(body)),
            Some(Some(_)) => (Verdict::UnbalancedMonitors, None),
        }
    }

    fn verdict(&self, target: MethodRef, count: Option<u64>) -> Verdict {
        let (limits, graph_size, size) =
            (&self.query.flags().optimizer, self.graph.value_count(), target.bytecode_size);
        // Lambda forms are plumbing, and one of them can serve many handles in a chain.
        let depth = self.scopes.iter().filter(|scope| !scope.body.method.hints.lambda_form).count();
        let recursions = self.scopes.iter().filter(|scope| scope.body.method == target).count();
        let frequency = self.call_frequency(count);
        let is_frequent = frequency >= FREQUENT_SHARE
            && count
                .map_or(target.body().is_some_and(|body| body.profile().is_some()), |count| count >= FREQUENT_COUNT);
        let command = self.query.inlining_command(target);
        let code_size = || target.body().and_then(Body::optimized_size).unwrap_or(0);
        match () {
            _ if !limits.inline => Verdict::Disabled,
            _ if target.hints.dont_inline => Verdict::BarredByAnnotation,
            _ if command == Some(false) => Verdict::BarredByCommand,
            _ if size == 0 => Verdict::Native,
            _ if self.scopes.len() > MAX_FORCED_DEPTH => Verdict::TooDeep,
            _ if graph_size > BUDGET_FOR_FORCED => Verdict::OverBudget,
            _ if recursions > limits.max_recursive_inline_level as usize && !target.hints.lambda_form => {
                Verdict::TooRecursive
            }
            _ if target.hints.force_inline || target.hints.lambda_form => Verdict::ForcedByAnnotation,
            _ if command == Some(true) => Verdict::ForcedByCommand,
            _ if depth > limits.max_inline_level as usize => Verdict::TooDeep,
            _ if target.body().is_none() => Verdict::NeverExecuted,
            _ if let Some(inlines) = self.query.inlines_by_chance(self.body(), self.pc(), target) => {
                if inlines && graph_size < BUDGET_FOR_SMALL { Verdict::ForcedByChance } else { Verdict::BarredByChance }
            }
            _ if size > limits.max_trivial_size && code_size() > limits.inline_small_code as usize => Verdict::BigCode,
            _ if is_frequent && size > limits.freq_inline_size.max(limits.max_inline_size) => Verdict::HotButTooBig,
            _ if is_frequent && graph_size < BUDGET_FOR_LARGE => Verdict::Hot,
            _ if size <= limits.max_trivial_size => Verdict::Small,
            _ if size > limits.max_inline_size && is_frequent => Verdict::OverBudget,
            _ if size > limits.max_inline_size => Verdict::TooBig,
            _ if frequency < RARE_SHARE => Verdict::Rare,
            _ if graph_size >= BUDGET_FOR_SMALL => Verdict::OverBudget,
            _ => Verdict::Small,
        }
    }

    /// Tells the logs what becomes of the current call.
    pub(super) fn note_call(&self, callee: Option<MethodRef>, verdict: Verdict, seen: Seen) {
        let (caller, pc, depth) = (self.body().method, self.pc(), self.scopes.len() - 1);
        let Seen { count, receiver } = seen;
        self.query.notes().calls.push(Inlining { caller, pc, depth, callee, verdict, count, receiver });
    }

    pub(super) fn inline(&mut self, body: &'static Body, args: &[Value], count: Option<u64>) -> Step {
        let (caller, frequency) = (self.state_after(), self.call_frequency(count));
        let callers_frame = std::mem::replace(&mut self.path.frame, Frame::for_call(&self.graph, body, args));
        self.scopes.push(Scope::new(body, 0, Some(caller), frequency));
        self.lock_method();
        self.parse_scope();
        let scope = self.scopes.pop().expect("it was pushed above");
        if let Ok(Some(exception)) = self.return_to(&callers_frame, scope.throws) {
            self.throw(exception);
        }
        let result = self.return_to(&callers_frame, scope.returns)?;
        self.complete(result);
        Ok(())
    }

    /// Merges paths that have left an inlined method, and gives the value that they bring.
    fn return_to(&mut self, callers_frame: &Frame, paths: Vec<Path>) -> Step<Option<Value>> {
        self.merge(paths)?;
        Ok(std::mem::replace(&mut self.path.frame, callers_frame.clone()).stack[0])
    }
}
