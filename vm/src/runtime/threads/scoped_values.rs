//! The bindings of `ScopedValue`. The class library keeps them in a field of the thread, and restores that in `finally`
//! blocks. An overflow of the stack or the heap can cut such a block short, so then the frames are asked instead.

use crate::model::{MethodRef, known};
use crate::object::Local;
use crate::thread::{PhysicalFrame, Thread, physical_frames};

/// The parameter of each `runWith` that has the bindings.
const BINDINGS_LOCAL: u32 = 1;

fn binds(method: MethodRef) -> bool {
    let class = method.holder;
    method.name() == "runWith"
        && class.is_boot()
        && matches!(class.name(), "java/lang/Thread" | "java/lang/ScopedValue$Carrier")
}

/// Those of the nearest `runWith`, which lets them escape and holds them to its end.
pub fn bindings_on_stack(thread: &Thread) -> Option<Local> {
    let scopes = |frame: PhysicalFrame| (0..frame.scope_count()).rev().map(move |scope| (frame, scope));
    let mut binders =
        physical_frames(thread).flat_map(scopes).filter(|(frame, scope)| binds(frame.activation(*scope).method));
    binders.find_map(|(frame, scope)| frame.reference(thread, scope, BINDINGS_LOCAL))
}

/// Makes the class library ask `bindings_on_stack` the next time.
pub fn forget(thread: &Thread) {
    if let Some((field, current)) = known().thread_bindings.zip(thread.current_object()) {
        current.set_ref(field, None);
        thread.scoped_value_cache.clear();
    }
}
