//! Lets a native function be written with safe types, whoever calls it.

use std::ffi::{CStr, c_char};

use lanner_classfile::{Type, text};

use super::jni::TAG_BITS;
use crate::base::Meta;
use crate::model::{ClassRef, Exception, FieldRef, MethodRef, known};
use crate::object::{Local, Primitive, RawRef, ReferenceSlot, RootSlot, Value};
use crate::runtime::Throw;
use crate::thread::{Result, Thread};

/// A parameter. A type that has no null makes null a `NullPointerException`.
pub trait Argument: Sized {
    /// Its C type.
    type Raw;
    const SLOTS: usize = 1;

    /// # Safety
    /// `raw` is valid for the type, as JNI requires of its callers.
    unsafe fn slot_of(raw: Self::Raw) -> u64;

    /// # Safety
    /// `bits` is a value of the type.
    unsafe fn from_slot(thread: &Thread, bits: u64) -> Result<Self>;
}

macro_rules! arguments {
    ($($ty:ty, $slots:expr, |$raw:ident: $raw_type:ty| $slot_of:expr, |$thread:pat_param, $bits:ident| $from_slot:expr;)*) => {$(
        #[allow(unsafe_op_in_unsafe_fn, reason = "each conversion rests on the promise that the trait states")]
        impl Argument for $ty {
            type Raw = $raw_type;
            const SLOTS: usize = $slots;

            #[inline]
            unsafe fn slot_of($raw: $raw_type) -> u64 {
                $slot_of
            }

            #[inline]
            unsafe fn from_slot($thread: &Thread, $bits: u64) -> Result<Self> {
                $from_slot
            }
        }
    )*};
}

arguments! {
    bool, 1, |raw: u8| raw.into(), |_, bits| Ok(Primitive::from_slot(bits));
    i32, 1, |raw: i32| raw as u64, |_, bits| Ok(bits as i32);
    i64, 2, |raw: i64| raw as u64, |_, bits| Ok(bits as i64);
    f64, 2, |raw: f64| raw.to_bits(), |_, bits| Ok(f64::from_bits(bits));
    usize, 2, |raw: usize| raw as u64, |_, bits| Ok(bits as usize);
    Unused, 1, |_raw: usize| 0, |_, _bits| Ok(Unused);
    Option<Local>, 1, |raw: usize| resolve(raw), |_, bits| Ok(Local::from_bits(bits));
    Local, 1, |raw: usize| resolve(raw), |thread, bits| thread.non_null(Local::from_bits(bits));
    ClassRef, 1, |raw: usize| resolve(raw), |thread, bits| as_class(thread, Local::from_slot(thread, bits)?);
    MethodRef, 1, |raw: usize| raw as u64, |thread, bits| thread.non_null(Meta::from_address(bits as u32));
    FieldRef, 1, |raw: usize| raw as u64, |thread, bits| thread.non_null(Meta::from_address(bits as u32));
    Option<String>, 1, |raw: *const c_char| raw as u64, |_, bits| Ok((bits != 0).then(|| c_text(bits as *const c_char)));
    String, 1, |raw: *const c_char| raw as u64, |thread, bits| thread.non_null(Argument::from_slot(thread, bits)?);
}

/// A reference that is not looked at, such as the receiver of `Unsafe`'s methods. It needs no root.
pub struct Unused;

/// A parameter of a built-in method.
pub trait Parameter: Sized {
    /// Reads it, and moves `next` past it.
    ///
    /// # Safety
    /// `next` leads to a value of the type, among the argument slots of `method`.
    unsafe fn take(thread: &Thread, method: MethodRef, next: &mut *mut u64) -> Result<Self>;
}

impl<T: Argument> Parameter for T {
    #[inline(always)]
    unsafe fn take(thread: &Thread, _: MethodRef, next: &mut *mut u64) -> Result<T> {
        let slot = std::mem::replace(next, next.wrapping_add(T::SLOTS));
        // SAFETY: the caller's promise.
        unsafe { T::from_slot(thread, *slot) }
    }
}

/// Stands first, for the receiver of a method that is static on some releases.
pub struct AnyReceiver;

impl Parameter for AnyReceiver {
    unsafe fn take(_: &Thread, method: MethodRef, next: &mut *mut u64) -> Result<Self> {
        *next = next.wrapping_add(usize::from(!method.access.is_static()));
        Ok(AnyReceiver)
    }
}

/// The only parameter of a function that serves methods of several classes or descriptors.
pub struct Call {
    pub method: MethodRef,
    pub arguments: Vec<Value>,
}

impl Parameter for Call {
    unsafe fn take(_: &Thread, method: MethodRef, next: &mut *mut u64) -> Result<Self> {
        // SAFETY: the caller's promise, since no parameter comes before this one.
        let value = |(slot, kind)| unsafe { Value::from_slot(Some(Type::from(kind)), *next.add(slot)) };
        Ok(Call { method, arguments: method.argument_positions().map(value).collect() })
    }
}

#[inline]
fn as_class(thread: &Thread, object: Local) -> Result<ClassRef> {
    if object.is_a(known().class) {
        Ok(object.mirrored_class())
    } else {
        Err(thread.throw(Exception::IllegalArgument, "not a class"))
    }
}

/// Modified UTF-8, as JNI has it. Some libraries pass the standard kind.
///
/// # Safety
/// `start` is a C string.
pub unsafe fn c_text(start: *const c_char) -> String {
    // SAFETY: the caller's promise.
    let bytes = unsafe { CStr::from_ptr(start) }.to_bytes();
    text::from_modified_utf8(bytes).unwrap_or_else(|| String::from_utf8_lossy(bytes)).into_owned()
}

/// A `JNIEnv`. It is the same for all virtual threads on one carrier, so it says only that the caller is a Java thread.
#[repr(transparent)]
pub struct Environment(usize);

impl Environment {
    #[inline(always)]
    pub fn thread(&self) -> &Thread {
        // SAFETY: only C makes one, on a Java thread, which enters the VM by `from_c`.
        unsafe { Thread::current().unwrap_unchecked() }
    }
}

/// A C result in both rax and xmm0, so that one function serves every result type.
#[derive(Default)]
#[repr(C)]
pub struct AnyResult(u64, f64);

/// What a native function gives.
pub trait Returned {
    fn into_value(self, thread: &Thread) -> Value;
}

impl<T: Into<Value>> Returned for T {
    #[inline]
    fn into_value(self, _: &Thread) -> Value {
        self.into()
    }
}

impl Returned for ClassRef {
    fn into_value(self, thread: &Thread) -> Value {
        thread.mirror(self).into()
    }
}

impl Returned for Option<ClassRef> {
    fn into_value(self, thread: &Thread) -> Value {
        self.map(|class| thread.mirror(class)).into()
    }
}

/// Runs the body of a function that C called. On an exception its result is 0.
///
/// Libraries make calls with an exception pending, although JNI forbids most. It is put aside, and stays if none follows.
#[inline]
pub fn from_c<T: Returned>(thread: &Thread, body: impl FnOnce() -> Result<T>) -> AnyResult {
    from_c_with_pending(thread, || {
        let earlier = thread.take_pending();
        let result = body();
        if let Some(earlier) = earlier
            && thread.check_pending().is_ok()
        {
            thread.throw_object(&earlier);
        }
        result
    })
}

#[inline]
pub fn from_c_with_pending<T: Returned>(thread: &Thread, body: impl FnOnce() -> Result<T>) -> AnyResult {
    thread.jni.entered(thread, || {
        let bits = match body().map(|result| result.into_value(thread)) {
            Ok(Value::Bits(bits)) => bits,
            Ok(Value::Ref(object)) => thread.jni.add(object) as u64,
            Err(_) => 0,
        };
        AnyResult(bits, f64::from_bits(bits))
    })
}

/// C functions whose first parameter is the `JNIEnv`. The attribute before the braces goes on each.
macro_rules! c_functions {
    (#[$each:meta] { $($(#[$doc:meta])* fn $name:ident($thread:pat_param $(, $parameter:tt: $ty:ty)* $(,)?) -> $result:ty $body:block)* }) => {$(
        c_functions!(@one #[$each] $(#[$doc])* $name($thread) [] [$($parameter: $ty,)*] $result $body);
    )*};
    // Each step of the recursion makes a distinct `raw`, so that a parameter can be `_`.
    (@one $(#[$attribute:meta])* $name:ident($thread:pat_param) [$($done:tt)*] [$parameter:tt: $ty:ty, $($rest:tt)*] $result:ty $body:block) => {
        c_functions!(@one $(#[$attribute])* $name($thread) [$($done)* (raw $parameter $ty)] [$($rest)*] $result $body);
    };
    (@one $(#[$attribute:meta])* $name:ident($thread:pat_param) [$(($raw:ident $parameter:tt $ty:ty))*] [] $result:ty $body:block) => {
        $(#[$attribute])*
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub unsafe extern "C" fn $name(
            environment: $crate::natives::convert::Environment,
            $($raw: <$ty as $crate::natives::convert::Argument>::Raw),*
        ) -> $crate::natives::convert::AnyResult {
            fn body($thread: &$crate::thread::Thread, $($parameter: $ty),*) -> $crate::thread::Result<$result> $body
            let thread = environment.thread();
            $crate::natives::convert::from_c(thread, || {
                // SAFETY: JNI requires valid arguments of its callers.
                body(thread, $(unsafe {
                    let bits = <$ty as $crate::natives::convert::Argument>::slot_of($raw);
                    <$ty as $crate::natives::convert::Argument>::from_slot(thread, bits)
                }?),*)
            })
        }
    };
}

/// The same, exported under their names.
macro_rules! jvm_functions {
    ($($functions:tt)*) => { c_functions! { #[unsafe(no_mangle)] { $($functions)* } } };
}

/// Defines `find`, which gives one class's built-in methods by name. A receiver is the first parameter.
macro_rules! builtins {
    ($find:ident { $($(#[$doc:meta])* fn $($name:ident)|+ ($thread:pat_param $(, $parameter:tt: $ty:ty)* $(,)?) -> $result:ty $body:block)* }) => {
        pub fn $find(name: &str) -> Option<$crate::natives::convert::Builtin> {
            Some(match name {
                $($(stringify!($name))|+ => {
                    #[allow(clippy::too_many_arguments)]
                    fn body($thread: &$crate::thread::Thread, $($parameter: $ty),*) -> $crate::thread::Result<$result> $body
                    unsafe extern "C" fn builtin(thread: &$crate::thread::Thread, _method: $crate::model::MethodRef, _slots: *mut u64) -> u64 {
                        let mut _next = _slots;
                        // SAFETY: the parameters are those of the method's descriptor.
                        $crate::natives::convert::bits_of(thread, || body(thread, $(unsafe {
                            <$ty as $crate::natives::convert::Parameter>::take(thread, _method, &mut _next)
                        }?),*))
                    }
                    builtin
                },)*
                _ => return None,
            })
        }
    };
}

/// Gives the result as a slot holds it, or leaves an exception pending.
///
/// # Safety
/// The pointer is to the method's argument slots, which are roots.
pub type Builtin = unsafe extern "C" fn(&Thread, MethodRef, *mut u64) -> u64;

/// Runs the body of a `Builtin`.
#[inline(always)]
pub fn bits_of<T: Returned>(thread: &Thread, body: impl FnOnce() -> Result<T>) -> u64 {
    body().map_or(0, |result| result.into_value(thread).bits())
}

/// The address of the object that a JNI reference names, or 0.
///
/// # Safety
/// `handle` is null or a live JNI reference, and the thread is running.
#[inline]
pub unsafe fn resolve(handle: usize) -> u64 {
    if handle == 0 {
        return 0;
    }
    // SAFETY: the caller's promise.
    unsafe { RootSlot::at((handle & !TAG_BITS) as *mut u64) }.load().map_or(0, RawRef::bits)
}

/// C functions that take no `JNIEnv`, exported under their names. Their parameters have types that need no promise.
macro_rules! exported {
    ($($(#[$doc:meta])* fn $name:ident($($parameter:tt: $ty:ty),*) -> $result:ty $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $ty),*) -> $result $body
    )*};
}
