//! Fields, array elements, allocation and monitors.

use lanner_bytecode::{BinaryOp, Condition, Instruction, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::{ClassRef, Constant, Continuation, FieldRef, Form, Link};

use super::facts::Facts;
use super::path::UNLIKELY;
use super::{Builder, Step};
use crate::ssa::{Op, Order, State, Value};

/// The VM makes an array of arrays that has more rows, or a number that is not constant.
const MAX_INLINE_ROWS: i64 = 8;

impl Builder<'_> {
    fn linked_field(&mut self, object: Option<Value>) -> Step<FieldRef> {
        let Link::Field(field) = self.link()? else { unreachable!("a field access links to a field") };
        if let Some(object) = object {
            self.check_not_null(object)?;
        }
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
            let dimensions = field.descriptor().bytes().take_while(|&byte| byte == b'[').count();
            return self.loaded_constant(field.ty, constant, if field.is_stable { dimensions } else { 0 });
        }
        let of_constant = |this: &mut Self, object| {
            let object = this.as_object(object).filter(|it| it.class.is_subtype_of(field.holder))?;
            let constant = this.query.constant_field(Some(object), field)?;
            Some(this.graph.constant(field.ty.kind(), constant))
        };
        if let Some(object) = object.filter(|_| field.ty != Type::Ref)
            && let Some(merged) = self.answer_by_way(object, field.ty.kind(), &of_constant)
        {
            return merged;
        }
        let op = Op::LoadField(field, field.access.is_volatile());
        if let Some(known) = self.path.known.load(op, object.as_slice()) {
            if self.path.known.is_trusted(op, object.as_slice()) {
                self.query.rely_on_fixed(field);
            }
            return known;
        }
        let value = self.append(op, object.as_slice(), Some(field.ty.kind()), None);
        self.declare(value, field.holder, field.descriptor());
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
        self.store_field(object, field, value, if field.access.is_volatile() { Order::Volatile } else { Order::Plain });
        Ok(())
    }

    pub(super) fn store_field(&mut self, object: Option<Value>, field: FieldRef, value: Value, order: Order) {
        let args: Vec<Value> = object.into_iter().chain([self.narrow(value, field.ty)]).collect();
        if !self.path.known.is_redundant_store(Op::StoreField(field, order), &args) {
            self.perform(Op::StoreField(field, order), &args);
        }
    }

    pub(super) fn load_element(&mut self, ty: Type, array: Value, index: Value) -> Step<Value> {
        self.check_index(array, index)?;
        if let (Some(array), Some(index)) = (self.as_object(array), self.graph.as_integer(index))
            && let Some(&dimensions) = self.stable_arrays.get(&array)
            && let Some(constant) = self.query.stable_element(array, index as i32)
        {
            return Ok(self.loaded_constant(ty, constant, dimensions - 1));
        }
        let op = Op::LoadElement { array: ty, ty };
        if let Some(known) = self.path.known.load(op, &[array, index]) {
            return Ok(known);
        }
        let value = self.append(op, &[array, index], Some(ty.kind()), None);
        if let Some(element) = self.facts(array).class.and_then(|class| class.element_class()) {
            self.facts.insert(value, Facts::declared(element));
        }
        Ok(value)
    }

    pub(super) fn store_element(&mut self, ty: Type, array: Value, index: Value, mut value: Value) -> Step {
        self.check_index(array, index)?;
        if ty == Type::Ref {
            self.check_store(array, value)?;
        } else if ty == Type::Byte && !self.is_boolean(value) {
            // A boolean array takes only the lowest bit.
            let is_boolean = self.has_class(array, self.query.primitive_array_class(Type::Boolean));
            let masks = [is_boolean, self.graph.int(1), self.graph.int(-1)];
            let mask = self.compute(Op::Select, &masks, Kind::Int);
            value = self.compute(Op::Binary(BinaryOp::And), &[value, mask], Kind::Int);
        }
        self.perform(Op::StoreElement { array: ty, ty }, &[array, index, value]);
        Ok(())
    }

    fn is_boolean(&self, value: Value) -> bool {
        matches!(self.graph.as_bits(value), Some(0 | 1)) || self.graph[value].op.is_condition()
    }

    fn linked_class(&mut self) -> Step<ClassRef> {
        let Link::Class(class) = self.link()? else { unreachable!("an allocation links to a class") };
        Ok(class)
    }

    pub(super) fn allocate(&mut self, lengths: &[Value]) -> Step<Value> {
        let class = match self.instruction() {
            Instruction::NewArray(element) => self.query.primitive_array_class(element),
            _ => self.linked_class()?,
        };
        for &length in lengths {
            let is_negative = self.is_negative(length);
            self.guard(is_negative, false, Reason::Unhandled)?;
        }
        Ok(match (lengths, class.element_type()) {
            (&[length], Some(ty)) => {
                let class = self.graph.class(class);
                self.new_array(ty, class, length, Self::state_after)
            }
            ([], _) => self.new_object(class),
            _ if self.has_few_rows(lengths) => self.new_rows(class, lengths),
            _ => self.allocate_with_state(Op::NewMultiArray(class), lengths, Self::state_after),
        })
    }

    fn has_few_rows(&self, lengths: &[Value]) -> bool {
        let mut outer = lengths[..lengths.len() - 1].iter().map(|&length| self.graph.as_integer(length));
        outer.try_fold(1, |rows, length| Some(rows * length?).filter(|&rows| rows <= MAX_INLINE_ROWS)).is_some()
    }

    /// If the frame is deoptimized on the way, the interpreter makes all the arrays again.
    fn new_rows(&mut self, class: ClassRef, lengths: &[Value]) -> Value {
        let (ty, constant) = (class.element_type().expect("it is an array class"), self.graph.class(class));
        let array = self.new_array(ty, constant, lengths[0], Self::state_before);
        if let (Some(inner), Some(count), [_, _, ..]) =
            (class.element_class(), self.graph.as_integer(lengths[0]), lengths)
        {
            for index in 0..count as i32 {
                let (row, index) = (self.new_rows(inner, &lengths[1..]), self.graph.int(index));
                self.perform(Op::StoreElement { array: ty, ty }, &[array, index, row]);
            }
        }
        array
    }

    pub(super) fn is_negative(&mut self, int: Value) -> Value {
        let zero = self.graph.int(0);
        self.test(Condition::Lt, int, zero)
    }

    /// It is the current instruction's result.
    pub(super) fn new_object(&mut self, class: ClassRef) -> Value {
        match Form::instance(class) {
            Some(form) => self.allocate_small(form, &[]),
            None => self.allocate_with_state(Op::New(class), &[], Self::state_after),
        }
    }

    /// The length is not negative.
    pub(super) fn new_array(&mut self, ty: Type, class: Value, length: Value, state: fn(&mut Self) -> State) -> Value {
        let known = self.graph.as_class(class).zip(self.graph.as_integer(length));
        match known.and_then(|(class, length)| Form::array(class, length)) {
            Some(form) => self.allocate_small(form, &[]),
            None => self.allocate_with_state(Op::NewArray(ty), &[class, length], state),
        }
    }

    pub(super) fn allocate_small(&mut self, form: Form, args: &[Value]) -> Value {
        self.append(Op::Allocate(form), args, Some(Kind::Ref), None)
    }

    pub(super) fn allocate_with_state(&mut self, op: Op, args: &[Value], state: fn(&mut Self) -> State) -> Value {
        let state = state(self);
        let object = self.append(op, args, Some(Kind::Ref), Some(state));
        self.facts.insert(object, Facts { non_null: true, ..Facts::default() });
        object
    }

    /// `object` is the receiver of `Object`'s constructor.
    pub(super) fn register_finalizer(&mut self, object: Value) -> Step {
        let class = self.class_of(object);
        let has_finalizer = self.compute(Op::HasFinalizer, &[class], Kind::Int);
        let is_likely = self.facts(object).class.is_some_and(|class| class.has_finalizer);
        if !is_likely && self.may_speculate(Reason::Intrinsic) {
            return self.guard(has_finalizer, false, Reason::Intrinsic);
        }
        let mut paths = Vec::new();
        let without = self.branch_off((has_finalizer, true), UNLIKELY, |this| {
            let state = this.state_after();
            this.append(Op::RegisterFinalizer, &[object], None, Some(state));
            this.collect(Ok(()), &mut paths)
        });
        self.collect(without, &mut paths);
        self.merge(paths)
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
        self.retry_if((was_held, false), Reason::Unhandled)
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
