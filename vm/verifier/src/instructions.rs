//! The type rule of each instruction, but for those that name a field or a method.

use lanner_bytecode::{Instruction, Kind, Type, duplicate};
use lanner_classfile::{Constant, version};

use crate::frame::BAD_OPERAND;
use crate::method::MethodChecker;
use crate::types::{Element, INT, OBJECT, Reference, Slot, THROWABLE};
use crate::{Checked, refuse, require};

const MAX_DIMENSIONS: usize = 255;
const ANY_OBJECT: Slot = Slot::Reference(OBJECT);

impl<'a> MethodChecker<'a, '_> {
    pub fn instruction(&mut self, instruction: Instruction) -> Checked {
        if let Some(result) = self.result_of(instruction)? {
            self.frame.push(result);
        }
        Ok(())
    }

    /// Takes the instruction's operands, and gives what it pushes.
    fn result_of(&mut self, instruction: Instruction) -> Checked<Option<Slot<'a>>> {
        use Instruction::*;
        let frame = &mut self.frame;
        Ok(Some(match instruction {
            Null => Slot::Null,
            Immediate(kind, _) => Slot::Number(kind),
            SmallDouble(_) => Slot::Number(Kind::Double),
            Constant(kind, index) => self.constant(kind, index)?,
            Load(kind, local) => frame.load(local.into(), kind)?,
            ArrayLoad(ty) => {
                frame.pop(Kind::Int)?;
                let array = self.pop_array(Some(ty))?;
                match ty {
                    Type::Ref => array.map_or(Slot::Null, |array| Slot::Reference(array.component())),
                    _ => Slot::Number(ty.kind()),
                }
            }
            ArrayLength => self.pop_array(None).map(|_| INT)?,
            Binary(kind, op) => {
                frame.pop(op.right_kind(kind))?;
                frame.pop(kind)?
            }
            Negate(kind) => frame.pop(kind)?,
            Convert(from, to) => frame.pop(from).map(|_| Slot::Number(to.kind()))?,
            Compare(kind, _) => {
                frame.pop(kind)?;
                frame.pop(kind)?;
                INT
            }
            GetStatic(_, index) => Slot::described(self.pool.field(index)?.descriptor),
            GetField(_, index) => self.get_field(index)?,
            Invoke(invoke) => return self.invoke(invoke),
            New(index) => {
                require(!self.class_at(index)?.is_array(), "Illegal use of new with an array class")?;
                // In a loop, an earlier object from here must not pass for initialized along with this one.
                let new = Slot::Uninitialized(self.code.bci(self.pc));
                require(!self.frame.stack.contains(&new), "Uninitialized object of this instruction is on the stack")?;
                for slot in self.frame.locals.iter_mut().filter(|slot| **slot == new) {
                    *slot = Slot::Top;
                }
                new
            }
            NewArray(ty) => self.new_array(Reference { dimensions: 1, element: Element::Primitive(ty) }, 1)?,
            NewRefArray(index) => {
                let component = self.class_at(index)?;
                self.new_array(Reference { dimensions: component.dimensions + 1, ..component }, 1)?
            }
            NewMultiArray(lengths, index) => self.new_array(self.class_at(index)?, lengths.into())?,
            CheckCast(index) => self.pop_as(ANY_OBJECT).and(self.class_at(index)).map(Slot::Reference)?,
            InstanceOf(_) => self.pop_as(ANY_OBJECT).map(|_| INT)?,
            _ => {
                self.effect_of(instruction)?;
                return Ok(None);
            }
        }))
    }

    /// For an instruction that pushes no new value.
    fn effect_of(&mut self, instruction: Instruction) -> Checked {
        use Instruction::*;
        let frame = &mut self.frame;
        match instruction {
            Nop => Ok(()),
            Store(kind, local) => {
                let value = frame.pop(kind)?;
                frame.store(local.into(), value);
                Ok(())
            }
            Increment(local, _) => frame.load(local.into(), Kind::Int).map(drop),
            ArrayStore(ty) => {
                self.pop_as(if ty == Type::Ref { ANY_OBJECT } else { Slot::Number(ty.kind()) })?;
                self.frame.pop(Kind::Int)?;
                self.pop_array(Some(ty)).map(drop)
            }
            Pop(count) => {
                frame.require_whole_values(count.into())?;
                frame.stack.truncate(frame.stack.len() - usize::from(count));
                Ok(())
            }
            Dup { count, skip } => {
                frame.require_whole_values(count.into())?;
                frame.require_whole_values((count + skip).into())?;
                duplicate(&mut frame.stack, count, skip);
                Ok(())
            }
            Swap => {
                frame.require_whole_values(1).and(frame.require_whole_values(2))?;
                let depth = frame.stack.len();
                frame.stack.swap(depth - 1, depth - 2);
                Ok(())
            }
            If(test, target) => {
                (0..instruction.stack_effect().0).try_for_each(|_| frame.pop(test.kind).map(drop))?;
                self.check_branch(target)
            }
            Goto(target) => self.check_branch(target),
            Switch(table) => self.switch(&self.code.switches[table as usize]),
            Return(kind) => self.return_value(kind),
            PutStatic(_, index) => self.pop_as(Slot::described(self.pool.field(index)?.descriptor)).map(drop),
            PutField(_, index) => self.put_field(index),
            Throw => self.pop_as(Slot::Reference(THROWABLE)).map(drop),
            MonitorEnter | MonitorExit => frame.pop(Kind::Ref).map(drop),
            _ => refuse("Bad instruction"),
        }
    }

    fn constant(&self, kind: Kind, index: u16) -> Checked<Slot<'a>> {
        let class = |name| Slot::Reference(Reference::class(name));
        Ok(match self.pool.get(index) {
            Constant::String { .. } => class("java/lang/String"),
            Constant::Class { .. } => class("java/lang/Class"),
            Constant::MethodHandle { .. } => class("java/lang/invoke/MethodHandle"),
            Constant::MethodType { .. } => class("java/lang/invoke/MethodType"),
            Constant::Dynamic { .. } => Slot::described(self.pool.name_and_type(index)?.1),
            _ => Slot::Number(kind),
        })
    }

    /// Pops an array that stores `wanted`, or any array. `None` is null.
    fn pop_array(&mut self, wanted: Option<Type>) -> Checked<Option<Reference<'a>>> {
        let stores = |found: Type| wanted.is_none_or(|it| it == found || (it, found) == (Type::Byte, Type::Boolean));
        match self.frame.pop(Kind::Ref)? {
            Slot::Null => Ok(None),
            Slot::Reference(array) if array.component_type().is_some_and(stores) => Ok(Some(array)),
            _ => refuse(&format!("{BAD_OPERAND} in {}", self.mnemonic())),
        }
    }

    fn new_array(&mut self, class: Reference<'a>, lengths: usize) -> Checked<Slot<'a>> {
        require(
            class.dimensions <= MAX_DIMENSIONS,
            "Illegal anewarray instruction, array has more than 255 dimensions",
        )?;
        require((1..=class.dimensions).contains(&lengths), "Illegal dimension in multianewarray instruction")?;
        (0..lengths).try_for_each(|_| self.frame.pop(Kind::Int).map(drop))?;
        Ok(Slot::Reference(class))
    }

    fn switch(&mut self, switch: &lanner_bytecode::Switch) -> Checked {
        let padding = &self.encoding()[1..4 - usize::from(self.code.bci(self.pc) % 4)];
        let is_padded = self.file.major_version >= version::JAVA_7 || padding.iter().all(|&byte| byte == 0);
        require(is_padded, "Nonzero padding byte in lookupswitch or tableswitch")?;
        self.frame.pop(Kind::Int)?;
        switch.targets().try_for_each(|target| self.check_branch(target))
    }

    fn return_value(&mut self, kind: Option<Kind>) -> Checked {
        match (kind, self.result) {
            (None, None) => require(
                !(self.is_constructor && self.frame.this_is_uninitialized),
                "Constructor must call super() or this() before return",
            ),
            (None, Some(_)) => refuse("Method expects a return value"),
            (Some(_), None) => refuse("Method does not expect a return value"),
            (Some(kind), Some(declared)) => {
                let value = self.frame.pop(kind)?;
                require(declared.accepts(value, self.classes)?, "Bad return type")
            }
        }
    }
}
