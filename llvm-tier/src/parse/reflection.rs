//! The intrinsics that ask about classes.

use lanner_bytecode::Kind;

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
        let has_instances = !class.is_array() && !class.is_primitive() && !class.access.is_abstract();
        let is_mirror = class == self.query.mirrored_class_field().holder;
        if !(has_instances && !is_mirror && self.query.is_initialized(class) && class.allocates_inline()) {
            return None;
        }
        let object = self.new_object(class);
        self.finish(object)
    }
}
