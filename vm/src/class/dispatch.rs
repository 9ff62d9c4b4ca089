//! Builds a new class's tables for virtual and interface calls (JVMS 5.4.5 and 5.4.6). The class itself does not
//! exist yet, so its methods' `holder` is never followed.

use lanner_classfile::Access;
use rustc_hash::FxHashMap;

use super::lookup::maximally_specific;
use super::{ClassRef, Dispatch, LoaderRef, Method, MethodRef, package_of};
use crate::java::exceptions::Exception;
use crate::memory::Meta;

fn is_virtual(method: &Method) -> bool {
    !method.access.is_static() && !method.access.is_private() && !method.is_constructor()
}

/// Every virtual method has an entry, final or not, so the vtable also lists what a class has or inherits.
pub fn build_vtable(
    this: ClassRef,
    mut methods: Vec<Method>,
    inherited: &[MethodRef],
    class: Access,
    loader: LoaderRef,
    name: &str,
) -> (&'static [Method], Vec<MethodRef>) {
    let can_override = |other: MethodRef| {
        other.access.is_public()
            || other.access.is_protected()
            || (other.holder.loader == loader && other.holder.package() == package_of(name))
    };
    // For each entry that this class fills, the position of its method.
    let mut own: Vec<Option<usize>> = vec![None; inherited.len()];
    for (position, method) in methods.iter_mut().enumerate().filter(|(_, method)| is_virtual(method)) {
        if class.is_interface() {
            method.dispatch = Dispatch::Itable(position as u32);
            continue;
        }
        let overridden = (0..inherited.len())
            .filter(|&index| inherited[index].has_name_and_type_of(method) && can_override(inherited[index]));
        let mut entry = None;
        for index in overridden {
            own[index] = Some(position);
            entry = Some(index);
        }
        let entry = entry.unwrap_or_else(|| {
            own.push(Some(position));
            own.len() - 1
        });
        if !method.access.is_final() && !class.is_final() {
            method.dispatch = Dispatch::Vtable(entry as u32);
        }
    }
    let methods = this.arena().slice(methods.into_iter());
    let entries = own
        .iter()
        .enumerate()
        .map(|(index, own)| own.map_or_else(|| inherited[index], |position| Meta::of(&methods[position])));
    (methods, entries.collect())
}

/// Selects a class's method for each method of its interfaces.
pub struct InterfaceMethods<'a> {
    class: ClassRef,
    name: &'a str,
    vtable: &'a [MethodRef],
    by_name_and_type: Option<FxHashMap<(&'static str, &'static str), MethodRef>>,
}

impl<'a> InterfaceMethods<'a> {
    pub fn new(class: ClassRef, name: &'a str, vtable: &'a [MethodRef]) -> Self {
        InterfaceMethods { class, name, vtable, by_name_and_type: None }
    }

    /// `supertypes` includes all the class's interfaces.
    pub fn of(&mut self, interface: ClassRef, supertypes: &[ClassRef]) -> Vec<MethodRef> {
        interface
            .methods
            .iter()
            .map(Meta::of)
            .map(|method| if is_virtual(&method) { self.select(method, supertypes) } else { method })
            .collect()
    }

    fn select(&mut self, wanted: MethodRef, supertypes: &[ClassRef]) -> MethodRef {
        let index = || self.vtable.iter().map(|&method| ((method.name, method.descriptor), method)).collect();
        let found = self.by_name_and_type.get_or_insert_with(index).get(&(wanted.name, wanted.descriptor)).copied();
        let class = || self.name.replace('/', ".");
        let (exception, message) = match found {
            Some(method) if method.access.is_public() => return method,
            Some(_) => {
                (Exception::IllegalAccess, format!("'{}' is not public in class {}", wanted.source_name(), class()))
            }
            None => {
                let mut defaults = maximally_specific(supertypes.iter().copied(), wanted.name, wanted.descriptor);
                defaults.retain(|method| !method.access.is_abstract());
                match defaults[..] {
                    [only] => return only,
                    [] => (
                        Exception::AbstractMethod,
                        format!(
                            "Receiver class {} does not define or inherit an implementation of the resolved method \
                             'abstract {}' of interface {}.",
                            class(),
                            super::method::source_name(wanted.name, wanted.signature()),
                            wanted.holder
                        ),
                    ),
                    _ => {
                        let names: Vec<_> =
                            defaults.iter().map(|method| format!("{}.{}", method.holder.name, method.name)).collect();
                        (
                            Exception::IncompatibleClassChange,
                            format!("Conflicting default methods: {}", names.join(" ")),
                        )
                    }
                }
            }
        };
        let stand_in =
            Method::new(self.class, wanted.name, wanted.descriptor, Access(Access::PUBLIC | Access::ABSTRACT));
        stand_in.map_or(wanted, |stand_in| {
            self.class.arena().add(Method { failure: Some(Box::new((exception, message))), ..stand_in })
        })
    }
}
