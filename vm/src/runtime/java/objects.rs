//! Makes and copies objects as Java code does: what the heap refuses is thrown.

use lanner_classfile::Type;

use super::call::CallJava;
use super::exceptions;
use super::exceptions::Throw;
use crate::heap;
use crate::model::{ClassRef, Exception, known};
use crate::object::{Local, args};
use crate::thread::{Result, Thread, Thrown};

const LONGEST_ARRAY: i32 = i32::MAX - 2;

#[cold]
fn heap_is_full(thread: &Thread) -> Thrown {
    exceptions::out_of_memory(thread, "Java heap space")
}

/// An instance of a concrete class, with no constructor run.
#[inline]
pub fn new_object(thread: &Thread, class: ClassRef) -> Result<Local> {
    heap::allocate_object(thread, class).map_err(|_| heap_is_full(thread))
}

#[inline]
pub fn new_array(thread: &Thread, class: ClassRef, length: i32) -> Result<Local> {
    match length {
        ..0 => Err(thread.throw(Exception::NegativeArraySize, length)),
        0..=LONGEST_ARRAY => heap::allocate_array(thread, class, length).map_err(|_| heap_is_full(thread)),
        _ => Err(exceptions::out_of_memory(thread, "Requested array size exceeds VM limit")),
    }
}

/// For an instance of a class that has a finalizer, once `Object`'s constructor or `clone` has made it.
#[cold]
pub fn register_finalizer(thread: &Thread, object: &Local) -> Result<()> {
    thread.call_static(known().finalizer, "register", "(Ljava/lang/Object;)V", args![object]).map(drop)
}

/// `class` has at least as many dimensions as there are `lengths`, and there is at least one.
pub fn new_multi_array(thread: &Thread, class: ClassRef, lengths: &[i32]) -> Result<Local> {
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(thread.throw(Exception::NegativeArraySize, negative));
    }
    let array = new_array(thread, class, lengths[0])?;
    if let (Some(inner), [_, _, ..]) = (class.element_class, lengths) {
        for index in 0..array.len() {
            array.set_element(index, &new_multi_array(thread, inner, &lengths[1..])?);
        }
    }
    Ok(array)
}

/// `Object.clone`, without its check.
pub fn new_copy(thread: &Thread, original: &Local) -> Result<Local> {
    let class = original.class();
    let copy =
        if class.is_array() { new_array(thread, class, original.len() as i32) } else { new_object(thread, class) }?;
    heap::copy_contents(original, &copy);
    if class.has_finalizer {
        register_finalizer(thread, &copy)?;
    }
    Ok(copy)
}

/// `System.arraycopy`.
pub fn copy_array(thread: &Thread, source: &Local, from: i32, target: &Local, to: i32, count: i32) -> Result<()> {
    if heap::try_copy_rooted(source, from, target, to, count) {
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
    let outside = |what: &str, index: i64, array: &Local| {
        format!("{what} index {index} out of bounds for {}[{}]", name(ty), array.len())
    };
    let (source_end, target_end) = (i64::from(from) + i64::from(count), i64::from(to) + i64::from(count));
    let fault = match () {
        () if from < 0 => Some(outside("source", from.into(), source)),
        () if to < 0 => Some(outside("destination", to.into(), target)),
        () if count < 0 => Some(format!("length {count} is negative")),
        () if source_end > source.len() as i64 => Some(outside("last source", source_end, source)),
        () if target_end > target.len() as i64 => Some(outside("last destination", target_end, target)),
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
