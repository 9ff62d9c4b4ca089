//! The calls of the Vector API that become instructions.
//!
//! Each takes its operands out of their objects, and puts its result in a new one. `opt/vectors` removes those boxes.
//! This file reads a call's arguments, and `operations` builds its work.

mod lanes;
mod operations;
mod species;

use lanner_bytecode::{Kind, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::notes::Remark;
use lanner_vm::compiler::vectors::{self, Call, Concrete, Operator, Role};
use lanner_vm::compiler::{ClassRef, Constant, MethodRef};

use super::{Builder, Ended, Step};
use crate::ssa::{Boxing, Op, Shape, Value, VectorOp};

/// Why a call has not been completed.
enum Stop {
    Ended,
    /// It is left to the library, for this reason. Nothing with an effect has been built.
    Declined(String),
}

impl From<Ended> for Stop {
    fn from(Ended: Ended) -> Stop {
        Stop::Ended
    }
}

type Attempt<T = Value> = Result<T, Stop>;

fn declined<T>(reason: &str) -> Attempt<T> {
    Err(Stop::Declined(reason.into()))
}

#[derive(Clone, Copy)]
struct Arguments<'a> {
    target: MethodRef,
    call: Call,
    values: &'a [Value],
}

impl Arguments<'_> {
    fn all(self, role: Role) -> Vec<Value> {
        self.call.positions(role).map(|position| self.values[position]).collect()
    }

    fn find(self, role: Role) -> Option<Value> {
        self.call.positions(role).next().map(|position| self.values[position])
    }

    fn get(self, role: Role) -> Value {
        self.find(role).expect("each row of an operation has the roles that it needs")
    }
}

impl Builder<'_> {
    /// Completes the current call, unless it is left to the library's loop over the lanes.
    pub(super) fn try_vector_call(&mut self, target: MethodRef, call: Call, values: &[Value]) -> Option<Step> {
        match self.vector_operation(Arguments { target, call, values }) {
            Ok(result) => {
                self.complete(result);
                Some(Ok(()))
            }
            Err(Stop::Ended) => Some(Err(Ended)),
            Err(Stop::Declined(reason)) => {
                self.remark_on_fallback(target, &reason);
                None
            }
        }
    }

    /// At the program's own call of the library.
    fn remark_on_fallback(&self, target: MethodRef, reason: &str) {
        if let Some(user) = self.scopes.iter().rfind(|scope| !vectors::is_in_jdk(&scope.body.method.holder)) {
            let text = || format!("the Vector API's {} runs lane by lane, because {reason}", target.name());
            self.query.remark(Remark::ADVICE, user.body.method, user.pc, text);
        }
    }

    fn operator(&mut self, arguments: Arguments) -> Attempt<Operator> {
        let Some(opcode) = self.graph.as_integer(arguments.get(Role::Opcode)) else {
            return declined("its operator is not a constant");
        };
        for (field, name) in arguments.call.operation.opcodes(arguments.target.holder) {
            if matches!(self.query.constant_field(None, field), Some(Constant::Bits(bits)) if bits as i64 == opcode) {
                return Operator::named(&name).ok_or_else(|| Stop::Declined(format!("{name} has no instructions")));
            }
        }
        declined("its operator is unknown")
    }

    fn constant_class(&mut self, mirror: Value) -> Option<ClassRef> {
        self.mirrored_class(mirror).and_then(|class| self.graph.as_class(class))
    }

    /// A method of a mask or a shuffle has no such argument, and goes by its receiver or by a species.
    fn class_in_role(&mut self, arguments: Arguments, role: Role) -> Option<ClassRef> {
        match (arguments.find(role), arguments.find(Role::Vector)) {
            (Some(mirror), _) => self.constant_class(mirror),
            (None, Some(receiver)) if role == Role::Class => self.facts(receiver).exact_class(),
            (None, _) => {
                let species = arguments.get(Role::Species);
                let field = vectors::mask_class_field(self.as_object(species)?.class)?;
                let mirror = self.load_field(Some(species), field);
                self.constant_class(mirror)
            }
        }
    }

    fn boxing(&mut self, arguments: Arguments, role: Role) -> Attempt<Boxing> {
        let Some(class) = self.class_in_role(arguments, role) else { return declined("its species is not a constant") };
        let Some(Concrete { payload, lane, length }) = Concrete::of(class) else {
            return declined("its class is unknown");
        };
        match self.query.constant_field(None, length) {
            Some(Constant::Bits(count @ ..=64)) if count.is_power_of_two() => {
                let (array, shape) = (self.query.primitive_array_class(lane), Shape { lane, count: count as u8 });
                Ok(Boxing { class, payload, array, shape })
            }
            _ => declined("its class has not been initialized"),
        }
    }

    fn boxed(&mut self, boxing: Boxing, vector: Value) -> Value {
        self.append(Op::BoxVector(boxing), &[vector], Some(Kind::Ref), None)
    }

    /// The library throws for null or another class, and that is left to the interpreter.
    fn unboxed(&mut self, boxing: Boxing, object: Value) -> Attempt {
        let (is_null, reason) = (self.is_null(object), self.lasting_trap(Reason::Intrinsic).reason);
        self.guard(is_null, false, reason)?;
        let has_class = self.has_class(object, boxing.class);
        self.guard(has_class, true, reason)?;
        let constant = self.constant_vector(boxing, object);
        Ok(constant.unwrap_or_else(|| self.compute(Op::UnboxVector(boxing), &[object], boxing.shape.lane.kind())))
    }

    fn constant_vector(&mut self, Boxing { payload, shape, .. }: Boxing, object: Value) -> Option<Value> {
        let Constant::Object(array) = self.query.constant_field(Some(self.as_object(object)?), payload)? else {
            return None;
        };
        let lanes: Vec<u64> =
            (0..shape.count).map(|index| self.query.fixed_element(array, index.into())).collect::<Option<_>>()?;
        Some(if shape.lane == Type::Boolean {
            let bits = lanes.iter().rev().fold(0, |bits, &lane| bits << 1 | i64::from(lane != 0));
            let bits = self.graph.integer(Kind::Long, bits);
            self.vector(VectorOp::FromBits, shape, &[bits])
        } else {
            self.vector_of(shape, lanes.into_iter().map(|bits| bits as i64))
        })
    }

    fn vector_operands(&mut self, arguments: Arguments, boxing: Boxing) -> Attempt<Vec<Value>> {
        arguments.all(Role::Vector).into_iter().map(|object| self.unboxed(boxing, object)).collect()
    }

    /// `None` if the call works on all lanes.
    fn mask_operand(&mut self, arguments: Arguments) -> Attempt<Option<Value>> {
        let Some(mask) = arguments.find(Role::Mask).filter(|&mask| !self.graph.is_null(mask)) else { return Ok(None) };
        if !self.facts(mask).non_null && !self.may_speculate(Reason::Intrinsic) {
            return declined("its mask may be null");
        }
        let role = if arguments.find(Role::MaskClass).is_some() { Role::MaskClass } else { Role::ResultClass };
        let boxing = self.boxing(arguments, role)?;
        self.unboxed(boxing, mask).map(Some)
    }

    fn indices_operand(&mut self, arguments: Arguments) -> Attempt {
        let indices = arguments.get(Role::Indices);
        if self.graph.is_null(indices) {
            return declined("its lanes are narrower than its indices");
        }
        let boxing = self.boxing(arguments, Role::IndicesClass)?;
        self.unboxed(boxing, indices)
    }
}
