//! Finds a member in a class and its supertypes (JVMS 5.4.3.2 to 5.4.3.4).

use lanner_bytecode::InvokeKind;
use lanner_classfile::Access;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::class::{Class, ClassRef};
use super::field::{Field, FieldRef};
use super::intrinsics::Intrinsic;
use super::method::{Method, MethodRef};
use super::method_tables;
use crate::base::Meta;

/// Each class comes before its interfaces, depth first, and those before its superclass.
pub fn lookup_field(class: ClassRef, name: &str, descriptor: &str) -> Option<FieldRef> {
    let is_wanted = |field: &&Field| field.name == name && field.descriptor == descriptor && !field.is_injected;
    let (mut class, mut pending, mut seen) = (class, Vec::new(), FxHashSet::default());
    loop {
        if let Some(field) = class.fields.iter().find(is_wanted) {
            return Some(Meta::of(field));
        }
        if seen.insert(class) {
            pending.extend(class.superclass.iter().chain(class.interfaces.iter().rev()));
        }
        class = pending.pop()?;
    }
}

/// The methods of `interfaces` that no subinterface among them overrides.
pub(super) fn maximally_specific(
    interfaces: impl Iterator<Item = ClassRef>,
    name: &str,
    descriptor: &str,
) -> Vec<MethodRef> {
    let declared =
        interfaces.filter(|it| it.is_interface()).filter_map(|interface| interface.declared_method(name, descriptor));
    let all: Vec<_> = declared.filter(|method| !method.access.is_static() && !method.access.is_private()).collect();
    all.iter()
        .copied()
        .filter(|&method| !all.iter().any(|&other| other != method && other.holder.is_subtype_of(method.holder)))
        .collect()
}

impl Class {
    pub(crate) fn find_method(&self, name: &str, descriptor: &str) -> Option<MethodRef> {
        let in_classes = self.ancestry().find_map(|class| class.declared_method(name, descriptor));
        // An interface sees only the public instance methods of `Object`.
        let is_visible = |method: &MethodRef| {
            !self.is_interface()
                || method.holder.is_interface()
                || (method.access.is_public() && !method.access.is_static())
        };
        in_classes.filter(is_visible).or_else(|| {
            let candidates = maximally_specific(self.all_interfaces(), name, descriptor);
            candidates.iter().find(|method| !method.access.is_abstract()).or(candidates.first()).copied()
        })
    }
}

/// A signature-polymorphic method is made anew, with the descriptor that is asked for.
pub fn lookup_method(class: ClassRef, name: &str, descriptor: &str) -> Option<MethodRef> {
    let generic = InvokeKind::polymorphic(class.name, name)
        .and_then(|_| class.methods.iter().find(|method| method.name == name && method.access.is_native()));
    match generic.map(Meta::of) {
        // No call can have more arguments than a method can take, but the class library asks before it says so.
        Some(generic) => specialize(generic, descriptor).or(Some(generic)),
        None => class.find_method(name, descriptor),
    }
}

/// A signature-polymorphic method as it looks with this descriptor.
fn specialize(generic: MethodRef, descriptor: &str) -> Option<MethodRef> {
    static MADE: Mutex<Option<FxHashMap<(MethodRef, &str), MethodRef>>> = Mutex::new(None);
    let mut made = MADE.lock();
    if let Some(&method) = made.as_ref().and_then(|made| made.get(&(generic, descriptor))) {
        return Some(method);
    }
    let (descriptor, access) = (generic.arena().keep::<str>(descriptor), Access(generic.access.0 & !Access::VARARGS));
    let mut method = Method::new(generic.revision, generic.name, descriptor, access).ok()?;
    method.hints.hidden = true;
    method.intrinsic = Intrinsic::recognize(generic.holder.name, generic.name, descriptor, method.signature());
    let methods = generic.arena().slice([method].into_iter());
    method_tables::register_slice(methods);
    let method = Meta::of(&methods[0]);
    made.get_or_insert_default().insert((generic, descriptor), method);
    Some(method)
}
