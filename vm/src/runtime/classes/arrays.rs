//! Makes the classes that have no class file: primitives and arrays (JVMS 5.3.3).

use std::sync::atomic::Ordering::Release;

use super::define::create_mirror;
use super::unload;
use crate::model::{ClassRef, Exception, all_primitives, derive_array, identity, known};
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Thread};

pub fn create_primitives(thread: &Thread) -> Result<()> {
    for class in all_primitives() {
        identity::register_derived(class);
        create_mirror(thread, class, None, None)?;
        if class.value_type().is_some() {
            array_class(thread, class)?;
        }
    }
    Ok(())
}

/// The class of arrays of `component`.
pub fn array_class(thread: &Thread, component: ClassRef) -> Result<ClassRef> {
    if let Some(array) = component.loaded_array_class() {
        return Ok(array);
    }
    // The arrays of all its supertypes come first.
    thread.check_stack()?;
    if !component.loader.is_builtin() {
        unload::make_room(thread)?;
    }
    if component.value_type().is_none() {
        return Err(thread.throw(Exception::IllegalArgument, "void has no arrays"));
    }
    let array = derive_array(component, &parents_of_array(thread, component)?, roots_of_arrays());
    create_mirror(thread, array, None, None)?;
    let array = *component.array_class.get_or_init(|| {
        identity::register_derived(array);
        array
    });
    // Compiled code gives the array of such a class the size of one of references.
    if !component.is_primitive() {
        component.array_address.store(array.address(), Release);
    }
    Ok(array)
}

fn roots_of_arrays() -> [ClassRef; 3] {
    [known().object, known().cloneable, known().serializable]
}

/// The direct supertypes of an array of `class`: arrays are covariant.
fn parents_of_array(thread: &Thread, class: ClassRef) -> Result<Vec<ClassRef>> {
    let own_parents = match class.component {
        Some(component) => parents_of_array(thread, component)?,
        None => class.parents().collect(),
    };
    match own_parents[..] {
        [] => Ok(roots_of_arrays().into()),
        _ => own_parents.into_iter().map(|parent| array_class(thread, parent)).collect(),
    }
}
