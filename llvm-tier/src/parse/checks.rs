//! The checks that instructions make. Each is a guard until it has failed, and then a branch that throws.

use lanner_bytecode::{Condition, Kind};
use lanner_policy::Reason;
use lanner_vm::compiler::profile::Receivers;
use lanner_vm::compiler::{ClassRef, Fault, Link};

use super::facts::Facts;
use super::path::{LIKELY, UNLIKELY};
use super::{Builder, Step};
use crate::ssa::{Op, Value};

impl Builder<'_> {
    /// `details` gives the fault's arguments, and is built only where it is thrown.
    fn check(
        &mut self,
        (condition, expected): (Value, bool),
        fault: Fault,
        details: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Step {
        let reason = match fault {
            Fault::NullPointer => Reason::NullCheck,
            Fault::DivisionByZero => Reason::DivisionByZero,
            Fault::IndexOutOfBounds => Reason::RangeCheck,
            Fault::ClassCast | Fault::NotImplemented | Fault::ForeignReceiver => Reason::ClassCheck,
            Fault::ArrayStore => Reason::ArrayCheck,
            Fault::IllegalMonitorState => Reason::Unhandled,
        };
        if self.may_speculate(reason) {
            return self.guard(condition, expected, reason);
        }
        self.branch_off((condition, !expected), if expected { LIKELY } else { UNLIKELY }, |this| {
            // A guard in the handler goes back to before the failure, and so needs no exception for its frame.
            this.checkpoint();
            let (details, state) = (details(this), this.state_before());
            let exception = this.append(Op::MakeFault(fault), &details, Some(Kind::Ref), Some(state));
            // With its class known, only a handler that reads the exception keeps it from being dead code.
            let facts = this.query.class_of_fault(fault).map_or_else(Facts::default, Facts::object_of);
            this.facts.insert(exception, Facts { non_null: true, ..facts });
            this.throw(exception)
        })
    }

    pub(super) fn check_not_null(&mut self, object: Value) -> Step {
        let is_null = self.is_null(object);
        self.check((is_null, false), Fault::NullPointer, |_| Vec::new())
    }

    pub(super) fn check_divisor(&mut self, divisor: Value) -> Step {
        let zero = self.graph.integer(self.graph.kind(divisor), 0);
        let is_zero = self.test(Condition::Eq, divisor, zero);
        self.check((is_zero, false), Fault::DivisionByZero, |_| Vec::new())
    }

    pub(super) fn checked_length(&mut self, array: Value) -> Step<Value> {
        self.check_not_null(array)?;
        Ok(self.constant_length(array).unwrap_or_else(|| self.compute(Op::ArrayLength, &[array], Kind::Int)))
    }

    /// Of an array that is a constant.
    pub(super) fn constant_length(&mut self, array: Value) -> Option<Value> {
        let length = self.query.array_length(self.as_object(array)?)?;
        Some(self.graph.int(length))
    }

    pub(super) fn check_index(&mut self, array: Value, index: Value) -> Step {
        let length = self.checked_length(array)?;
        let in_bounds = self.compute(Op::InBounds, &[index, length], Kind::Int);
        self.check((in_bounds, true), Fault::IndexOutOfBounds, |_| vec![index, length])
    }

    /// `array` is not null.
    pub(super) fn check_store(&mut self, array: Value, value: Value) -> Step {
        let source = &self.graph[value];
        if self.graph.is_null(value) || (matches!(source.op, Op::LoadElement { .. }) && source.args[0] == array) {
            return Ok(());
        }
        if let seen @ Receivers { others: 0, .. } = &self.receivers()
            && let [(only, _)] = seen.classes[..]
            && (only.element_class().is_some() && self.facts(array).is_instance_of(only) != Some(false))
            && let Some(reason) = self.reason_to_expect(seen, &[Reason::ProfiledClass])
        {
            let is_as_seen = self.has_class(array, only);
            self.guard(is_as_seen, true, reason)?;
        }
        let array_class = self.class_of(array);
        let element_class = self.compute(Op::ElementClass, &[array_class], Kind::Int);
        let fits = self.is_instance(value, element_class, true);
        self.check((fits, true), Fault::ArrayStore, |this| vec![this.class_of(value)])
    }

    /// `receiver` is not null.
    pub(super) fn check_implements(&mut self, receiver: Value, interfaces: &[ClassRef]) -> Step {
        for &interface in interfaces {
            self.check_interface(receiver, interface, Fault::NotImplemented)?;
        }
        Ok(())
    }

    pub(super) fn check_interface(&mut self, receiver: Value, interface: ClassRef, fault: Fault) -> Step {
        let interface = self.graph.class(interface);
        let implements = self.is_instance(receiver, interface, false);
        self.check((implements, true), fault, |this| vec![this.class_of(receiver), interface])
    }

    pub(super) fn check_cast(&mut self, object: Value) -> Step {
        let Some(target) = self.tested_class(object)? else { return Ok(()) };
        let passes = self.is_instance(object, target, true);
        self.check((passes, true), Fault::ClassCast, |this| vec![this.class_of(object), target])
    }

    pub(super) fn instance_of(&mut self, object: Value) -> Step<Value> {
        Ok(match self.tested_class(object)? {
            Some(target) => self.is_instance(object, target, false),
            None => self.truth(false),
        })
    }

    /// The class that the current type test names, or `None` if `object` is null. Speculates from the profile first.
    fn tested_class(&mut self, object: Value) -> Step<Option<Value>> {
        let Some(Link::Class(target)) = self.query.link(&self.body(), self.pc()) else {
            // A test of null does not link the instruction.
            let is_null = self.is_null(object);
            self.guard(is_null, true, self.lasting_trap(Reason::Unloaded).reason)?;
            return Ok(None);
        };
        let seen = self.receivers();
        if self.facts(object).is_instance_of(target).is_none() && seen.nulls == 0 && !seen.classes.is_empty() {
            if let Some(reason) = self.reason_to_expect(&seen, &[Reason::NullCheck]) {
                let is_null = self.is_null(object);
                self.guard(is_null, false, reason)?;
            }
            let facts = self.facts(object);
            if let [(only, _)] = seen.classes[..]
                && (facts.non_null && seen.others == 0)
                && facts.is_instance_of(only) != Some(false)
                && !target.is_final()
                && let Some(reason) = self.reason_to_expect(&seen, &[Reason::ProfiledClass])
            {
                let is_as_seen = self.has_class(object, only);
                self.guard(is_as_seen, true, reason)?;
            }
        }
        Ok(Some(self.graph.class(target)))
    }

    pub(super) fn receivers(&self) -> Receivers {
        self.query.receivers(&self.body(), self.context(), self.pc())
    }

    /// The reason for a guard that all is as `seen`, if that may be expected. `usual` holds where no study is believed.
    pub(super) fn reason_to_expect(&self, seen: &Receivers, usual: &[Reason]) -> Option<Reason> {
        let reasons = if seen.is_narrowed { &[Reason::Context] } else { usual };
        reasons.iter().copied().find(|&reason| self.may_speculate(reason))
    }

    pub(super) fn initialize(&mut self, class: ClassRef) -> Step {
        self.query.await_initialization(class);
        let class = self.graph.class(class);
        let is_ready = self.append(Op::IsInitialized, &[class], Some(Kind::Int), None);
        let mut paths = Vec::new();
        self.branch_off((is_ready, false), LIKELY, |this| {
            let state = this.state_before();
            this.append(Op::Initialize, &[class], None, Some(state));
            this.collect(Ok(()), &mut paths)
        })?;
        paths.push(self.take_path());
        self.merge(paths)
    }
}
