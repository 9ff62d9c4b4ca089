//! Keeps the class of each vector known. The library's own profiles would not: all species share them.

use lanner_policy::Reason;
use lanner_vm::compiler::profile::Receivers;
use lanner_vm::compiler::{ClassRef, MethodRef, vectors};

use crate::parse::facts::Facts;
use crate::parse::path::Path;
use crate::parse::{Builder, Step};
use crate::ssa::Value;

impl Builder<'_> {
    /// Before a call on a vector. Most of the API is final methods of abstract classes, which need no test themselves.
    pub(in crate::parse) fn expect_profiled_species(&mut self, resolved: MethodRef, receiver: Value) -> Step {
        let facts = self.facts(receiver);
        if !facts.exact
            && vectors::has_lanes(resolved.holder)
            && let Receivers { classes, others: 0, .. } = self.query.receivers(&self.body(), None, self.pc())
            && let [(only, _)] = classes[..]
            && facts.is_instance_of(only) != Some(false)
            && self.may_speculate(Reason::ProfiledClass)
        {
            let is_as_seen = self.has_class(receiver, only);
            self.guard(is_as_seen, true, Reason::ProfiledClass)?;
        }
        Ok(())
    }

    /// The class hierarchy may have chosen the target, which teaches nothing of the receiver otherwise.
    pub(in crate::parse) fn learn_species_from(&mut self, target: MethodRef, args: &[Value]) {
        if !target.access.is_static() && target.holder.is_final() && vectors::has_lanes(target.holder) {
            self.path.facts.insert(args[0], Facts::object_of(target.holder));
        }
    }

    /// At a loop's header: the class that a variable is expected to keep, given what it enters the loop with.
    pub(in crate::parse) fn lasting_species(&self, path: &Path, initial: Value) -> Option<ClassRef> {
        let facts = self.facts_on(path, initial);
        let class = facts.exact_class().filter(|&class| facts.non_null && vectors::has_lanes(class))?;
        self.may_speculate(Reason::ProfiledClass).then_some(class)
    }

    /// At that loop's back edge.
    pub(in crate::parse) fn check_species(&mut self, value: Value, class: ClassRef) -> Step {
        let is_null = self.is_null(value);
        self.guard(is_null, false, Reason::ProfiledClass)?;
        let is_kept = self.has_class(value, class);
        self.guard(is_kept, true, Reason::ProfiledClass)
    }
}
