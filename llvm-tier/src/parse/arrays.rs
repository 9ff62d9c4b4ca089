//! The intrinsics that copy, compare and make arrays, and `Object.clone`.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::kernels::Kernel;
use lanner_vm::compiler::{Form, MethodRef};

use super::facts::Facts;
use super::path::Path;
use super::{Builder, Step};
use crate::ssa::{Op, Order, Value};

/// A larger object is cloned by the VM.
const MAX_CLONED_FIELDS: usize = 16;
/// A longer array of references is copied by a call.
const MAX_CLONED_ELEMENTS: i64 = 8;

impl Builder<'_> {
    /// Inline if one array's type is known, and the other's has always matched it.
    pub(super) fn array_copy(&mut self, args: &[Value], slow: &mut Vec<Path>) -> Step {
        let [source, source_position, target, target_position, count] = std::array::from_fn(|index| args[index]);
        let ty = [source, target].into_iter().find_map(|array| self.facts(array).class?.element_type());
        let Some(ty) = ty.filter(|&ty| ty != Type::Ref || self.may_speculate(Reason::ProfiledClass)) else {
            self.run_kernel(Kernel::ARRAY_COPY, args, slow)?;
            self.complete(None);
            return Ok(());
        };
        self.expect_objects(&[source, target], slow)?;
        let classes = [source, target].map(|array| self.class_of(array));
        if ty == Type::Ref {
            // One of them is an array of references. If only the source is, the target could be any supertype.
            let is_array = self.facts(target).class.is_some_and(|class| class.is_array());
            let fits = self.compute(
                if is_array { Op::IsSubtype } else { Op::Test(Condition::Eq, false) },
                &classes,
                Kind::Int,
            );
            self.guard(fits, true, Reason::ProfiledClass)?;
        } else {
            let same = self.test(Condition::Eq, classes[0], classes[1]);
            self.expect(same, true, slow)?;
        }
        let or = Op::Binary(BinaryOp::Or);
        let mut signs = [source_position, target_position]
            .into_iter()
            .fold(count, |all, it| self.compute(or, &[all, it], Kind::Int));
        for (array, position) in [(source, source_position), (target, target_position)] {
            // Of three numbers that are not negative, the first difference cannot wrap, nor the second if the first is not.
            let length = self.checked_length(array)?;
            let room = self.compute(Op::Binary(BinaryOp::Sub), &[length, position], Kind::Int);
            let spare = self.compute(Op::Binary(BinaryOp::Sub), &[room, count], Kind::Int);
            signs = [room, spare].into_iter().fold(signs, |all, it| self.compute(or, &[all, it], Kind::Int));
        }
        let is_outside = self.is_negative(signs);
        self.expect(is_outside, false, slow)?;
        self.perform(Op::CopyElements(ty), args);
        self.complete(None);
        Ok(())
    }

    pub(super) fn same_bytes(&mut self, args: &[Value], slow: &mut Vec<Path>) -> Step {
        self.expect_objects(args, slow)?;
        let same = self.append(Op::SameBytes, args, Some(Kind::Int), None);
        self.complete(Some(same));
        Ok(())
    }

    pub(super) fn clone_object(&mut self, method: MethodRef, args: &[Value]) -> Option<Step> {
        let (original, facts) = (args[0], self.facts(args[0]));
        let class = facts.class.filter(|&class| self.query.is_cloneable(class));
        if let Some(form) = class.filter(|_| facts.exact).filter(|class| !class.is_array()).and_then(Form::instance)
            && form.class().instance_fields().count() <= MAX_CLONED_FIELDS
        {
            let copy = self.allocate_small(form, &[]);
            for field in form.class().instance_fields() {
                let value = self.append(Op::LoadField(field, false), &[original], Some(field.ty.kind()), None);
                self.store_field(Some(copy), field, value, Order::Plain);
            }
            self.perform(Op::Publish, &[copy]);
            return self.finish(copy);
        }
        Some(self.with_fallback(method, args, |this, _, slow| {
            let copy = match class.and_then(|class| class.element_type()) {
                Some(ty) => this.clone_array(ty, original)?,
                None => {
                    let cloneable = this.graph.class(this.query.cloneable_class());
                    let is_cloneable = this.is_instance(original, cloneable, false);
                    this.expect(is_cloneable, true, slow)?;
                    this.allocate_with_state(Op::Clone, &[original], Self::state_after)
                }
            };
            this.facts.insert(copy, Facts { non_null: true, ..facts });
            this.complete(Some(copy));
            Ok(())
        }))
    }

    /// If the frame is deoptimized while it allocates, the interpreter makes the whole call again.
    fn clone_array(&mut self, ty: Type, original: Value) -> Step<Value> {
        let (class, length, zero) = (self.class_of(original), self.checked_length(original)?, self.graph.int(0));
        let copy = self.new_array(ty, class, length, Self::state_before);
        match self.graph.as_integer(length) {
            // As an enum's `values` does it. Escape analysis can follow these stores.
            Some(count @ ..=MAX_CLONED_ELEMENTS) if ty == Type::Ref => {
                for index in 0..count as i32 {
                    let index = self.graph.int(index);
                    let element =
                        self.append(Op::LoadElement { array: ty, ty }, &[original, index], Some(Kind::Ref), None);
                    self.perform(Op::StoreElement { array: ty, ty }, &[copy, index, element]);
                }
            }
            _ => self.perform(
                Op::CopyElements(if ty == Type::Boolean { Type::Byte } else { ty }),
                &[original, zero, copy, zero, length],
            ),
        }
        Ok(copy)
    }

    /// `Array.newArray`. An array of numbers is made inline only if its class is a constant.
    pub(super) fn new_array_of(&mut self, args: &[Value], slow: &mut Vec<Path>) -> Step {
        let (component, length) = (args[0], args[1]);
        let known = self.mirrored_class(component).and_then(|class| self.graph.as_class(class)?.loaded_array_class());
        let is_negative = self.is_negative(length);
        self.expect(is_negative, false, slow)?;
        let class = match known {
            Some(class) => self.graph.class(class),
            None => self.class_of_reference_arrays(component, slow)?,
        };
        let ty = known.and_then(|class| class.element_type()).unwrap_or(Type::Ref);
        let array = self.new_array(ty, class, length, Self::state_after);
        self.complete(Some(array));
        Ok(())
    }

    /// `component` is a mirror or null.
    fn class_of_reference_arrays(&mut self, component: Value, slow: &mut Vec<Path>) -> Step<Value> {
        let none = self.graph.int(0);
        if self.graph[component].op == Op::LoadField(self.query.component_type_field(), false) {
            let class = self.class_in_mirror(self.graph[component].args[0]);
            let element = self.compute(Op::ElementClass, &[class], Kind::Int);
            let is_primitive = self.test(Condition::Eq, element, none);
            return self.expect(is_primitive, false, slow).map(|()| class);
        }
        self.expect_objects(&[component], slow)?;
        let element = self.class_in_mirror(component);
        let class = self.append(Op::ArrayClass, &[element], Some(Kind::Int), None);
        let is_missing = self.test(Condition::Eq, class, none);
        self.require(is_missing, false, slow).map(|()| class)
    }
}
