//! Copying arrays and objects.

use lanner_classfile::Type;

use super::cards::set_cards;
use super::{Local, RawRef, copy_elements, load, new_array, new_object, register_finalizer, store};
use crate::Result;
use crate::class::ClassRef;
use crate::java::exceptions::{self, Exception};
use crate::layout::object::HEADER_SIZE;
use crate::thread::Thread;

/// Also marks the cards.
///
/// # Safety
/// Both ranges are within objects, and the target may hold what the source does.
pub unsafe extern "C" fn copy_references(source: usize, target: usize, count: u32) {
    let size = 8 * count as usize;
    // SAFETY: the caller's promise.
    unsafe {
        copy_elements(source, target, size);
        if target < crate::vm().heap.young_start {
            set_cards(target..target + size, true);
        }
    }
}

/// `Object.clone`, without its check.
pub fn new_copy(thread: &Thread, original: &Local) -> Result<Local> {
    let class = original.class();
    let copy =
        if class.is_array() { new_array(thread, class, original.len() as i32) } else { new_object(thread, class) }?;
    let [from, to] = [original, &copy].map(|object| object.raw().address() + HEADER_SIZE as usize);
    let size = original.raw().size() - HEADER_SIZE as usize;
    // SAFETY: the two have one class and size.
    unsafe {
        match class.element_type() {
            Some(Type::Ref) | None => copy_references(from, to, (size / 8) as u32),
            Some(_) => copy_elements(from, to, size),
        }
    }
    if class.has_finalizer {
        register_finalizer(thread, &copy)?;
    }
    Ok(copy)
}

/// `System.arraycopy`, unless that would throw. Says which.
pub fn try_copy_array(source: RawRef, from: i32, target: RawRef, to: i32, count: i32) -> bool {
    let (given, wanted) = (source.class(), target.class());
    let Some(ty) = given.element_type().filter(|&ty| wanted.element_type() == Some(ty)) else { return false };
    if (from | to | count) < 0 || count > source.length() - from || count > target.length() - to {
        return false;
    }
    let (from, to) = (source.element_address(ty, from as usize), target.element_address(ty, to as usize));
    // SAFETY: the ranges and the element types are checked.
    unsafe {
        match wanted.element_class {
            None => copy_elements(from, to, count as usize * ty.size()),
            Some(_) if given.is_subtype_of(wanted) => copy_references(from, to, count as u32),
            // Another thread may change the source, so each element is checked as it is copied. The real call, which
            // throws, would copy the same ones again.
            Some(element_class) => return copy_checked(from, to, count as usize, element_class),
        }
    }
    true
}

/// Stops at the first element that is no instance of `wanted`, and says whether there was none.
///
/// # Safety
/// Both ranges are within arrays of references, and the target's elements are of that class.
unsafe fn copy_checked(from: usize, to: usize, count: usize, wanted: ClassRef) -> bool {
    // SAFETY: the caller's promise.
    (0..8 * count).step_by(8).all(|offset| unsafe {
        let element = load(from + offset, Type::Ref);
        let fits = RawRef::new(element).is_none_or(|element| element.class().is_subtype_of(wanted));
        fits.then(|| store(to + offset, Type::Ref, element)).is_some()
    })
}

/// `System.arraycopy`. Reaches a safepoint only to throw.
pub fn copy_array(
    thread: &Thread,
    source: Option<RawRef>,
    from: i32,
    target: Option<RawRef>,
    to: i32,
    count: i32,
) -> Result<()> {
    let (Some(source), Some(target)) = (source, target) else { return Err(exceptions::null_pointer(thread)) };
    if try_copy_array(source, from, target, to, count) {
        return Ok(());
    }
    let (source_class, target_class) = (source.class(), target.class());
    let mismatch = |text: String| Err(thread.throw(Exception::ArrayStore, format_args!("arraycopy: {text}")));
    let name = |ty: Type| if ty == Type::Ref { "object array" } else { ty.name() };
    let ty = match (source_class.element_type(), target_class.element_type()) {
        (None, _) => return mismatch(format!("source type {source_class} is not an array")),
        (_, None) => return mismatch(format!("destination type {target_class} is not an array")),
        (Some(a), Some(b)) if a != b => {
            return mismatch(format!("type mismatch: can not copy {}[] into {}[]", name(a), name(b)));
        }
        (Some(ty), _) => ty,
    };
    let outside = |what: &str, index: i64, array: RawRef| {
        format!("{what} index {index} out of bounds for {}[{}]", name(ty), array.length())
    };
    let (source_end, target_end) = (i64::from(from) + i64::from(count), i64::from(to) + i64::from(count));
    let fault = match () {
        () if from < 0 => Some(outside("source", from.into(), source)),
        () if to < 0 => Some(outside("destination", to.into(), target)),
        () if count < 0 => Some(format!("length {count} is negative")),
        () if source_end > source.length().into() => Some(outside("last source", source_end, source)),
        () if target_end > target.length().into() => Some(outside("last destination", target_end, target)),
        () => None,
    };
    if let Some(fault) = fault {
        return Err(thread.throw(Exception::ArrayIndexOutOfBounds, format_args!("arraycopy: {fault}")));
    }
    let classes = source_class.element_class.zip(target_class.element_class);
    classes.map_or(Ok(()), |(given, wanted)| mismatch(element_mismatch(given, wanted)))
}

fn element_mismatch(given: ClassRef, wanted: ClassRef) -> String {
    if !wanted.is_subtype_of(given) {
        return format!("type mismatch: can not copy {given}[] into {wanted}[]");
    }
    format!(
        "element type mismatch: can not cast one of the elements of {given}[] to the type of the destination array, {wanted}"
    )
}
