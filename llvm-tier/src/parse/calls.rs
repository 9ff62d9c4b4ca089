//! Finds what a call runs: by the receiver's known class, the class hierarchy, the profile, or a table at run time.
//!
//! Each function here completes the current instruction on the paths that go on.

use lanner_bytecode::{Condition, Invoke, InvokeKind, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::notes::Verdict;
use lanner_vm::compiler::{ClassRef, Dispatch, Fault, Link, MethodRef};

use super::inline::Seen;
use super::path::Path;
use super::{Builder, Step};
use crate::ssa::{Op, Value};

impl Builder<'_> {
    pub(super) fn invoke(&mut self, invoke: Invoke, mut args: Vec<Value>) -> Step {
        use InvokeKind::*;
        match invoke.kind {
            Basic => return self.invoke_basic(&args),
            LinkToStatic | LinkToSpecial | LinkToVirtual => return self.link_to(invoke.kind, &args),
            Static | Special | Virtual | Interface | Dynamic | Handle => {}
        }
        let Link::Call { method, interface, .. } = self.link()? else { unreachable!("a call links to a method") };
        if invoke.kind.has_receiver() {
            self.check_not_null(args[0])?;
        }
        if matches!(invoke.kind, Virtual | Interface) {
            return self.dispatch(method, interface, &args);
        }
        if let Some(interface) = interface {
            self.check_interface(args[0], interface, Fault::ForeignReceiver)?;
        }
        if let Some(appendix) = self.query.linked_constant(&self.body(), self.pc()) {
            args.push(self.graph.constant(Kind::Ref, appendix));
        }
        if self.body().code.takes_segment(self.pc()) {
            return self.call_by_segment(method, &args, self.seen_calls());
        }
        self.call_known(method, &args, self.seen_calls())
    }

    /// How often the current call has run, if there is a profile.
    fn seen_calls(&self) -> Seen {
        let total = |counts: Vec<u64>| if let [calls] = counts[..] { calls } else { self.receivers().total() };
        Seen { count: self.profile().map(|profile| total(profile.counts(self.pc()))), receiver: None }
    }

    pub(super) fn call_known(&mut self, target: MethodRef, args: &[Value], seen: Seen) -> Step {
        let target = self.query.current(target);
        self.learn_species_from(target, args);
        if let Some(step) = self.try_intrinsic(target, args) {
            self.query.rely_on_bytecode(target);
            self.note_call(Some(target), Verdict::Intrinsic, seen);
            return step;
        }
        let judgement = self.judge_call(target, args, 1.0, seen.count);
        self.note_call(Some(target), judgement.verdict, seen);
        match judgement.body {
            Some(body) => self.inline(body, args, &judgement),
            None => self.call_method(target, args),
        }
    }

    pub(super) fn call_method(&mut self, target: MethodRef, args: &[Value]) -> Step {
        let callee = self.graph.method(target.original());
        self.call(callee, Some(target), args)
    }

    /// `declared` is a method with the callee's descriptor.
    pub(super) fn call(&mut self, callee: Value, declared: Option<MethodRef>, args: &[Value]) -> Step {
        let (resumes, kind, state) =
            (self.expects_exception(), self.instruction().stack_effect().1, self.state_after());
        if declared.is_none_or(|method| method.bytecode_size > 0 || method.access.is_abstract()) {
            self.graph.dispatches += self.path.frequency;
        }
        let result = self.append(Op::Call { resumes }, &[&[callee], args].concat(), kind, Some(state));
        if let (Some(method), Some(Kind::Ref), Some(Type::Ref)) = (declared, kind, declared.and_then(|it| it.result)) {
            self.declare(result, method.holder, method.signature().result_descriptor());
        }
        if resumes {
            self.throw_pending()?;
        }
        self.complete(kind.map(|_| result));
        Ok(())
    }

    /// The receiver is not null, and must implement `interface`.
    fn dispatch(&mut self, resolved: MethodRef, interface: Option<ClassRef>, args: &[Value]) -> Step {
        self.expect_profiled_species(resolved, args[0])?;
        let holder = Some(resolved.holder).filter(|holder| holder.is_interface());
        let required: Vec<ClassRef> = interface.into_iter().chain(holder).collect();
        let mut paths = Vec::new();
        let step = match self.only_target(resolved, args[0]) {
            Some(target) => self.call_only_target(target, &required, args),
            None => self.call_by_receiver(resolved, &required, args, &mut paths),
        };
        self.collect(step, &mut paths);
        self.merge(paths)
    }

    fn call_only_target(&mut self, target: MethodRef, required: &[ClassRef], args: &[Value]) -> Step {
        self.check_implements(args[0], required)?;
        self.call_known(target, args, self.seen_calls())
    }

    /// Adds the calls for the profiled receivers to `paths`, and goes on with a call through the table for the others.
    fn call_by_receiver(
        &mut self,
        resolved: MethodRef,
        required: &[ClassRef],
        args: &[Value],
        paths: &mut Vec<Path>,
    ) -> Step {
        let tested = self.call_profiled_receivers(resolved, required, args, paths)?;
        self.check_implements(args[0], required)?;
        let class = self.class_of(args[0]);
        let callee = self.compute(Op::SelectMethod(resolved), &[class], Kind::Int);
        let count = self.seen_calls().count.map(|calls| calls.saturating_sub(tested));
        self.note_call(Some(resolved), Verdict::Virtual, Seen { count, receiver: None });
        self.call(callee, Some(resolved), args)
    }

    fn only_target(&mut self, resolved: MethodRef, receiver: Value) -> Option<MethodRef> {
        let facts = self.facts(receiver);
        if resolved.dispatch == Dispatch::Direct {
            return Some(resolved);
        }
        if let Some(class) = facts.exact_class() {
            return class.select(resolved);
        }
        let bound = facts.class.filter(|class| class.is_subtype_of(resolved.holder)).unwrap_or(resolved.holder);
        // An interface needs a check in any case, and that of a profiled class is cheaper and teaches more.
        if bound.is_interface() || bound.is_array() { None } else { self.query.unique_target(bound, resolved) }
    }

    fn invoke_basic(&mut self, args: &[Value]) -> Step {
        self.check_not_null(args[0])?;
        if let Some(target) = self.as_object(args[0]).and_then(|handle| self.query.handle_target(handle)) {
            return self.call_known(target, args, Seen::default());
        }
        let fields = self.query.handle_offsets();
        let path = [fields.form, fields.vmentry, fields.method, fields.target];
        let callee = path.into_iter().fold(args[0], |object, field| self.load_field(Some(object), field));
        self.note_call(None, Verdict::UnknownHandle, self.seen_calls());
        self.call(callee, None, args)
    }

    fn link_to(&mut self, kind: InvokeKind, args: &[Value]) -> Step {
        let (&member, args) = args.split_last().expect("a linkTo call ends with a member name");
        if kind != InvokeKind::LinkToStatic {
            self.check_not_null(args[0])?;
        }
        if let Some(target) = self.as_object(member).and_then(|member| self.query.handle_target(member))
            && target.arguments.iter().copied().eq(args.iter().map(|&arg| self.graph.kind(arg)))
            && target.result.map(Type::kind) == self.instruction().stack_effect().1
        {
            return match kind {
                InvokeKind::LinkToVirtual => self.dispatch(target, None, args),
                _ => self.call_known(target, args, Seen::default()),
            };
        }
        let fields = self.query.handle_offsets();
        let resolved_name = self.load_field(Some(member), fields.method);
        let mut callee = self.load_field(Some(resolved_name), fields.target);
        if kind == InvokeKind::LinkToVirtual {
            let (class, none) = (self.class_of(args[0]), self.graph.int(0));
            callee = self.compute(Op::SelectDynamically, &[callee, class], Kind::Int);
            let is_missing = self.test(Condition::Eq, callee, none);
            self.guard(is_missing, false, Reason::Unhandled)?;
        }
        self.note_call(None, Verdict::UnknownHandle, self.seen_calls());
        self.call(callee, None, args)
    }
}
