//! `java.lang.ref`, and the identity of objects and strings.

use crate::heap::references;
use crate::model::known;
use crate::object::Local;
use crate::runtime::MakeStrings;

jvm_functions! {
    fn JVM_IHashCode(_, object: Option<Local>) -> i32 {
        Ok(object.map_or(0, |object| object.identity_hash()))
    }

    fn JVM_InternString(thread, string: Local) -> Local {
        Ok(thread.intern(string))
    }

    fn JVM_HasReferencePendingList(_) -> bool {
        Ok(references::has_pending())
    }

    fn JVM_WaitForReferencePendingList(thread) -> () {
        references::wait_for_pending(thread);
        Ok(())
    }

    fn JVM_GetAndClearReferencePendingList(thread) -> Option<Local> {
        Ok(references::take_pending(thread))
    }

    fn JVM_ReferenceRefersTo(_, reference: Local, object: Option<Local>) -> bool {
        Ok(reference.get_ref(known().referent) == object)
    }

    fn JVM_PhantomReferenceRefersTo(_, reference: Local, object: Option<Local>) -> bool {
        Ok(reference.get_ref(known().referent) == object)
    }

    fn JVM_ReferenceClear(_, reference: Local) -> () {
        reference.set_ref(known().referent, None);
        Ok(())
    }
}
