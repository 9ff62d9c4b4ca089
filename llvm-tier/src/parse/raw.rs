//! `Unsafe`'s loads and stores, which are those of a field where the offset is a constant.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::FieldRef;
use lanner_vm::compiler::layout::LOWEST_STATIC_OFFSET;

use super::{Builder, Step};
use crate::ssa::{Heap, Op, Order, Value};

/// Each function's `args` start with an object or null, and an offset.
impl Builder<'_> {
    /// With its object, unless it is static.
    fn addressed_field(&mut self, ty: Type, args: &[Value]) -> Option<(FieldRef, Option<Value>)> {
        let (facts, offset) = (self.facts(args[0]), self.graph.as_integer(args[1])?);
        let is_there = |field: &FieldRef| i64::from(field.offset) == offset && field.ty == ty;
        if offset >= LOWEST_STATIC_OFFSET.into() {
            let class = self.mirrored_class(args[0]).and_then(|class| self.graph.as_class(class))?;
            return Some((class.static_fields().find(is_there)?, None));
        }
        let field = facts.class.filter(|_| facts.non_null)?.instance_fields().find(is_there)?;
        (field != self.query.referent_field()).then_some((field, Some(args[0])))
    }

    /// With a base that may be null, the access may be to either kind of memory. So one that is declared as an array, as a
    /// heap buffer's is, is expected to be there.
    pub(super) fn addressed_heap(&mut self, ty: Type, base: Value) -> Step<Option<Heap>> {
        if self.graph.is_null(base) {
            return Ok(Some(Heap::Native));
        }
        let element = self.facts(base).class.and_then(|class| class.element_type());
        let in_array = element.filter(|&element| (element == Type::Ref) == (ty == Type::Ref)).map(Heap::elements);
        if in_array.is_some() && !self.facts(base).non_null && self.may_speculate(Reason::NullCheck) {
            let is_null = self.is_null(base);
            self.guard(is_null, false, Reason::NullCheck)?;
        }
        Ok(in_array.filter(|_| self.facts(base).non_null))
    }

    /// The arguments, with a base that is null for a static field. So the address is always the sum of the first two.
    pub(super) fn raw_operands(&mut self, args: &[Value]) -> Step<Vec<Value>> {
        let (base, offset, lowest) = (args[0], args[1], i64::from(LOWEST_STATIC_OFFSET));
        if self.graph.is_null(base) || self.graph.as_integer(offset).is_some_and(|offset| offset < lowest) {
            return Ok(args.to_vec());
        }
        let mirrors = self.graph.class(self.query.class_class());
        let is_mirror = self.is_instance(base, mirrors, false);
        let known = self.graph.as_bits(is_mirror);
        if known == Some(0) || (known.is_none() && self.may_speculate(Reason::Intrinsic)) {
            self.guard(is_mirror, false, Reason::Intrinsic)?;
            return Ok(args.to_vec());
        }
        let (lowest, null) = (self.graph.integer(Kind::Long, lowest), self.graph.null());
        let is_far = self.test(Condition::Ge, offset, lowest);
        let is_static = self.compute(Op::Binary(BinaryOp::And), &[is_mirror, is_far], Kind::Int);
        let base = self.compute(Op::Select, &[is_static, null, base], Kind::Ref);
        Ok([&[base], &args[1..]].concat())
    }

    pub(super) fn load_raw(&mut self, ty: Type, volatile: bool, args: &[Value]) -> Step {
        let value = match self.addressed_field(ty, args) {
            Some((field, object)) if volatile == field.access.is_volatile() => self.load_field(object, field),
            Some((field, object)) => {
                self.append(Op::LoadField(field, volatile), object.as_slice(), Some(ty.kind()), None)
            }
            None => {
                let (heap, operands) = (self.addressed_heap(ty, args[0])?, self.raw_operands(args)?);
                self.append(Op::LoadRaw { ty, volatile, heap }, &operands, Some(ty.kind()), None)
            }
        };
        self.complete(Some(value));
        Ok(())
    }

    pub(super) fn store_raw(&mut self, ty: Type, order: Order, args: &[Value]) -> Step {
        // A store that may be to a final field must forget it, and a barrier alone would not.
        self.path.known.unsettle(args[0]);
        match self.addressed_field(ty, args) {
            Some((field, object)) => self.store_field(object, field, args[2], order),
            None => {
                let (heap, operands) = (self.addressed_heap(ty, args[0])?, self.raw_operands(args)?);
                self.perform(Op::StoreRaw { ty, order, heap }, &operands);
            }
        }
        self.complete(None);
        Ok(())
    }

    /// An atomic update. It gives the old value.
    pub(super) fn update_raw(&mut self, op: Op, args: &[Value]) -> Step<Value> {
        self.path.known.unsettle(args[0]);
        let operands = self.raw_operands(args)?;
        Ok(self.append(op, &operands, Some(self.graph.kind(args[2])), None))
    }
}
