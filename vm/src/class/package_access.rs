//! The security manager's say in which packages a class may name.
//!
//! It is asked once for each class of another protection domain that code of one domain gets from one loader. What a
//! domain has got before there was a manager stays allowed, and programs load classes early for that reason.

use lanner_classfile::Type;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::{Class, ClassRef, Loader};
use crate::heap::{self, Local};
use crate::java::known::known;
use crate::jit::stable;
use crate::thread::Thread;
use crate::{Result, args};

/// The number of a protection domain, and a class that its code may name.
pub type Admission = (i64, ClassRef);

#[derive(Default)]
pub(super) struct Admissions(Mutex<FxHashSet<Admission>>);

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

fn has_security_manager() -> bool {
    // SAFETY: that is the address of a static field of this type.
    unsafe { heap::load(known().system_security.offset as usize, Type::Ref) != 0 }
}

impl Loader {
    /// For a class that this loader has found for a class of its own, which has `domain`.
    pub(super) fn admit(&self, thread: &Thread, class: ClassRef, domain: Option<&Local>) -> Result<()> {
        let Some(domain) = domain else { return Ok(()) };
        let admission = (number_of(domain), class.bottom());
        // The manager's own code may need the class to decide about it.
        if self.admissions.0.lock().contains(&admission) || thread.admitting.borrow().contains(&admission) {
            return Ok(());
        }
        thread.admitting.borrow_mut().push(admission);
        let verdict = self.ask_manager(thread, class, domain);
        thread.admitting.borrow_mut().pop();
        verdict.map(|()| _ = self.admissions.0.lock().insert(admission))
    }

    /// For a class that this loader has found for `caller`, whose own loader may be another.
    pub fn admit_for(&self, thread: &Thread, class: ClassRef, caller: ClassRef) -> Result<()> {
        match caller.protection_domain() {
            Some(domain) if !std::ptr::eq(self, caller.loader.get()) => self.ask_manager(thread, class, &domain),
            domain => self.admit(thread, class, domain.as_ref()),
        }
    }

    fn ask_manager(&self, thread: &Thread, class: ClassRef, domain: &Local) -> Result<()> {
        let is_own = || class.protection_domain().as_ref() == Some(domain);
        let is_checked = has_security_manager() && !class.bottom().is_primitive() && !is_own();
        let Some(loader) = self.object.get().filter(|_| is_checked) else { return Ok(()) };
        let descriptor = "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V";
        let arguments = args![loader, class.bottom(), domain];
        stable::off_the_record(|| thread.call_exact(known().class_loader, "checkPackageAccess", descriptor, arguments))
            .map(drop)
    }
}

impl Class {
    pub(crate) fn protection_domain(&self) -> Option<Local> {
        self.bottom().mirror.get()?.get_ref(known().class_protection_domain)
    }

    /// The class that this one means by a name in internal form.
    pub(crate) fn load_named(&self, thread: &Thread, name: &str) -> Result<ClassRef> {
        let class = self.loader.load(thread, name)?;
        self.loader.admit_for(thread, class, self.this()).map(|()| class)
    }

    /// The class that this one means by a well-formed descriptor, `V` included.
    pub(crate) fn load_type(&self, thread: &Thread, descriptor: &str) -> Result<ClassRef> {
        let class = self.loader.load_type(thread, descriptor)?;
        self.loader.admit_for(thread, class, self.this()).map(|()| class)
    }
}
