//! `Unsafe`, whose callers answer for every address. A place is an object and an offset, null and an address, or a
//! static field's class and its address.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::fence;
use std::time::{Duration, SystemTime};

use lanner_classfile::Type;

use crate::base::{ARRAY_DATA, ROOTS, load_averages, stored_size};
use crate::model::{ClassRef, Exception, FieldRef, Intrinsic, MethodRef, known};
use crate::natives::convert::Unused;
use crate::natives::kernels;
use crate::object::{Local, Place, RawRef, RawValue, ReferenceSlot, RootSlot};
use crate::observe::native_memory::{UNSAFE_MEMORY, tracks_native_memory};
use crate::runtime::{CallJava, Definition, Initialize, Throw, define, loader_of, reflection};
use crate::thread::{PERMIT, Result, Thread, Thrown, Waker};
use crate::tiering::assumptions;

/// What the class library expects of `allocateMemory`. Our `malloc` aligns a smaller block only to its size.
const ALIGNMENT: usize = 16;

/// Every get, put and compare.
///
/// # Safety
/// `slots` holds the arguments of one of those, for a valid place.
pub unsafe extern "C" fn access(thread: &Thread, method: MethodRef, slots: *mut u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        let perform = || access_bits(method, slots);
        if *slots.add(1) == 0 { thread.access_mapping(perform).unwrap_or(0) } else { perform() }
    }
}

/// # Safety
/// As for `access`.
#[inline]
unsafe fn access_bits(method: MethodRef, slots: *mut u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        let (object, offset, values) = (RawRef::new(*slots.add(1)), *slots.add(2) as usize, slots.add(4));
        let object = object.filter(|&object| !names_static(object, offset));
        let address = object.map_or(0, RawRef::address).wrapping_add(offset);
        let place = |ty| Place::at(address, ty);
        let value = |ty: Type, index: usize| RawValue::from_bits(ty, *values.add(index * ty.kind().slots()));
        let exchange = |ty| place(ty).compare_exchange(value(ty, 0), value(ty, 1)).bits();
        let is_aligned = |ty: Type| ty == Type::Ref || address.is_multiple_of(ty.size());
        match Intrinsic::of_native(&method) {
            Some(Intrinsic::UnsafeGet { ty: Type::Boolean, .. }) => (place(Type::Byte).read().bits() != 0).into(),
            Some(Intrinsic::UnsafeGet { ty, .. }) if is_aligned(ty) => place(ty).read().bits(),
            Some(Intrinsic::UnsafeGet { ty, .. }) => {
                let mut bits = 0u64;
                libc::memcpy((&raw mut bits).cast(), address as *const _, ty.size());
                ty.narrow(bits)
            }
            Some(Intrinsic::UnsafePut { ty, volatile }) => {
                if is_aligned(ty) {
                    place(ty).write(value(ty, 0));
                } else {
                    libc::memcpy(address as *mut _, values.cast(), ty.size());
                }
                if volatile {
                    fence(SeqCst);
                }
                0
            }
            Some(Intrinsic::CompareAndSet(Type::Int)) => (exchange(Type::Int) as u32 == *values as u32).into(),
            Some(Intrinsic::CompareAndSet(ty)) => (exchange(ty) == *values).into(),
            Some(Intrinsic::CompareAndExchange(ty)) => exchange(ty),
            _ => unreachable!("{method} is no access"),
        }
    }
}

fn names_static(base: RawRef, offset: usize) -> bool {
    offset >= ROOTS.start && base.class() == known().class
}

/// It is good until the next safepoint.
fn place(object: &Option<Local>, offset: usize) -> *mut u8 {
    let base = object.as_ref().filter(|object| !object.with_raw(|object| names_static(object, offset)));
    (base.map_or(0, Local::bits) as usize).wrapping_add(offset) as *mut u8
}

/// # Safety
/// `block` is 0, or comes from `malloc`.
unsafe fn tracked_size(block: usize) -> isize {
    // SAFETY: the caller's promise.
    if tracks_native_memory() { unsafe { libc::malloc_usable_size(block as *mut _) as isize } } else { 0 }
}

/// Gives the block that `allocate` makes in place of `old`, or 0 if that fails.
///
/// # Safety
/// Each is 0, or comes from `malloc`.
unsafe fn tracked(old: usize, allocate: impl FnOnce() -> *mut libc::c_void) -> usize {
    // SAFETY: the caller's promise.
    unsafe {
        let (before, new) = (tracked_size(old), allocate() as usize);
        if new != 0 && tracks_native_memory() {
            UNSAFE_MEMORY.fetch_add(tracked_size(new) - before, Relaxed);
        }
        new
    }
}

fn illegal(thread: &Thread) -> Thrown {
    thread.throw_named(Exception::IllegalArgument.class_name(), None)
}

fn reflected_field(thread: &Thread, field: &Local, is_static: bool) -> Result<FieldRef> {
    reflection::field_of(field).filter(|field| field.access.is_static() == is_static).ok_or_else(|| illegal(thread))
}

/// Whoever has the offset can write the field, final or not.
pub(super) fn reveal_offset(thread: &Thread, field: FieldRef) -> i64 {
    assumptions::field_exposed(thread, field);
    field.offset.into()
}

builtins! { unsafe_methods {
    /// Built-in methods need no registering.
    fn registerNatives(_) -> () {
        Ok(())
    }

    fn loadFence | storeFence | fullFence(_) -> () {
        fence(SeqCst);
        Ok(())
    }

    fn allocateInstance(thread, _: Unused, class: ClassRef) -> Local {
        thread.allocate(class)
    }

    fn throwException(thread, _: Unused, exception: Local) -> () {
        Err(thread.throw_object(&exception))
    }

    fn defineClass0(thread, _: Unused, name: Option<Local>, bytes: Local, start: i32, length: i32, loader: Option<Local>, domain: Option<Local>) -> ClassRef {
        let bytes: Vec<u8> = bytes.to_vec();
        let bytes = bytes.get(start as usize..).and_then(|rest| rest.get(..length as usize));
        let bytes = bytes.ok_or_else(|| thread.throw_named(Exception::ArrayIndexOutOfBounds.class_name(), None))?;
        let name = name.map(|name| name.text().replace('.', "/"));
        let definition = Definition { name: name.as_deref(), protection_domain: domain.as_ref(), ..Definition::by(loader_of(thread, loader.as_ref())?) };
        define(thread, bytes.to_vec().into(), definition)
    }

    fn park(thread, _: Unused, is_absolute: bool, time: i64) -> () {
        let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        thread.park(match (is_absolute, time.max(0) as u64) {
            (false, _) if time == 0 => None,
            (false, nanoseconds) => Some(Duration::from_nanos(nanoseconds)),
            (true, milliseconds) => Some(Duration::from_millis(milliseconds).saturating_sub(now())),
        });
        Ok(())
    }

    fn unpark(_, _: Unused, target: Option<Local>) -> () {
        if let Some(waker) = target.as_ref().and_then(Waker::of) {
            waker.signal(PERMIT);
        }
        Ok(())
    }

    fn getUncompressedObject(_, _: Unused, address: usize) -> Option<Local> {
        // SAFETY: the caller answers for the address.
        Ok(unsafe { RootSlot::at(address as *mut u64) }.load().map(Local::of))
    }

    fn allocateMemory0(_, _: Unused, size: usize) -> usize {
        // SAFETY: `malloc` has no preconditions.
        Ok(unsafe { tracked(0, || libc::malloc(size.max(ALIGNMENT))) })
    }

    fn reallocateMemory0(_, _: Unused, address: usize, size: usize) -> usize {
        // SAFETY: the caller answers for the address.
        Ok(unsafe { tracked(address, || libc::realloc(address as *mut _, size.max(ALIGNMENT))) })
    }

    fn freeMemory0(_, _: Unused, address: usize) -> () {
        // SAFETY: the caller answers for the address.
        unsafe {
            if tracks_native_memory() {
                UNSAFE_MEMORY.fetch_sub(tracked_size(address), Relaxed);
            }
            libc::free(address as *mut _);
        }
        Ok(())
    }

    fn setMemory0(thread, _: Unused, object: Option<Local>, offset: usize, size: usize, value: i32) -> () {
        // SAFETY: the caller answers for the place.
        thread.access_mapping(|| unsafe { place(&object, offset).write_bytes(value as u8, size) })
    }

    fn copyMemory0(thread, _: Unused, source: Option<Local>, from: usize, target: Option<Local>, to: usize, size: usize) -> () {
        // SAFETY: the caller answers for the places.
        thread.access_mapping(|| unsafe { place(&target, to).copy_from(place(&source, from), size) })
    }

    fn copySwapMemory0(thread, _: Unused, source: Option<Local>, from: usize, target: Option<Local>, to: usize, size: usize, width: usize) -> () {
        // SAFETY: the caller answers for the places.
        thread.access_mapping(|| unsafe {
            place(&target, to).copy_from(place(&source, from), size);
            kernels::reverse_each(std::slice::from_raw_parts_mut(place(&target, to), size), width);
        })
    }

    fn objectFieldOffset0(thread, _: Unused, field: Local) -> i64 {
        Ok(reveal_offset(thread, reflected_field(thread, &field, false)?))
    }

    fn staticFieldOffset0(thread, _: Unused, field: Local) -> i64 {
        Ok(reveal_offset(thread, reflected_field(thread, &field, true)?))
    }

    fn staticFieldBase0(thread, _: Unused, field: Local) -> ClassRef {
        Ok(reflected_field(thread, &field, true)?.holder)
    }

    fn objectFieldOffset1(thread, _: Unused, class: ClassRef, name: Local) -> i64 {
        let field = class.declared_field(&name.text()).ok_or_else(|| thread.throw(Exception::Internal, name.text()))?;
        Ok(reveal_offset(thread, field))
    }

    fn shouldBeInitialized0(_, _: Unused, class: ClassRef) -> bool {
        Ok(!class.is_initialized())
    }

    fn ensureClassInitialized0(thread, _: Unused, class: ClassRef) -> () {
        class.initialize(thread)
    }

    fn arrayBaseOffset0(thread, _: Unused, class: ClassRef) -> i32 {
        class.element_type().map(|_| ARRAY_DATA).ok_or_else(|| illegal(thread))
    }

    fn arrayIndexScale0(thread, _: Unused, class: ClassRef) -> i32 {
        class.element_type().map(|element| stored_size(element) as i32).ok_or_else(|| illegal(thread))
    }

    fn getLoadAverage0(_, _: Unused, averages: Local, count: i32) -> i32 {
        let Some(samples) = load_averages(count) else { return Ok(-1) };
        averages.copy_from(&samples);
        Ok(samples.len() as i32)
    }
}}
