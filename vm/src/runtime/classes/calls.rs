//! The linking rules of the four kinds of call (JVMS 6.5), which hold for instructions and for method handles.

use lanner_bytecode::InvokeKind;

use super::{access, constraints};
use crate::model::{ClassRef, Exception, MethodRef, lookup_method, quote, select_default, spell_method};
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Thread};

/// A symbolic reference to a method, with its class resolved.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// `Virtual`, `Static`, `Special` or `Interface`.
    pub kind: InvokeKind,
    /// `None` for a trusted lookup, which passes every access check.
    pub from: Option<ClassRef>,
    /// A public lookup stands for no code of `from`, so it ties no loader to another.
    pub is_public_lookup: bool,
    pub named: ClassRef,
    pub name: &'a str,
    pub descriptor: &'a str,
}

fn incompatible<T>(thread: &Thread, message: String) -> Result<T> {
    Err(thread.throw(Exception::IncompatibleClassChange, message))
}

impl Call<'_> {
    /// All the steps below, for a reference that is in no constant pool.
    pub fn link(self, thread: &Thread) -> Result<MethodRef> {
        self.check_sort(thread, self.named.is_interface())?;
        self.bind(thread, self.resolve(thread)?)
    }

    /// Whether the named class is an interface if and only if the call and its constant take it for one.
    pub(super) fn check_sort(self, thread: &Thread, is_interface_constant: bool) -> Result<()> {
        let (named, is_interface) = (self.named, self.named.is_interface());
        match self.kind {
            InvokeKind::Virtual if is_interface => {
                incompatible(thread, format!("Found interface {named}, but class was expected"))
            }
            InvokeKind::Interface if !is_interface => {
                incompatible(thread, format!("Found class {named}, but interface was expected"))
            }
            _ if is_interface != is_interface_constant => {
                let (method, sort) =
                    (quote(named, self.name, self.descriptor), if is_interface { "Interface" } else { "" });
                incompatible(thread, format!("Method {method} must be {sort}Methodref constant"))
            }
            _ => Ok(()),
        }
    }

    /// The part that is the same for every kind of call (JVMS 5.4.3.3 and 5.4.3.4).
    pub(super) fn resolve(self, thread: &Thread) -> Result<MethodRef> {
        let method = lookup_method(self.named, self.name, self.descriptor)
            .ok_or_else(|| thread.throw(Exception::NoSuchMethod, quote(self.named, self.name, self.descriptor)))?;
        if let Some(from) = self.from {
            access::check_method(thread, from, self.named, method)?;
            if !self.is_public_lookup {
                constraints::check_method(thread, from, self.named, method)?;
            }
        }
        Ok(method)
    }

    /// The method that the call runs, or by which it selects one.
    pub(super) fn bind(self, thread: &Thread, resolved: MethodRef) -> Result<MethodRef> {
        match (self.kind == InvokeKind::Static, resolved.access.is_static()) {
            (true, false) => incompatible(thread, format!("Expected static method '{}'", resolved.source_name())),
            (false, true) if self.named.is_interface() => {
                let method = resolved.source_name_in(self.named);
                incompatible(thread, format!("Expected instance not static method '{method}'"))
            }
            (false, true) => incompatible(thread, format!("Expecting non-static method '{}'", resolved.source_name())),
            _ if self.kind == InvokeKind::Special => self.select_special(thread, resolved),
            _ => Ok(resolved),
        }
    }

    fn select_special(self, thread: &Thread, resolved: MethodRef) -> Result<MethodRef> {
        let named = self.named;
        if resolved.is_constructor() {
            if resolved.holder == named {
                return Ok(resolved);
            }
            let constructor = spell_method(resolved.name(), resolved.signature());
            return Err(
                thread.throw(Exception::NoSuchMethod, format_args!("{named}: method '{constructor}' not found"))
            );
        }
        let selected = match self.from.filter(|&from| from != named) {
            Some(from)
                if named.is_interface() && !from.interfaces.contains(&named) && !from.is_reflection_accessor() =>
            {
                let method = resolved.source_name();
                let message =
                    format!("Interface method reference: '{method}', is in an indirect superinterface of {from}");
                return incompatible(thread, message);
            }
            Some(from) if !named.is_interface() && from.is_subtype_of(named) => {
                let selected = instance_method(thread, from.superclass.unwrap_or(named), resolved)?;
                constraints::check_method(thread, from, named, selected)?;
                selected
            }
            _ if resolved.holder.is_interface() => instance_method(thread, named, resolved)?,
            _ => resolved,
        };
        if selected.access.is_abstract() {
            return Err(thread.throw(Exception::AbstractMethod, format_args!("'{}'", selected.source_name_in(named))));
        }
        Ok(selected)
    }
}

/// The instance method that `start` declares or inherits with the name and type of `resolved`.
fn instance_method(thread: &Thread, start: ClassRef, resolved: MethodRef) -> Result<MethodRef> {
    // An interface does not inherit the protected methods of `Object`.
    let classes = start.ancestry().take(if start.is_interface() { 1 } else { usize::MAX });
    let mut declared = classes.filter_map(|class| class.declared_method(resolved.name(), resolved.descriptor()));
    if let Some(method) = declared.find(|method| !method.access.is_static()) {
        return Ok(method);
    }
    let default = select_default(start.name(), &start.all_interfaces().collect::<Vec<_>>(), resolved);
    Ok(default.map_err(|(exception, message)| thread.throw(exception, message))?.unwrap_or(resolved))
}
