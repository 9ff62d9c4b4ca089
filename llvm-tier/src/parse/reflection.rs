//! The intrinsics that ask about classes.

use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::ClassFact;
use lanner_vm::compiler::layout::object::ARRAY_LENGTH;

use super::path::Path;
use super::{Builder, Step};
use crate::ssa::{Op, Value};

impl Builder<'_> {
    /// The class that a `java.lang.Class` stands for. It is not null.
    pub(super) fn class_in_mirror(&mut self, mirror: Value) -> Value {
        let field = self.query.mirrored_class_field();
        self.mirrored_class(mirror).unwrap_or_else(|| self.load_field(Some(mirror), field))
    }

    pub(super) fn get_class(&mut self, object: Value) -> Option<Step> {
        let class = self.class_of(object);
        let mirror = match self.graph.as_class(class) {
            Some(class) => self.mirror(class),
            None => self.compute(Op::Mirror, &[class], Kind::Ref),
        };
        self.finish(mirror)
    }

    pub(super) fn get_superclass(&mut self, mirror: Value) -> Option<Step> {
        let known = self.mirrored_class(mirror).and_then(|class| self.graph.as_class(class));
        let answer = match known.map(|class| class.reflected_superclass()) {
            Some(Some(superclass)) => self.mirror(superclass),
            Some(None) => self.graph.null(),
            None => self.load_field(Some(mirror), self.query.superclass_field()),
        };
        self.finish(answer)
    }

    pub(super) fn class_fact(&mut self, mirror: Value, fact: ClassFact) -> Option<Step> {
        let class = self.class_in_mirror(mirror);
        let answer = self.compute(Op::ClassFact(fact), &[class], Kind::Int);
        self.finish(answer)
    }

    /// `Array.getLength`.
    pub(super) fn reflected_length(&mut self, args: &[Value], slow: &mut Vec<Path>) -> Step {
        self.expect_objects(args, slow)?;
        let length = if self.facts(args[0]).class.is_some_and(|class| class.is_array()) {
            self.checked_length(args[0])?
        } else {
            let class = self.class_of(args[0]);
            let is_array = self.compute(Op::ClassFact(ClassFact::IsArray), &[class], Kind::Int);
            self.expect(is_array, true, slow)?;
            // Unlike `ArrayLength`, it stays below that test.
            let load = Op::LoadRaw { ty: Type::Int, volatile: false, heap: None };
            let offset = self.graph.integer(Kind::Long, ARRAY_LENGTH.into());
            self.append(load, &[args[0], offset], Some(Kind::Int), None)
        };
        self.complete(Some(length));
        Ok(())
    }

    pub(super) fn class_is_instance(&mut self, mirror: Value, object: Value) -> Option<Step> {
        let class = self.class_in_mirror(mirror);
        let answer = self.is_instance(object, class, false);
        self.finish(answer)
    }

    pub(super) fn is_assignable_from(&mut self, args: &[Value], slow: &mut Vec<Path>) -> Step {
        self.expect_objects(args, slow)?;
        let classes = [args[1], args[0]].map(|mirror| self.class_in_mirror(mirror));
        let answer = self.compute(Op::IsSubtype, &classes, Kind::Int);
        self.complete(Some(answer));
        Ok(())
    }

    /// Known if the method that asks has been inlined into its caller.
    pub(super) fn caller_class(&mut self) -> Option<Step> {
        let callers = self.scopes.iter().rev().skip(1).map(|scope| scope.body.method);
        let caller = callers.into_iter().find(|method| !method.is_plumbing())?;
        let mirror = self.mirror(caller.holder);
        self.finish(mirror)
    }

    pub(super) fn allocate_instance(&mut self, mirror: Value) -> Option<Step> {
        let class = self.mirrored_class(mirror).and_then(|class| self.graph.as_class(class))?;
        if !self.query.allocates_without_checks(class) {
            return None;
        }
        let object = self.new_object(class);
        self.finish(object)
    }
}
