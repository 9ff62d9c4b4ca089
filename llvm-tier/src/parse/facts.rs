//! What is known about references, and the tests that use and add to that knowledge.

use lanner_bytecode::{BinaryOp, Condition, Kind};
use lanner_vm::compiler::{ClassRef, Constant, Object, ThreadRoot};

use super::Builder;
use super::path::Path;
use crate::ssa::{Op, Value, fold};

#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub non_null: bool,
    /// Unless it is null, the object is an instance of this.
    pub class: Option<ClassRef>,
    /// And of no subtype.
    pub exact: bool,
}

/// An interface, or an array of one.
fn is_interface_type(class: ClassRef) -> bool {
    class.element_class().map_or(class.is_interface(), is_interface_type)
}

impl Facts {
    pub fn instance_of(class: ClassRef) -> Facts {
        Facts { non_null: false, class: Some(class), exact: class.is_final() }
    }

    /// Verification lets any object pass for an interface type.
    pub fn declared(class: ClassRef) -> Facts {
        if is_interface_type(class) { Facts::default() } else { Facts::instance_of(class) }
    }

    pub fn object_of(class: ClassRef) -> Facts {
        Facts { non_null: true, class: Some(class), exact: true }
    }

    pub fn exact_class(self) -> Option<ClassRef> {
        self.class.filter(|_| self.exact)
    }

    /// What holds if one of the two does.
    pub fn either(self, other: Facts) -> Facts {
        let class = self.class.zip(other.class).and_then(|(mine, theirs)| {
            let mut candidates = [theirs].into_iter().chain(std::iter::successors(Some(mine), |it| it.superclass));
            candidates.find(|&common| mine.is_subtype_of(common) && theirs.is_subtype_of(common))
        });
        Facts {
            non_null: self.non_null && other.non_null,
            class,
            exact: self.exact && other.exact && self.class == other.class,
        }
    }

    /// What holds if both do. Of two unrelated types it keeps the class, which says more than the interface.
    pub fn both(self, newer: Facts) -> Facts {
        let keeps_own = match (self.class, newer.class) {
            (Some(own), Some(new)) if !newer.exact => {
                self.exact || own.is_subtype_of(new) || (new.is_interface() && !new.is_subtype_of(own))
            }
            (_, new) => new.is_none(),
        };
        Facts { non_null: self.non_null || newer.non_null, ..if keeps_own { self } else { newer } }
    }

    /// Whether an object with these facts is an instance of `target`, if they settle that.
    pub fn is_instance_of(self, target: ClassRef) -> Option<bool> {
        if target.superclass.is_none() && !target.is_interface() && !target.is_primitive() {
            return Some(true);
        }
        let class = self.class?;
        let is_disjoint = !is_interface_type(class) && !is_interface_type(target) && !target.is_subtype_of(class);
        if class.is_subtype_of(target) { Some(true) } else { (self.exact || is_disjoint).then_some(false) }
    }
}

impl Builder<'_> {
    pub(super) fn facts_on(&self, path: &Path, value: Value) -> Facts {
        match self.graph[value].op {
            _ if let Some(class) = self.graph.evident_class(value) => Facts::object_of(class),
            Op::Mirror => Facts::object_of(self.query.class_class()),
            Op::CurrentThread | Op::LoadThreadRoot(ThreadRoot::Current | ThreadRoot::Carrier) => {
                Facts { non_null: true, ..Facts::instance_of(self.query.thread_class()) }
            }
            _ => path.facts.get(&value).or(self.facts.get(&value)).copied().unwrap_or_default(),
        }
    }

    pub(super) fn facts(&self, value: Value) -> Facts {
        self.facts_on(&self.path, value)
    }

    /// Notes that a new value has the type that `descriptor` names in `context`.
    pub(super) fn declare(&mut self, value: Value, context: ClassRef, descriptor: &str) {
        if self.graph.kind(value) == Kind::Ref
            && let Some(class) = self.query.loaded_class(context, descriptor)
        {
            self.facts.insert(value, Facts::declared(class));
        }
    }

    pub(super) fn as_object(&self, value: Value) -> Option<Object> {
        if let Op::Constant(Constant::Object(object)) = self.graph[value].op { Some(object) } else { None }
    }

    /// The facts of the object that `condition` tests, given its truth.
    pub(super) fn lesson(&self, condition: Value, truth: bool) -> Option<(Value, Facts)> {
        let (graph, (condition, truth)) = (&self.graph, self.graph.polarity(condition, truth));
        let owner = |class: Value| (graph[class].op == Op::ClassOf).then(|| graph[class].args[0]);
        let &[left, right] = &graph[condition].args[..] else { return None };
        let (object, learned) = match (graph[condition].op, truth) {
            (Op::Test(Condition::Eq, _), false) if graph.is_null(right) => {
                (left, Facts { non_null: true, ..Facts::default() })
            }
            (Op::Test(Condition::Eq, _), true) => (owner(left)?, Facts::object_of(graph.as_class(right)?)),
            (Op::Binary(BinaryOp::Or), true) => {
                let ((object, first), (other, second)) = self.lesson(left, true).zip(self.lesson(right, true))?;
                (Some(object).filter(|&it| it == other)?, first.either(second))
            }
            (Op::IsSubtype, true) => (owner(left)?, Facts::instance_of(graph.as_class(right)?)),
            (Op::IsInstance(accepts_null), true) => {
                (left, Facts { non_null: !accepts_null, ..Facts::instance_of(graph.as_class(right)?) })
            }
            _ => return None,
        };
        Some((object, self.facts(object).both(learned)))
    }

    pub(super) fn truth(&mut self, truth: bool) -> Value {
        self.graph.int(truth.into())
    }

    pub(super) fn test(&mut self, condition: Condition, left: Value, right: Value) -> Value {
        let op = Op::Test(condition, false);
        // A test for null stays, since it teaches the parser a fact.
        if self.as_object(right).is_some()
            && let Some(merged) =
                self.answer_by_way(left, Kind::Int, &|this, left| fold(&mut this.graph, op, &[left, right], Kind::Int))
        {
            let no = self.truth(false);
            return self.compute(Op::Test(Condition::Ne, false), &[merged, no], Kind::Int);
        }
        self.compute(op, &[left, right], Kind::Int)
    }

    pub(super) fn is_null(&mut self, object: Value) -> Value {
        let null = self.graph.null();
        if self.facts(object).non_null { self.truth(false) } else { self.test(Condition::Eq, object, null) }
    }

    /// The class of an object that is not null.
    pub(super) fn class_of(&mut self, object: Value) -> Value {
        match self.facts(object).exact_class() {
            Some(class) => self.graph.class(class),
            None => self.compute(Op::ClassOf, &[object], Kind::Int),
        }
    }

    /// Whether an object that is not null is of exactly this class.
    pub(super) fn has_class(&mut self, object: Value, class: ClassRef) -> Value {
        let (actual, wanted) = (self.class_of(object), self.graph.class(class));
        self.test(Condition::Eq, actual, wanted)
    }

    pub(super) fn is_instance(&mut self, object: Value, class: Value, accepts_null: bool) -> Value {
        let facts = self.facts(object);
        let target = self.graph.as_class(class);
        match target.and_then(|target| facts.is_instance_of(target)) {
            Some(answer) if facts.non_null || answer == accepts_null => self.truth(answer),
            _ if !facts.non_null => self.compute(Op::IsInstance(accepts_null), &[object, class], Kind::Int),
            _ => match target.filter(|target| target.is_final()) {
                Some(only) => self.has_class(object, only),
                None => {
                    let actual = self.class_of(object);
                    self.compute(Op::IsSubtype, &[actual, class], Kind::Int)
                }
            },
        }
    }
}
