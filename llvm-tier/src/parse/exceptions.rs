//! Finds the handler of an exception in compiled code, across inlined scopes.

use lanner_bytecode::{Handler, Kind};
use lanner_policy::Reason;
use lanner_vm::compiler::Continuation;

use super::path::{Frame, LIKELY};
use super::{Builder, Ended, Step};
use crate::ssa::{End, FrameState, Op, Value};

/// The profile does not count exceptions, so a handler that has run is taken to do so in this share of its method's runs.
const HANDLER_SHARE: f64 = 0.02;

impl Builder<'_> {
    /// Whether a handler that has run before covers the current instruction, in any scope.
    pub(super) fn expects_exception(&self) -> bool {
        self.scopes
            .iter()
            .any(|scope| scope.body.code.handlers_at(scope.pc).any(|(index, _)| scope.body.handler_was_entered(index)))
    }

    /// After a call that resumes: throws its exception, if it left one.
    pub(super) fn throw_pending(&mut self) -> Step {
        let exception = self.append(Op::PendingException, &[], Some(Kind::Ref), None);
        let is_clear = self.is_null(exception);
        self.branch_off((is_clear, false), LIKELY, |this| {
            this.perform(Op::ClearException, &[]);
            this.throw(exception)
        })
    }

    /// Throws an object that is not null from the current instruction.
    pub(super) fn throw(&mut self, exception: Value) -> Ended {
        self.path.frame.stack = vec![Some(exception)];
        match self.try_handlers(exception) {
            Ok(()) => self.unwind(exception),
            Err(ended) => ended,
        }
    }

    /// Goes on with the exceptions that no handler of this scope catches.
    fn try_handlers(&mut self, exception: Value) -> Step {
        let body = self.body();
        for (index, handler) in body.code.handlers_at(self.pc()) {
            let catches = match (handler.catch_type, self.query.catch_class(&body, handler.catch_type)) {
                (0, _) => self.truth(true),
                (_, None) => return Err(self.rethrow_in_interpreter()),
                (_, Some(class)) => {
                    let class = self.graph.class(class);
                    self.is_instance(exception, class, false)
                }
            };
            self.branch_off((catches, true), [1, 1], |this| this.enter_handler(index, handler))?;
        }
        Ok(())
    }

    fn enter_handler(&mut self, index: usize, handler: &Handler) -> Ended {
        if self.body().handler_was_entered(index) || !self.may_speculate(Reason::Unreached) {
            if self.body().handler_was_entered(index) {
                self.path.frequency = self.path.frequency.max(HANDLER_SHARE * self.scope().frequency);
            }
            self.go_to(handler.target)
        } else {
            self.rethrow_in_interpreter()
        }
    }

    fn rethrow_in_interpreter(&mut self) -> Ended {
        let state = self.state(Continuation::Rethrow, 0, self.locks());
        self.end(End::Deoptimize(self.lasting_trap(Reason::Unreached), state))
    }

    fn unwind(&mut self, exception: Value) -> Ended {
        for _ in 0..self.locks() {
            self.perform(Op::UnlockTop, &[]);
        }
        if self.scopes.len() > 1 {
            self.path.frame = Frame { locals: Vec::new(), stack: vec![Some(exception)] };
            let path = self.take_path();
            self.scope().throws.push(path);
            return Ended;
        }
        let (method, pc, continuation) = (self.body().method, self.pc(), Continuation::After);
        let (values, removed) = Default::default();
        let emptied = FrameState { method, pc, locks: 0, depth: 0, values, continuation, caller: None, removed };
        let state = self.graph.add_state(emptied);
        self.append(Op::Throw, &[exception], None, Some(state));
        self.end(End::Unreachable)
    }
}
