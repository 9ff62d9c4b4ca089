//! Builds a new class's tables for virtual and interface calls (JVMS 5.4.5 and 5.4.6). The class itself does not
//! exist yet, so its methods' `holder` is never followed.

use lanner_classfile::{Access, ClassFile, version};
use rustc_hash::FxHashMap;

use super::class::{ClassRef, package_of};
use super::exception::Exception;
use super::loader::LoaderRef;
use super::lookup::maximally_specific;
use super::method::{Dispatch, Failure, Method, MethodRef, NoDefault};
use super::revision::RevisionRef;
use crate::base::Meta;

/// Every virtual method has an entry, final or not, so the vtable also lists what a class has or inherits.
pub fn build_vtable(
    this: ClassRef,
    mut methods: Vec<Method>,
    superclass: Option<ClassRef>,
    file: &ClassFile,
    loader: LoaderRef,
    name: &str,
) -> (&'static [Method], Vec<MethodRef>) {
    let class = file.access;
    let superclass = superclass.filter(|_| !class.is_interface());
    let inherited = superclass.map_or(&[][..], |superclass| superclass.vtable);
    // From Java 7 on overriding is transitive, so it is enough to override any method that has ever had the entry.
    let generations = if file.major_version >= version::JAVA_7 { usize::MAX } else { 1 };
    let can_fill = |index: usize| {
        let ancestors = superclass.into_iter().flat_map(|superclass| superclass.ancestry()).take(generations);
        let mut occupants = ancestors.map_while(|ancestor| ancestor.vtable.get(index).copied());
        occupants.any(|method| method.is_overridable_from(loader, package_of(name)))
    };
    // For each entry that this class fills, the position of its method.
    let mut own: Vec<Option<usize>> = vec![None; inherited.len()];
    for (position, method) in methods.iter_mut().enumerate().filter(|(_, method)| method.is_virtual()) {
        if class.is_interface() {
            method.dispatch = Dispatch::Itable(position as u32);
            continue;
        }
        let overridden =
            (0..inherited.len()).filter(|&index| inherited[index].has_name_and_type_of(method) && can_fill(index));
        let mut entry = None;
        for index in overridden {
            own[index] = Some(position);
            entry = Some(index);
        }
        // Fewer methods may override a package-private one than the one whose entry it has filled.
        let entry = entry.filter(|_| !method.is_package_private()).unwrap_or_else(|| {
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
    definition: RevisionRef,
    name: &'a str,
    vtable: &'a [MethodRef],
    by_name_and_type: Option<FxHashMap<(&'static str, &'static str), MethodRef>>,
}

impl<'a> InterfaceMethods<'a> {
    pub fn new(definition: RevisionRef, name: &'a str, vtable: &'a [MethodRef]) -> Self {
        InterfaceMethods { definition, name, vtable, by_name_and_type: None }
    }

    /// `supertypes` includes all the class's interfaces.
    pub fn of(&mut self, interface: ClassRef, supertypes: &[ClassRef]) -> Vec<MethodRef> {
        interface
            .methods
            .iter()
            .map(Meta::of)
            .map(|method| if method.is_virtual() { self.select(method, supertypes) } else { method })
            .collect()
    }

    fn select(&mut self, wanted: MethodRef, supertypes: &[ClassRef]) -> MethodRef {
        let (class, vtable) = (self.definition.class, self.vtable);
        let index = self.by_name_and_type.get_or_insert_with(|| lowest_by_name_and_type(class, vtable));
        let failure = match index.get(&(wanted.name, wanted.descriptor)) {
            Some(&method) if method.access.is_public() => return method,
            Some(&method) => Failure::NotPublic(method),
            None => match select_default(self.name, supertypes, wanted) {
                Ok(Some(method)) => return method,
                outcome => Failure::NoImplementation(wanted, outcome.err()),
            },
        };
        let stand_in =
            Method::new(self.definition, wanted.name, wanted.descriptor, Access(Access::PUBLIC | Access::ABSTRACT));
        stand_in.map_or(wanted, |stand_in| class.arena().add(Method { failure: Some(Box::new(failure)), ..stand_in }))
    }
}

/// Package-private methods of different packages can have one name and type, and each an entry of its own.
fn lowest_by_name_and_type(
    class: ClassRef,
    vtable: &[MethodRef],
) -> FxHashMap<(&'static str, &'static str), MethodRef> {
    let mut index = FxHashMap::default();
    for &method in vtable {
        let lowest: &mut MethodRef = index.entry((method.name, method.descriptor)).or_insert(method);
        if lowest.holder != class && (method.holder == class || method.holder.is_subtype_of(lowest.holder)) {
            *lowest = method;
        }
    }
    index
}

/// The one default method among the supertypes of the class `name` that implements `wanted`.
pub fn select_default(name: &str, supertypes: &[ClassRef], wanted: MethodRef) -> Result<Option<MethodRef>, NoDefault> {
    let candidates = maximally_specific(supertypes.iter().copied(), wanted.name, wanted.descriptor);
    let has_any_default = || supertypes.iter().any(|it| it.is_interface() && it.has_instance_code());
    match candidates.iter().filter(|method| !method.access.is_abstract()).collect::<Vec<_>>()[..] {
        [&only] => Ok(Some(only)),
        // HotSpot words the error in another way for a class that has default methods.
        [] if has_any_default() => {
            let message = format!("Method {name}.{}{} is abstract", wanted.name, wanted.descriptor);
            Err((Exception::AbstractMethod, message))
        }
        [] => Ok(None),
        _ => {
            let names: Vec<_> = candidates.iter().map(|it| format!("{}.{}", it.holder.name, it.name)).collect();
            let message = format!("Conflicting default methods: {}", names.join(" "));
            Err((Exception::IncompatibleClassChange, message))
        }
    }
}
