//! Level 1 knows some objects as constants, so that a method handle's chain of calls becomes its target's code.
//!
//! It takes only what can never change, since its frames cannot leave at a call.

use lanner_bytecode::{Condition, Invoke, InvokeKind, Kind, Test, Type};
use lanner_vm::compiler::{ClassRef, Constant, Dispatch, FieldRef, MethodRef, Object};

use super::Emitter;
use crate::state::{Place, Value};

impl Emitter<'_> {
    pub(super) fn object_at(&self, position: usize) -> Option<Object> {
        if let Place::Object(object) = self.state.stack[position]?.place { Some(object) } else { None }
    }

    pub(super) fn push_constant(&mut self, kind: Kind, constant: Constant) {
        self.push(match constant {
            Constant::Bits(bits) => Value::constant(kind, bits),
            Constant::Null => Value::constant(kind, 0),
            Constant::Object(object) => Value { kind, place: Place::Object(object), is_non_null: true },
        });
    }

    /// Says whether it has replaced the field's object, if it has one, by the field's constant value.
    pub(super) fn fold_field(&mut self, field: FieldRef) -> bool {
        let objects = usize::from(!field.access.is_static());
        let object = (objects == 1).then(|| self.object_at(self.depth() - 1));
        let is_wanted = self.inlines_whole || (field.ty != Type::Ref && objects == 0);
        if !is_wanted || object == Some(None) {
            return false;
        }
        let Some(constant) = self.query.lasting_field(object.flatten(), field) else { return false };
        if let (Constant::Object(array), true) = (constant, field.is_stable) {
            self.stable_arrays.push(array);
        }
        self.drop_slots(objects);
        self.push_constant(field.ty.kind(), constant);
        true
    }

    /// The same for an element of an array from a stable field.
    pub(super) fn fold_element(&mut self, ty: Type) -> Option<()> {
        let array = self.object_at(self.depth() - 2).filter(|array| self.stable_arrays.contains(array))?;
        let constant = self.query.stable_element(array, self.state.stack.last()?.as_ref()?.immediate()?)?;
        self.drop_slots(2);
        self.push_constant(ty.kind(), constant);
        Some(())
    }

    /// If the branch's operands decide it, pops them and says whether it is taken.
    pub(super) fn decide(&mut self, test: Test) -> Option<bool> {
        let count = if test.with_zero { 1 } else { 2 };
        let left = self.state.stack[self.depth() - count]?;
        let right = if test.with_zero { Value::constant(test.kind, 0) } else { self.state.stack[self.depth() - 1]? };
        let is_taken = match (left.bits(), right.bits()) {
            (Some(left), Some(right)) => test.condition.holds(left.cmp(&right)),
            (_, Some(_)) if test.kind == Kind::Ref && self.is_non_null(left) => test.condition == Condition::Ne,
            _ if left.is_constant() && right.is_constant() => {
                (left.place == right.place) == (test.condition == Condition::Eq)
            }
            _ => return None,
        };
        self.drop_slots(count);
        Some(is_taken)
    }

    /// What a call through a constant handle or member name runs.
    pub(super) fn known_handle_target(&mut self, invoke: Invoke) -> Option<MethodRef> {
        use InvokeKind::*;
        let (below, depth) = (self.depth() - usize::from(invoke.argument_slots), self.depth());
        let (constant, end) = match invoke.kind {
            Basic => (below, depth),
            LinkToStatic | LinkToSpecial | LinkToVirtual => (depth - 1, depth - 1),
            _ => return None,
        };
        let target = self.query.handle_target(self.object_at(constant)?)?;
        let given = self.state.stack[below..end].iter().flatten().map(|value| value.kind);
        let fits = target.arguments.iter().copied().eq(given) && target.result.map(Type::kind) == invoke.result;
        (fits && (invoke.kind != LinkToVirtual || target.dispatch == Dispatch::Direct)).then_some(target)
    }

    /// The class that a constant `java.lang.Class` stands for.
    pub(super) fn mirrored_class_at(&mut self, position: usize) -> Option<ClassRef> {
        self.query.mirrored_class(self.object_at(position)?)
    }
}
