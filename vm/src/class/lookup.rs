//! Finds a member in a class and its supertypes (JVMS 5.4.3.2 to 5.4.3.4).

use lanner_bytecode::InvokeKind;
use lanner_classfile::Access;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Class, ClassRef, FieldRef, Method, MethodRef, method};
use crate::Result;
use crate::java::exceptions::Exception;
use crate::memory::Meta;
use crate::thread::Thread;

pub fn lookup_field(class: ClassRef, name: &str, descriptor: &str) -> Option<FieldRef> {
    let declared =
        class.fields.iter().find(|field| field.name == name && field.descriptor == descriptor && !field.is_injected);
    declared.map(Meta::of).or_else(|| {
        class.interfaces.iter().chain(&class.superclass).find_map(|&parent| lookup_field(parent, name, descriptor))
    })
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
pub fn lookup_method(
    thread: &Thread,
    class: ClassRef,
    name: &str,
    descriptor: &str,
    as_interface: bool,
) -> Result<MethodRef> {
    if class.is_interface() != as_interface {
        let (found, expected) = if as_interface { ("class", "interface") } else { ("interface", "class") };
        return Err(thread.throw(
            Exception::IncompatibleClassChange,
            format_args!("Found {found} {class}, but {expected} was expected"),
        ));
    }
    let generic = InvokeKind::polymorphic(class.name, name)
        .and_then(|_| class.methods.iter().find(|method| method.name == name && method.access.is_native()));
    let found = match generic {
        Some(generic) => specialize(Meta::of(generic), descriptor),
        None => class.find_method(name, descriptor).filter(|method| !method.is_constructor() || method.holder == class),
    };
    found.ok_or_else(|| {
        let spelled = lanner_classfile::Signature::parse(descriptor)
            .map(|signature| method::source_name(&format!("{class}.{name}"), signature));
        thread.throw(Exception::NoSuchMethod, format_args!("'{}'", spelled.as_deref().unwrap_or(name)))
    })
}

/// The method that `invokespecial` in `from` runs, when it names `named` and resolves to `resolved`.
pub fn select_special(thread: &Thread, from: ClassRef, named: ClassRef, resolved: MethodRef) -> Result<MethodRef> {
    let is_super_call =
        !resolved.is_constructor() && !named.is_interface() && from != named && from.is_subtype_of(named);
    let start = from.superclass.filter(|_| is_super_call).unwrap_or(named);
    let method = if is_super_call {
        start.find_method(resolved.name, resolved.descriptor).unwrap_or(resolved)
    } else {
        resolved
    };
    let is_inherited_default = method.holder.is_interface() && method.holder != start;
    let defaults = || {
        maximally_specific(start.all_interfaces(), method.name, method.descriptor)
            .into_iter()
            .filter(|it| !it.access.is_abstract())
    };
    if method.access.is_static() || (is_inherited_default && defaults().count() > 1) {
        return Err(thread.throw(
            Exception::IncompatibleClassChange,
            format_args!("No single instance method for '{}'", resolved.source_name()),
        ));
    }
    Ok(method)
}

/// A signature-polymorphic method as it looks with this descriptor.
fn specialize(generic: MethodRef, descriptor: &str) -> Option<MethodRef> {
    static MADE: Mutex<Option<FxHashMap<(MethodRef, &str), MethodRef>>> = Mutex::new(None);
    let mut made = MADE.lock();
    if let Some(&method) = made.as_ref().and_then(|made| made.get(&(generic, descriptor))) {
        return Some(method);
    }
    let (descriptor, access) = (generic.arena().keep::<str>(descriptor), Access(generic.access.0 & !Access::VARARGS));
    let method = generic.arena().add(Method::new(generic.holder, generic.name, descriptor, access).ok()?);
    made.get_or_insert_default().insert((generic, descriptor), method);
    Some(method)
}
