//! Calls that test for the receiver classes that the profile has seen.

use lanner_bytecode::{BinaryOp, Kind};
use lanner_policy::Reason;
use lanner_vm::compiler::notes::Verdict;
use lanner_vm::compiler::profile::Receivers;
use lanner_vm::compiler::{ClassRef, MethodRef};

use super::inline::Seen;
use super::instructions::weights;
use super::path::Path;
use super::{Builder, Step};
use crate::ssa::{Op, Value};

/// Without inlining, up to so many tests and a direct call still beat the lookup of an interface's method.
const MAX_TESTS_FOR_DIRECT_CALLS: usize = 2;

/// The profiled classes that run one method.
struct Group {
    target: MethodRef,
    classes: Vec<ClassRef>,
    count: u64,
}

impl Group {
    fn seen(&self) -> Seen {
        Seen { count: Some(self.count), receiver: Some(self.classes[0]) }
    }
}

impl Builder<'_> {
    /// Adds the calls for the tested classes to `paths`. Goes on with other receivers, and gives the number of calls
    /// that the tests have taken.
    pub(super) fn call_profiled_receivers(
        &mut self,
        resolved: MethodRef,
        required: &[ClassRef],
        args: &[Value],
        paths: &mut Vec<Path>,
    ) -> Step<u64> {
        let seen = self.receivers();
        let reason = self.reason_to_expect(&seen, &[Reason::ProfiledClass, Reason::ProfiledClassAgain]);
        let (mut groups, total) = self.groups(seen, resolved, required, args[0]);
        let judge = |this: &Self, group: &Group| {
            this.judge_call(group.target, args, group.count as f64 / total as f64, Some(group.count))
        };
        let is_inlined = |group: &Group| group.target.intrinsic.is_some() || judge(self, group).body.is_some();
        let tests: usize = groups.iter().map(|group| group.classes.len()).sum();
        let is_complete = tests > 0 && groups.iter().map(|group| group.count).sum::<u64>() == total;
        let pays = groups.iter().any(is_inlined) || (!required.is_empty() && tests <= MAX_TESTS_FOR_DIRECT_CALLS);
        let reason = reason.filter(|_| is_complete && pays);
        if reason.is_none() {
            let percent = u64::from(self.query.flags().optimizer.major_receiver_percent);
            for group in groups.extract_if(.., |group| !(group.count * 100 >= percent * total && is_inlined(group))) {
                let verdict = Some(judge(self, &group).verdict).filter(|verdict| !verdict.is_inlined());
                self.note_call(Some(group.target), verdict.unwrap_or(Verdict::Rare), group.seen());
            }
        }
        let mut remaining = total;
        if groups.len() > 1 {
            self.graph.dispatches += self.path.frequency;
        }
        for (index, group) in groups.iter().enumerate() {
            let matches = self.has_any_class(args[0], &group.classes);
            if let Some(reason) = reason.filter(|_| index + 1 == groups.len()) {
                let step =
                    self.guard(matches, true, reason).and_then(|()| self.call_known(group.target, args, group.seen()));
                return Err(self.collect(step, paths));
            }
            remaining -= group.count;
            let weights = weights(&[group.count, remaining]);
            self.branch_off((matches, true), [weights[0], weights[1]], |this| {
                let step = this.call_known(group.target, args, group.seen());
                this.collect(step, paths)
            })?;
        }
        Ok(total - remaining)
    }

    /// For a `VarHandle`'s access to a memory segment: a call for each class of segment that it has seen.
    pub(super) fn call_by_segment(&mut self, target: MethodRef, args: &[Value], seen: Seen) -> Step {
        let (segment, mut paths) = (args[1], Vec::new());
        let mut profile = self.query.receivers(&self.body(), None, self.pc());
        profile.classes.retain(|row| self.facts(segment).is_instance_of(row.0) != Some(false));
        let is_complete = profile.others + profile.nulls == 0 && self.may_speculate(Reason::ProfiledClass);
        let Some((&(last, _), others)) = profile.classes.split_last().filter(|_| is_complete) else {
            return self.call_known(target, args, seen);
        };
        let is_null = self.is_null(segment);
        self.guard(is_null, false, Reason::ProfiledClass)?;
        let mut remaining = profile.total();
        let step = others.iter().try_for_each(|&(class, count)| {
            remaining -= count;
            let (matches, weights) = (self.has_class(segment, class), weights(&[count, remaining]));
            self.branch_off((matches, true), [weights[0], weights[1]], |this| {
                let step = this.call_known(target, args, seen);
                this.collect(step, &mut paths)
            })
        });
        let step = step.and_then(|()| {
            let matches = self.has_class(segment, last);
            self.guard(matches, true, Reason::ProfiledClass)?;
            self.call_known(target, args, seen)
        });
        self.collect(step, &mut paths);
        self.merge(paths)
    }

    /// The most frequent first, and the number of all calls that could have had this receiver.
    fn groups(
        &self,
        mut seen: Receivers,
        resolved: MethodRef,
        required: &[ClassRef],
        receiver: Value,
    ) -> (Vec<Group>, u64) {
        let facts = self.facts(receiver);
        // The profile also holds the receivers of this method's other callers.
        seen.classes.retain(|row| facts.class.is_none_or(|bound| row.0.is_subtype_of(bound)));
        let total = seen.total() - seen.nulls;
        seen.classes.retain(|row| required.iter().all(|&interface| row.0.is_subtype_of(interface)));
        if !self.query.flags().optimizer.use_bimorphic_inlining {
            seen.classes.truncate(1);
        }
        let mut groups: Vec<Group> = Vec::new();
        for (class, count) in seen.classes {
            let Some(target) = class.select(resolved).map(|it| self.query.current(it)) else { continue };
            match groups.iter_mut().find(|group| group.target == target) {
                Some(group) => {
                    group.classes.push(class);
                    group.count += count;
                }
                None => groups.push(Group { target, classes: vec![class], count }),
            }
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        (groups, total)
    }

    fn has_any_class(&mut self, object: Value, classes: &[ClassRef]) -> Value {
        classes.iter().fold(self.truth(false), |earlier, &class| {
            let matches = self.has_class(object, class);
            self.compute(Op::Binary(BinaryOp::Or), &[earlier, matches], Kind::Int)
        })
    }
}
