//! `Unsafe`, whose callers answer for every address. A place is an object and an offset, null and an address, or a
//! static field's class and its address.

use std::sync::atomic::{Ordering::SeqCst, fence};
use std::time::{Duration, SystemTime};

use lanner_classfile::Type;

use crate::class::define::{Definition, define};
use crate::class::{ClassRef, FieldRef, Loader, MethodRef};
use crate::heap::{self, Local, RawRef};
use crate::interpreter::Value;
use crate::java::exceptions::Exception;
use crate::java::known::known;
use crate::java::reflection;
use crate::jit::assumptions;
use crate::jit::intrinsics::Intrinsic;
use crate::layout::LOWEST_STATIC_OFFSET;
use crate::layout::object::ARRAY_DATA;
use crate::thread::Thread;
use crate::thread::waker::{PERMIT, Waker};
use crate::{Result, Thrown};

/// Every get, put and compare.
///
/// # Safety
/// `slots` holds the arguments of one of those, for a valid place.
pub unsafe fn access(thread: &Thread, method: MethodRef, slots: *mut u64) -> Result<Value> {
    // SAFETY: the caller's promise.
    unsafe {
        let perform = || access_bits(method, slots);
        let bits = if *slots.add(1) == 0 { thread.access_mapping(perform)? } else { perform() };
        Ok(Value::from_slot(method.result, bits))
    }
}

/// # Safety
/// As for `access`.
#[inline]
unsafe fn access_bits(method: MethodRef, slots: *mut u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        let (address, values) = (address_of(RawRef::new(*slots.add(1)), *slots.add(2) as usize), slots.add(4));
        let exchange = |ty: Type| heap::compare_exchange(address, ty, *values, *values.add(ty.kind().slots()));
        let is_aligned = |ty: Type| address.is_multiple_of(ty.size());
        match method.intrinsic {
            Some(Intrinsic::UnsafeGet { ty: Type::Boolean, .. }) => (heap::load(address, Type::Byte) != 0).into(),
            Some(Intrinsic::UnsafeGet { ty, .. }) if is_aligned(ty) => heap::load(address, ty),
            Some(Intrinsic::UnsafeGet { ty, .. }) => {
                let mut bits = 0u64;
                libc::memcpy((&raw mut bits).cast(), address as *const _, ty.size());
                ty.narrow(bits)
            }
            Some(Intrinsic::UnsafePut { ty, volatile }) => {
                if is_aligned(ty) {
                    heap::store(address, ty, *values)
                } else {
                    _ = libc::memcpy(address as *mut _, values.cast(), ty.size())
                }
                if volatile {
                    fence(SeqCst);
                }
                0
            }
            Some(Intrinsic::CompareAndSet(ty)) => exchange(ty).is_ok().into(),
            Some(Intrinsic::CompareAndExchange(ty)) => exchange(ty).unwrap_or_else(|found| found),
            _ => unreachable!("{method} is no access"),
        }
    }
}

fn address_of(base: Option<RawRef>, offset: usize) -> usize {
    let is_static = |base: &RawRef| offset >= LOWEST_STATIC_OFFSET as usize && base.class() == known().class;
    base.filter(|base| !is_static(base)).map_or(0, RawRef::address).wrapping_add(offset)
}

fn place(object: &Option<Local>, offset: usize) -> *mut u8 {
    address_of(object.as_ref().map(Local::raw), offset) as *mut u8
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

    fn allocateInstance(thread, _: Local, class: ClassRef) -> Local {
        thread.allocate(class)
    }

    fn throwException(thread, _: Local, exception: Local) -> () {
        Err(thread.throw_object(&exception))
    }

    fn defineClass0(thread, _: Local, name: Option<Local>, bytes: Local, start: i32, length: i32, loader: Option<Local>, domain: Option<Local>) -> ClassRef {
        let bytes: Vec<u8> = bytes.to_vec();
        let bytes = bytes.get(start as usize..).and_then(|rest| rest.get(..length as usize));
        let bytes = bytes.ok_or_else(|| thread.throw_named(Exception::ArrayIndexOutOfBounds.class_name(), None))?;
        let name = name.map(|name| name.text().replace('.', "/"));
        let definition = Definition { name: name.as_deref(), protection_domain: domain.as_ref(), ..Definition::by(Loader::of(thread, loader.as_ref())?) };
        define(thread, bytes.to_vec().into(), definition)
    }

    fn park(thread, _: Local, is_absolute: bool, time: i64) -> () {
        let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        thread.park(match (is_absolute, time.max(0) as u64) {
            (false, _) if time == 0 => None,
            (false, nanoseconds) => Some(Duration::from_nanos(nanoseconds)),
            (true, milliseconds) => Some(Duration::from_millis(milliseconds).saturating_sub(now())),
        });
        Ok(())
    }

    fn unpark(_, _: Local, target: Option<Local>) -> () {
        target.as_ref().and_then(Waker::of).inspect(|waker| waker.signal(PERMIT));
        Ok(())
    }

    fn getUncompressedObject(_, _: Local, address: usize) -> Option<Local> {
        // SAFETY: the caller answers for the address.
        Ok(unsafe { Local::from_bits(heap::load(address, Type::Ref)) })
    }

    fn allocateMemory0(_, _: Local, size: usize) -> usize {
        // SAFETY: `malloc` has no preconditions.
        Ok(unsafe { libc::malloc(size) } as usize)
    }

    fn reallocateMemory0(_, _: Local, address: usize, size: usize) -> usize {
        // SAFETY: the caller answers for the address.
        Ok(unsafe { libc::realloc(address as *mut _, size) } as usize)
    }

    fn freeMemory0(_, _: Local, address: usize) -> () {
        // SAFETY: the caller answers for the address.
        unsafe { libc::free(address as *mut _) };
        Ok(())
    }

    fn setMemory0(thread, _: Local, object: Option<Local>, offset: usize, size: usize, value: i32) -> () {
        // SAFETY: the caller answers for the place.
        thread.access_mapping(|| unsafe { place(&object, offset).write_bytes(value as u8, size) })
    }

    fn copyMemory0(thread, _: Local, source: Option<Local>, from: usize, target: Option<Local>, to: usize, size: usize) -> () {
        // SAFETY: the caller answers for the places.
        thread.access_mapping(|| unsafe { place(&target, to).copy_from(place(&source, from), size) })
    }

    fn copySwapMemory0(thread, _: Local, source: Option<Local>, from: usize, target: Option<Local>, to: usize, size: usize, width: usize) -> () {
        // SAFETY: the caller answers for the places.
        thread.access_mapping(|| unsafe {
            place(&target, to).copy_from(place(&source, from), size);
            std::slice::from_raw_parts_mut(place(&target, to), size).chunks_mut(width).for_each(<[u8]>::reverse);
        })
    }

    fn objectFieldOffset0(thread, _: Local, field: Local) -> i64 {
        Ok(reveal_offset(thread, reflected_field(thread, &field, false)?))
    }

    fn staticFieldOffset0(thread, _: Local, field: Local) -> i64 {
        Ok(reveal_offset(thread, reflected_field(thread, &field, true)?))
    }

    fn staticFieldBase0(thread, _: Local, field: Local) -> ClassRef {
        Ok(reflected_field(thread, &field, true)?.holder)
    }

    fn objectFieldOffset1(thread, _: Local, class: ClassRef, name: Local) -> i64 {
        let field = class.declared_field(&name.text()).ok_or_else(|| thread.throw(Exception::Internal, name.text()))?;
        Ok(reveal_offset(thread, field))
    }

    fn shouldBeInitialized0(_, _: Local, class: ClassRef) -> bool {
        Ok(!class.is_initialized())
    }

    fn ensureClassInitialized0(thread, _: Local, class: ClassRef) -> () {
        class.initialize(thread)
    }

    fn arrayBaseOffset0(thread, _: Local, class: ClassRef) -> i32 {
        class.element_type().map(|_| ARRAY_DATA).ok_or_else(|| illegal(thread))
    }

    fn arrayIndexScale0(thread, _: Local, class: ClassRef) -> i32 {
        class.element_type().map(|element| element.size() as i32).ok_or_else(|| illegal(thread))
    }

    fn getLoadAverage0(_, _: Local, averages: Local, count: i32) -> i32 {
        let mut samples = [0.0; 3];
        // SAFETY: there is room for three.
        let count = unsafe { libc::getloadavg(samples.as_mut_ptr(), count.min(3)) };
        averages.copy_from(&samples[..count.max(0) as usize]);
        Ok(count)
    }
}}

builtins! { scoped {
    fn registerNatives(_) -> () {
        Ok(())
    }
}}
