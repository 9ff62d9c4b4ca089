//! Fields, array elements, allocation and monitors.

use lanner_bytecode::{BinaryOp, Condition, Instruction, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::class::{ClassRef, FieldRef, Link};
use lanner_vm::jit::{Constant, Continuation};

use super::facts::Facts;
use super::{Builder, Step};
use crate::ssa::{Op, Value};

impl Builder<'_> {
    fn linked_field(&mut self, object: Option<Value>) -> Step<FieldRef> {
        let Link::Field(field) = self.link()? else { unreachable!("a field access links to a field") };
        object.into_iter().try_for_each(|object| self.check_not_null(object))?;
        Ok(field)
    }

    pub(super) fn get_field(&mut self, object: Option<Value>) -> Step<Value> {
        let field = self.linked_field(object)?;
        Ok(self.load_field(object, field))
    }

    pub(super) fn load_field(&mut self, object: Option<Value>, field: FieldRef) -> Value {
        let holder = object.map(|object| self.as_object(object));
        if holder != Some(None)
            && let Some(constant) = self.query.constant_field(holder.flatten(), field)
        {
            let dimensions = field.descriptor.bytes().take_while(|&byte| byte == b'[').count();
            return self.loaded_constant(field.ty, constant, if field.is_stable { dimensions } else { 0 });
        }
        if let Some(&known) = self.path.fields.get(&(object, field)) {
            return known;
        }
        let is_volatile = field.access.is_volatile();
        let value = self.append(Op::LoadField(field, is_volatile), object.as_slice(), Some(field.ty.kind()), None);
        self.declare(value, field.holder, field.descriptor);
        self.path.fields.extend((!is_volatile).then_some(((object, field), value)));
        value
    }

    fn loaded_constant(&mut self, ty: Type, constant: Constant, stable_dimensions: usize) -> Value {
        if let (Constant::Object(array), 1..) = (constant, stable_dimensions) {
            self.stable_arrays.insert(array, stable_dimensions);
        }
        self.graph.constant(ty.kind(), constant)
    }

    pub(super) fn put_field(&mut self, object: Option<Value>, value: Value) -> Step {
        let field = self.linked_field(object)?;
        let value = self.narrow(value, field.ty);
        let args: Vec<Value> = object.into_iter().chain([value]).collect();
        self.perform(Op::StoreField(field), &args);
        self.path.fields.extend((!field.access.is_volatile()).then_some(((object, field), value)));
        Ok(())
    }

    pub(super) fn load_element(&mut self, ty: Type, array: Value, index: Value) -> Step<Value> {
        self.check_index(array, index)?;
        if let (Some(array), Some(index)) = (self.as_object(array), self.graph.as_integer(index))
            && let Some(&dimensions) = self.stable_arrays.get(&array)
            && let Some(constant) = self.query.stable_element(array, index as i32)
        {
            return Ok(self.loaded_constant(ty, constant, dimensions - 1));
        }
        let value = self.append(Op::LoadElement { array: ty, ty }, &[array, index], Some(ty.kind()), None);
        if let Some(element) = self.facts(array).class.and_then(|class| class.element_class()) {
            self.facts.insert(value, Facts::declared(element));
        }
        Ok(value)
    }

    pub(super) fn store_element(&mut self, ty: Type, array: Value, index: Value, mut value: Value) -> Step {
        self.check_index(array, index)?;
        if ty == Type::Ref {
            self.check_store(array, value)?;
        } else if ty == Type::Byte && !matches!(self.graph.as_bits(value), Some(0 | 1)) {
            // A boolean array takes only the lowest bit.
            let is_boolean = self.has_class(array, self.query.primitive_array_class(Type::Boolean));
            let masks = [is_boolean, self.graph.int(1), self.graph.int(-1)];
            let mask = self.compute(Op::Select, &masks, Kind::Int);
            value = self.compute(Op::Binary(BinaryOp::And), &[value, mask], Kind::Int);
        }
        self.perform(Op::StoreElement { array: ty, ty }, &[array, index, value]);
        Ok(())
    }

    fn linked_class(&mut self) -> Step<ClassRef> {
        let Link::Class(class) = self.link()? else { unreachable!("an allocation links to a class") };
        Ok(class)
    }

    pub(super) fn allocate(&mut self, lengths: &[Value]) -> Step<Value> {
        let op = match self.instruction() {
            Instruction::NewArray(element) => Op::NewArray(self.query.primitive_array_class(element)),
            _ if lengths.is_empty() => Op::New(self.linked_class()?),
            _ if lengths.len() == 1 => Op::NewArray(self.linked_class()?),
            _ => Op::NewMultiArray(self.linked_class()?),
        };
        for &length in lengths {
            let zero = self.graph.int(0);
            let is_negative = self.test(Condition::Lt, length, zero);
            self.guard(is_negative, false, Reason::Unhandled)?;
        }
        let state = self.state_after();
        Ok(self.append(op, lengths, Some(Kind::Ref), Some(state)))
    }

    pub(super) fn enter_monitor(&mut self, object: Value) -> Step {
        self.check_not_null(object)?;
        let state = self.state(Continuation::After, 1, self.locks() + 1);
        self.append(Op::Lock, &[object], None, Some(state));
        Ok(())
    }

    pub(super) fn exit_monitor(&mut self, object: Value) -> Step {
        self.check_not_null(object)?;
        let entered = self.body().analysis().monitors_at(self.pc()) as u16;
        let was_held = self.append(Op::Unlock(entered), &[object], Some(Kind::Int), None);
        // A failed unlock has changed nothing, so the interpreter can try again and throw.
        self.guard(was_held, true, Reason::Unhandled)?;
        self.path.checkpoint = None;
        Ok(())
    }

    /// Takes the monitor of a synchronized method that is being entered.
    pub(super) fn lock_method(&mut self) {
        let method = self.body().method;
        if method.access.is_synchronized() {
            let object = self.path.frame.locals.first().copied().flatten().filter(|_| !method.access.is_static());
            let object = object.unwrap_or_else(|| self.mirror(method.holder));
            let state = self.state(Continuation::Reexecute, 0, 1);
            self.append(Op::Lock, &[object], None, Some(state));
        }
    }

    pub(super) fn mirror(&mut self, class: ClassRef) -> Value {
        let mirror = self.query.mirror(class);
        self.graph.constant(Kind::Ref, mirror)
    }
}
