//! Loader constraints (JVMS 5.3.4): where code of two loaders meets, a name in the descriptor means one class to both.

use lanner_classfile::Signature;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::wording::{describe_loader, lineage, lineages};
use crate::model::{ClassRef, Exception, FieldRef, LoaderRef, MethodRef};
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Thread, Thrown};

/// Loaders that must agree on a name.
#[derive(Default)]
struct Group {
    loaders: Vec<LoaderRef>,
    class: Option<ClassRef>,
}

/// A loader is in at most one group for a name.
static GROUPS: Mutex<Option<FxHashMap<Box<str>, Vec<Group>>>> = Mutex::new(None);

/// Runs `record` unless the loader is bound to another class of that name, which is then the error.
pub(super) fn admit<T>(
    loader: LoaderRef,
    class: ClassRef,
    record: impl FnOnce() -> T,
) -> std::result::Result<T, ClassRef> {
    let mut table = GROUPS.lock();
    let groups = table.as_mut().and_then(|table| table.get_mut(class.name()));
    let group = groups.and_then(|groups| groups.iter_mut().find(|group| group.loaders.contains(&loader)));
    match group.map(|group| *group.class.get_or_insert(class)) {
        Some(other) if other != class && loader.find_loaded(class.name()).is_none() => Err(other),
        _ => Ok(record()),
    }
}

/// False if the two already disagree.
fn bind(name: &str, loaders: [LoaderRef; 2]) -> bool {
    let mut table = GROUPS.lock();
    let loaded = loaders.map(|loader| loader.find_loaded(name));
    if let [Some(first), Some(second)] = loaded {
        return first == second;
    }
    let groups = table.get_or_insert_default().entry(name.into()).or_default();
    let is_involved = |group: &Group| loaders.iter().any(|loader| group.loaders.contains(loader));
    let bound = groups.iter().filter(|group| is_involved(group)).map(|group| group.class);
    let classes: Vec<_> = bound.chain(loaded).flatten().collect();
    if classes.iter().any(|&class| class != classes[0]) {
        return false;
    }
    let mut members: Vec<_> = groups.extract_if(.., |group| is_involved(group)).flat_map(|it| it.loaders).collect();
    members.extend(loaders.into_iter().filter(|loader| !members.contains(loader)).collect::<Vec<_>>());
    groups.push(Group { loaders: members, class: classes.first().copied() });
    true
}

/// Binds each class that `descriptor` names. Gives the first type on which the loaders of the two classes disagree, in
/// internal form.
fn disagreement(descriptor: &str, first: ClassRef, second: ClassRef) -> Option<&str> {
    if first.loader == second.loader {
        return None;
    }
    let types: Vec<_> = match Signature::parse(descriptor) {
        Some(signature) => signature.parameter_descriptors().chain([signature.result_descriptor()]).collect(),
        None => vec![descriptor],
    };
    types.into_iter().find_map(|ty| {
        let name = ty.trim_start_matches('[').strip_prefix('L')?.strip_suffix(';')?;
        // Only the class library's loaders can define a class in `java`, and they share their packages.
        let agree = name.starts_with("java/") || bind(name, [first.loader, second.loader]);
        (!agree).then_some(if ty.starts_with('[') { ty } else { name })
    })
}

fn violation(thread: &Thread, message: String) -> Result<()> {
    Err(thread.throw(Exception::Linkage, format_args!("loader constraint violation{message}")))
}

pub fn check_field(thread: &Thread, from: ClassRef, field: FieldRef) -> Result<()> {
    let Some(ty) = disagreement(field.descriptor(), from, field.holder) else { return Ok(()) };
    let (holder, name, ty) = (field.holder, field.name(), ty.replace('/', "."));
    let message = format!(
        ": when resolving field \"{name}\" of type {ty}, the class loader {} of the current class, {from}, and the \
         class loader {} for the field's defining {}, {holder}, have different Class objects for type {ty} {}",
        describe_loader(thread, from.loader),
        describe_loader(thread, holder.loader),
        holder.kind(),
        lineages(thread, &from, &holder)
    );
    violation(thread, message)
}

/// `named` is the class through which `from` refers to the method.
pub(super) fn check_method(thread: &Thread, from: ClassRef, named: ClassRef, method: MethodRef) -> Result<()> {
    let Some(ty) = disagreement(method.descriptor(), from, method.holder) else { return Ok(()) };
    let message = format!(
        ": when resolving {} '{}' the class loader {} of the current class, {}, and the class loader {} for the \
         method's defining class, {}, have different Class objects for the type {ty} used in the signature {}",
        if named.is_interface() { "interface method" } else { "method" },
        method.source_name_in(named),
        describe_loader(thread, from.loader),
        from.name(),
        describe_loader(thread, method.holder.loader),
        method.holder.name(),
        lineages(thread, &from, &method.holder)
    );
    violation(thread, message)
}

/// For each method that the class selects in place of another (JVMS 5.4.2).
pub(super) fn check_overrides(thread: &Thread, class: ClassRef) -> Result<()> {
    let inherited = class.superclass.iter().flat_map(|superclass| superclass.vtable().iter().copied());
    let interfaces = class.all_interfaces().flat_map(|interface| interface.declared_methods());
    for replaced in inherited.chain(interfaces) {
        let Some(selected) = class.select(replaced).filter(|method| method.failure.is_none()) else { continue };
        if let Some(ty) = disagreement(replaced.descriptor(), selected.holder, replaced.holder) {
            return violation(thread, override_message(thread, class, selected, replaced, &ty.replace('/', ".")));
        }
    }
    Ok(())
}

fn override_message(thread: &Thread, class: ClassRef, selected: MethodRef, replaced: MethodRef, ty: &str) -> String {
    let (lower, upper) = (selected.holder, replaced.holder);
    let (lower_loader, upper_loader) = (describe_loader(thread, lower.loader), describe_loader(thread, upper.loader));
    let verdict = format!("have different Class objects for the type {ty} used in the signature");
    if upper.is_interface() && !class.superclass.is_some_and(|superclass| superclass.is_subtype_of(upper)) {
        return format!(
            " in interface itable initialization for class {class}: when selecting method '{}' the class loader \
             {upper_loader} for super interface {upper}, and the class loader {lower_loader} of the selected method's \
             {}, {lower} {verdict} {}",
            replaced.source_name(),
            lower.kind(),
            lineages(thread, &upper, &lower)
        );
    }
    format!(
        " for class {class}: when selecting overriding method '{}' the class loader {lower_loader} of the selected \
         method's type {lower}, and the class loader {upper_loader} for its super type {upper} {verdict} {}",
        selected.source_name(),
        lineages(thread, &lower, &upper)
    )
}

pub(super) fn forget_dead() {
    GROUPS.lock().get_or_insert_default().retain(|_, groups| {
        groups.retain_mut(|group| {
            group.loaders.retain(|loader| loader.is_live());
            group.class.take_if(|class| !class.is_live());
            group.loaders.len() > 1
        });
        !groups.is_empty()
    });
}

pub(super) fn refuse_second_class(thread: &Thread, loader: LoaderRef, class: ClassRef, earlier: ClassRef) -> Thrown {
    let message = format!(
        "loader constraint violation: loader {} wants to load {} {class}. A different {} with the same name was \
         previously loaded by {}. ({})",
        describe_loader(thread, loader),
        class.kind(),
        earlier.kind(),
        describe_loader(thread, earlier.loader),
        lineage(thread, &earlier)
    );
    thread.throw(Exception::Linkage, message)
}
