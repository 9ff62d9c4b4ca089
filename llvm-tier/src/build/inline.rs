//! Which calls are inlined, and the parsing of an inlined method.

use lanner_flags::Command;
use lanner_vm::class::{Body, MethodRef};

use super::path::{Frame, Path};
use super::{Builder, Scope, Step};
use crate::ssa::Value;

/// A method of this many bytes takes less code than a call of it.
const TRIVIAL_SIZE: u32 = 8;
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

impl Builder<'_> {
    /// Expected runs of the current call for each run of the compiled method.
    fn call_frequency(&self, count: Option<u64>) -> f64 {
        let runs = self.profile().map_or(0, |profile| profile.counters.read().calls);
        let per_run = count.map_or(1.0, |count| count as f64 / runs.max(1) as f64);
        self.scopes[self.scopes.len() - 1].frequency * per_run
    }

    /// `count` is how often the call has reached `target`, if that is known.
    pub(super) fn body_to_inline(&self, target: MethodRef, count: Option<u64>) -> Option<&'static Body> {
        let (flags, size) = (self.query.flags(), self.graph.value_count());
        if !flags.optimizer.inline || target.hints.dont_inline || self.query.has_command(Command::DontInline, target) {
            return None;
        }
        // Lambda forms are plumbing, and one of them can serve many handles in a chain.
        let depth = self.scopes.iter().filter(|scope| !scope.body.method.hints.lambda_form).count();
        let recursions = self.scopes.iter().filter(|scope| scope.body.method == target).count();
        if self.scopes.len() > MAX_FORCED_DEPTH
            || size > BUDGET_FOR_FORCED
            || (recursions > flags.optimizer.max_recursive_inline_level as usize && !target.hints.lambda_form)
        {
            return None;
        }
        let frequency = self.call_frequency(count);
        let has_run = target.body().is_some();
        let is_frequent = frequency >= FREQUENT_SHARE
            && count
                .map_or(target.body().is_some_and(|body| body.profile().is_some()), |count| count >= FREQUENT_COUNT);
        let size_limit = match () {
            _ if depth > flags.optimizer.max_inline_level as usize || !has_run => 0,
            _ if is_frequent && size < BUDGET_FOR_LARGE => {
                flags.optimizer.freq_inline_size.max(flags.optimizer.max_inline_size)
            }
            _ if frequency >= RARE_SHARE && size < BUDGET_FOR_SMALL => flags.optimizer.max_inline_size,
            _ => TRIVIAL_SIZE.min(flags.optimizer.max_inline_size),
        };
        let is_forced =
            target.hints.force_inline || target.hints.lambda_form || self.query.has_command(Command::Inline, target);
        let body = (is_forced || target.bytecode_size <= size_limit).then(|| self.query.body(target))??;
        body.analysis().has_balanced_monitors().then_some(body)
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
