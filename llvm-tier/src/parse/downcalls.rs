//! Calls a C function directly, where the `NativeEntryPoint` that describes the call is a constant.

use lanner_bytecode::Kind;
use lanner_vm::compiler::{Downcall, Passing};

use super::{Builder, Step};
use crate::ssa::{INTEGER_ARGUMENT_REGISTERS, Math, Op, Value};

/// A value, or an array and an offset.
type Argument<'a> = &'a [Value];

/// A call's arguments by what becomes of them.
struct Sorted<'a>(Vec<(Passing, Argument<'a>)>);

impl<'a> Sorted<'a> {
    fn new(downcall: &Downcall, mut args: &'a [Value]) -> Sorted<'a> {
        let groups = downcall.arguments.chunk_by(|_, &next| next == Passing::Offset);
        Sorted(groups.filter_map(|group| Some((group[0], args.split_off(..group.len())?))).collect())
    }

    fn all(&self, wanted: Passing) -> impl Iterator<Item = Argument<'a>> {
        self.0.iter().filter(move |it| it.0 == wanted).map(|it| it.1)
    }

    fn only(&self, wanted: Passing) -> Option<Value> {
        self.all(wanted).next().map(|argument| argument[0])
    }
}

impl Builder<'_> {
    /// `args` are those of `linkToNative`.
    pub(super) fn downcall(&mut self, args: &[Value]) -> Option<Step> {
        let (&entry_point, args) = args.split_last()?;
        let downcall = self.as_object(entry_point).and_then(|object| self.query.downcall(object))?;
        let sorted = Sorted::new(&downcall, args);
        let (function, kept) =
            (sorted.only(Passing::Function)?, [Passing::Errno, Passing::Results].map(|it| sorted.only(it)));
        if downcall.is_critical && kept == [None; 2] {
            let (operands, kind) =
                ([vec![function], self.in_c_order(&sorted)].concat(), self.instruction().stack_effect().1);
            let result = self.append(Op::CallCritical, &operands, kind, None);
            self.complete(kind.map(|_| result));
            return Some(Ok(()));
        }
        // An array could move during any other call.
        if downcall.arguments.contains(&Passing::Offset) {
            return None;
        }
        let [errno, results] = kept.map(|address| address.unwrap_or_else(|| self.graph.integer(Kind::Long, 0)));
        let operands = [vec![errno, results, self.graph.int(downcall.pair.bits() as i32)], self.in_c_order(&sorted)];
        Some(self.call(function, None, &operands.concat()))
    }

    /// An order in which each argument gets to its place by its kind alone.
    fn in_c_order(&mut self, sorted: &Sorted) -> Vec<Value> {
        let mut ordered: Vec<Value> =
            sorted.all(Passing::Float).chain(sorted.all(Passing::Integer)).flatten().copied().collect();
        if sorted.only(Passing::Stack).is_some() {
            let unused = INTEGER_ARGUMENT_REGISTERS - sorted.all(Passing::Integer).count();
            ordered.extend(std::iter::repeat_n(self.graph.int(0), unused));
        }
        for &value in sorted.all(Passing::Stack).flatten() {
            ordered.push(match self.graph.kind(value) {
                Kind::Float => self.compute(Op::Math(Math::RawBits), &[value], Kind::Int),
                Kind::Double => self.compute(Op::Math(Math::RawBits), &[value], Kind::Long),
                _ => value,
            });
        }
        ordered
    }
}
