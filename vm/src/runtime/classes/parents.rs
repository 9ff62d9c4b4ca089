//! What a new class may extend, implement and override (JVMS 5.3.5).

use super::access;
use super::access::Denial;
use super::wording::{describe_loader, origin, origins};
use crate::model::{ClassRef, Exception, MethodRef};
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Thread};

type Checked = std::result::Result<(), (Exception, String)>;

pub(super) fn check(thread: &Thread, class: ClassRef) -> Result<()> {
    let check_all = || {
        if !class.is_boot() {
            class.superclass.map_or(Ok(()), |superclass| check_superclass(thread, class, superclass))?;
            class.interfaces.iter().rev().try_for_each(|&interface| check_interface(thread, class, interface))?;
        }
        check_final_methods(class)
    };
    check_all().map_err(|(exception, message)| thread.throw(exception, message))
}

fn incompatible(message: String) -> Checked {
    Err((Exception::IncompatibleClassChange, message))
}

fn inaccessible(message: String) -> Checked {
    Err((Exception::IllegalAccess, message))
}

fn is_sealed_against(parent: ClassRef, class: ClassRef) -> bool {
    let is_permitted = || {
        parent.lists("PermittedSubclasses", class.name())
            && parent.module() == class.module()
            && (class.access.is_public() || class.shares_package_with(&parent))
    };
    parent.file().attribute("PermittedSubclasses").is_some() && !is_permitted()
}

fn check_superclass(thread: &Thread, class: ClassRef, parent: ClassRef) -> Checked {
    if parent.is_interface() {
        return incompatible(format!("class {class} has interface {parent} as super class"));
    }
    if parent.access.is_final() {
        return incompatible(format!("class {class} cannot inherit from final class {parent}"));
    }
    if is_sealed_against(parent, class) {
        return incompatible(format!("class {class} cannot inherit from sealed class {parent}"));
    }
    if class.is_reflection_accessor() && !class.loader.is_reflections() {
        let loader = describe_loader(thread, class.loader);
        return inaccessible(format!(
            "class {class} loaded by {loader} cannot access jdk/internal/reflect superclass {parent}"
        ));
    }
    match access::denial(thread, &class, parent) {
        None => Ok(()),
        Some(Denial::NotPublic) => {
            let role = if parent.access.is_abstract() { "abstract superclass" } else { "superclass" };
            inaccessible(format!(
                "class {class} cannot access its {role} {parent} {}",
                origins(thread, &class, &parent)
            ))
        }
        Some(Denial::ByModules(why)) => inaccessible(format!("superclass access check failed: {why}")),
    }
}

fn check_interface(thread: &Thread, class: ClassRef, parent: ClassRef) -> Checked {
    if !parent.is_interface() {
        return incompatible(format!(
            "class {class} can not implement {parent}, because it is not an interface ({parent} is in {})",
            origin(thread, &parent)
        ));
    }
    if is_sealed_against(parent, class) {
        let verb = if class.is_interface() { "extend" } else { "implement" };
        return incompatible(format!("class {class} cannot {verb} sealed interface {parent}"));
    }
    match access::denial(thread, &class, parent) {
        None => Ok(()),
        Some(Denial::NotPublic) => inaccessible(format!(
            "class {class} cannot access its superinterface {parent} {}",
            origins(thread, &class, &parent)
        )),
        Some(Denial::ByModules(why)) => inaccessible(format!("superinterface check failed: {why}")),
    }
}

fn check_final_methods(class: ClassRef) -> Checked {
    let inherited = class.superclass.as_ref().map_or(&[][..], |superclass| superclass.vtable());
    // An interface has no vtable, but its methods may not take the place of `Object`'s final ones either.
    let is_replaced = |index: usize, method: MethodRef| match class.vtable().get(index) {
        Some(&own) => own != method && method.is_overridable_from(class.loader, class.package()),
        None => class.declared_method(method.name(), method.descriptor()).is_some_and(|own| own.is_virtual()),
    };
    match inherited.iter().enumerate().find(|&(index, &method)| method.access.is_final() && is_replaced(index, method))
    {
        Some((_, method)) => incompatible(format!(
            "class {class} overrides final method {}.{}{}",
            method.holder,
            method.name(),
            method.descriptor()
        )),
        None => Ok(()),
    }
}
