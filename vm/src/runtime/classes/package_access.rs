//! The security manager's say in which packages a class may name.
//!
//! It is asked once for each class of another protection domain that code of one domain gets from one loader. What a
//! domain has got before there was a manager stays allowed, and programs load classes early for that reason.

use parking_lot::Mutex;

use super::loader::Load;
use crate::model::{ClassRef, LoaderRef, known};
use crate::object::{Local, args};
use crate::runtime::java::call::CallJava;
use crate::runtime::stable;
use crate::thread::{Result, Thread};

/// Tells domains apart without keeping them alive.
fn number_of(domain: &Local) -> i64 {
    static LAST: Mutex<i64> = Mutex::new(0);
    let mut last = LAST.lock();
    if domain.get::<i64>(known().domain_number) == 0 {
        *last += 1;
        domain.set(known().domain_number, *last);
    }
    domain.get(known().domain_number)
}

pub fn has_security_manager(thread: &Thread) -> bool {
    known().system_security.is_some_and(|field| thread.get_static(field).object().is_some())
}

/// For a class that `loader` has found for a class of its own, which has `domain`.
pub(super) fn admit(thread: &Thread, loader: LoaderRef, class: ClassRef, domain: Option<&Local>) -> Result<()> {
    let Some(domain) = domain else { return Ok(()) };
    let admission = (number_of(domain), class.bottom());
    // The manager's own code may need the class to decide about it.
    if loader.admissions.lock().contains(&admission) || thread.admitting.borrow().contains(&admission) {
        return Ok(());
    }
    thread.admitting.borrow_mut().push(admission);
    let verdict = ask_manager(thread, loader, class, domain);
    thread.admitting.borrow_mut().pop();
    verdict?;
    loader.admissions.lock().insert(admission);
    Ok(())
}

/// For a class that `loader` has found for `caller`, whose own loader may be another.
pub fn admit_for(thread: &Thread, loader: LoaderRef, class: ClassRef, caller: ClassRef) -> Result<()> {
    match protection_domain(thread, caller) {
        Some(domain) if loader != caller.loader => ask_manager(thread, loader, class, &domain),
        domain => admit(thread, loader, class, domain.as_ref()),
    }
}

fn ask_manager(thread: &Thread, loader: LoaderRef, class: ClassRef, domain: &Local) -> Result<()> {
    let is_own = || protection_domain(thread, class).as_ref() == Some(domain);
    let is_checked = has_security_manager(thread) && !class.bottom().is_primitive() && !is_own();
    let Some(loader) = thread.global(&loader.object).filter(|_| is_checked) else { return Ok(()) };
    let descriptor = "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V";
    let arguments = args![loader, thread.mirror(class.bottom()), domain];
    stable::off_the_record(|| thread.call_exact(known().class_loader, "checkPackageAccess", descriptor, arguments))
        .map(drop)
}

pub fn protection_domain(thread: &Thread, class: ClassRef) -> Option<Local> {
    thread.global(&class.bottom().mirror)?.get_ref(known().class_protection_domain)
}

/// The class that `from` means by a name in internal form.
pub fn load_named(thread: &Thread, from: ClassRef, name: &str) -> Result<ClassRef> {
    let class = from.loader.load(thread, name)?;
    admit_for(thread, from.loader, class, from).map(|()| class)
}

/// The class that `from` means by a well-formed descriptor, `V` included.
pub fn load_type_for(thread: &Thread, from: ClassRef, descriptor: &str) -> Result<ClassRef> {
    let class = from.loader.load_type(thread, descriptor)?;
    admit_for(thread, from.loader, class, from).map(|()| class)
}
