//! `Unsafe`'s loads and stores, which are those of a field where the offset is a constant.

use lanner_bytecode::Type;
use lanner_vm::class::FieldRef;

use super::{Builder, Step};
use crate::ssa::{Heap, Op, Order, Value};

impl Builder<'_> {
    /// `args` start with an object or null, and an offset.
    fn addressed_field(&self, ty: Type, args: &[Value]) -> Option<FieldRef> {
        let (facts, offset) = (self.facts(args[0]), self.graph.as_integer(args[1])?);
        let mut fields = facts.class.filter(|_| facts.non_null)?.instance_fields();
        fields
            .find(|field| i64::from(field.offset) == offset && field.ty == ty && *field != self.query.referent_field())
    }

    /// With a base that may be null, the access may be to either kind of memory.
    fn addressed_heap(&self, ty: Type, base: Value) -> Option<Heap> {
        let facts = self.facts(base);
        let element = facts.class.filter(|_| facts.non_null).and_then(|class| class.element_type());
        let in_array = element.filter(|&element| (element == Type::Ref) == (ty == Type::Ref)).map(Heap::elements);
        if self.graph.is_null(base) { Some(Heap::Native) } else { in_array }
    }

    pub(super) fn load_raw(&mut self, ty: Type, volatile: bool, args: &[Value]) -> Option<Step> {
        let value = match self.addressed_field(ty, args) {
            Some(field) if volatile == field.access.is_volatile() => self.load_field(Some(args[0]), field),
            Some(field) => self.append(Op::LoadField(field, volatile), &args[..1], Some(ty.kind()), None),
            None => {
                let heap = self.addressed_heap(ty, args[0]);
                self.append(Op::LoadRaw { ty, volatile, heap }, args, Some(ty.kind()), None)
            }
        };
        self.finish(value)
    }

    pub(super) fn store_raw(&mut self, ty: Type, order: Order, args: &[Value]) -> Option<Step> {
        // A store that may be to a final field must forget it, and a barrier alone would not.
        self.path.known.unsettle(args[0]);
        match self.addressed_field(ty, args) {
            Some(field) => self.store_field(Some(args[0]), field, args[2], order),
            None => self.perform(Op::StoreRaw { ty, order, heap: self.addressed_heap(ty, args[0]) }, args),
        }
        self.complete(None);
        Some(Ok(()))
    }
}
