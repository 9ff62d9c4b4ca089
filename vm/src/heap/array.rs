//! Copying arrays and objects.

use lanner_classfile::Type;

use super::copy::copy_elements;
use super::spaces::heap;
use crate::base::HEADER_SIZE;
use crate::model::ClassRef;
use crate::object::{HeapSlot, Local, NoCollection, RawRef, ReferenceSlot, set_cards};

/// Also marks the cards.
///
/// # Safety
/// Both ranges are within objects, and the target may hold what the source does.
pub unsafe extern "C" fn copy_references(source: usize, target: usize, count: u32) {
    let size = HeapSlot::size() * count as usize;
    // SAFETY: the caller's promise.
    unsafe {
        copy_elements(source, target, size);
        if target < heap().young_start {
            set_cards(target..target + size, true);
        }
    }
}

/// Gives `copy` the fields or the elements of `original`.
pub fn copy_contents(original: &Local, copy: &Local) {
    // SAFETY: nothing here reaches a safepoint.
    let [original, copy] = [original, copy].map(|object| object.raw(unsafe { NoCollection::unchecked() }));
    assert!(original.class() == copy.class() && original.size() == copy.size());
    let [from, to] = [original, copy].map(|object| object.address() + HEADER_SIZE as usize);
    let size = original.size() - HEADER_SIZE as usize;
    // SAFETY: the two have one class and size.
    unsafe {
        match original.class().element_type() {
            Some(Type::Ref) | None => copy_references(from, to, (size / HeapSlot::size()) as u32),
            Some(_) => copy_elements(from, to, size),
        }
    }
}

/// As `try_copy_array`.
pub fn try_copy_rooted(source: &Local, from: i32, target: &Local, to: i32, count: i32) -> bool {
    // SAFETY: nothing here reaches a safepoint.
    let token = unsafe { NoCollection::unchecked() };
    try_copy_array(source.raw(token), from, target.raw(token), to, count)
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
    for offset in (0..HeapSlot::size() * count).step_by(HeapSlot::size()) {
        // SAFETY: the caller's promise.
        let (source, target) = unsafe { (HeapSlot::at(from + offset), HeapSlot::at(to + offset)) };
        let element = source.load();
        if element.is_some_and(|element| !element.class().is_subtype_of(wanted)) {
            return false;
        }
        target.store(element);
    }
    true
}
