//! JNI's calls of Java methods, and its registration of native ones.

use std::sync::atomic::Ordering::Relaxed;

use jni_sys::JNINativeMethod;
use lanner_classfile::{Signature, Type};

use super::status;
use crate::event::{self, Event};
use crate::model::{ClassRef, Exception, MethodRef, spell_method};
use crate::natives::convert::{AnyResult, Argument, Environment, c_text, from_c, resolve};
use crate::object::{Local, Value};
use crate::runtime::{CallJava, Initialize, Throw, agents};
use crate::thread::{Result, Thread};

pub const VIRTUAL: u8 = 0;
pub const STATIC: u8 = 1;
pub const NEW: u8 = 2;
const NONVIRTUAL: u8 = 3;

/// System V's `va_list`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    registers: *const u8,
}

impl VaList {
    /// # Safety
    /// The list has another argument, of this type after C's promotions.
    unsafe fn next(&mut self, ty: Type) -> u64 {
        let (offset, end, step) =
            if ty.kind().is_floating() { (&mut self.float_offset, 176, 16) } else { (&mut self.integer_offset, 48, 8) };
        // SAFETY: the caller's promise.
        let bits = unsafe {
            if *offset < end {
                *offset += step;
                *self.registers.add((*offset - step) as usize).cast::<u64>()
            } else {
                self.stack = self.stack.add(1);
                *self.stack.sub(1)
            }
        };
        if ty == Type::Float { (f64::from_bits(bits) as f32).to_bits().into() } else { bits }
    }
}

/// The body of a naked C-variadic function with `$fixed` integer parameters: it calls `$target` with those and, in
/// `$register`, a `va_list` of the rest. Stable Rust cannot define variadic functions otherwise.
macro_rules! forward_variadic {
    ($fixed:literal, $register:literal, $target:path) => {
        std::arch::naked_asm!(
            "push rbp; mov rbp, rsp; sub rsp, 208",
            "mov [rsp + 16], rdx; mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
            "movsd [rsp + 48], xmm0; movsd [rsp + 64], xmm1; movsd [rsp + 80], xmm2; movsd [rsp + 96], xmm3",
            "movsd [rsp + 112], xmm4; movsd [rsp + 128], xmm5; movsd [rsp + 144], xmm6; movsd [rsp + 160], xmm7",
            "mov dword ptr [rsp + 176], {used}; mov dword ptr [rsp + 180], 48",
            "lea rax, [rbp + 16]; mov [rsp + 184], rax; mov [rsp + 192], rsp",
            concat!("lea ", $register, ", [rsp + 176]"),
            "call {target}; leave; ret",
            used = const 8 * $fixed,
            target = sym $target,
        )
    };
}
pub(crate) use forward_variadic;

/// # Safety
/// `subject` is a JNI reference to the receiver or class, and `next` gives the method's arguments in turn.
unsafe fn call(
    thread: &Thread,
    mode: u8,
    subject: usize,
    method: MethodRef,
    mut next: impl FnMut(Type) -> u64,
) -> AnyResult {
    // SAFETY: the caller's promise.
    from_c(thread, || unsafe {
        let read = |ty: Type| match (ty, next(ty)) {
            (Type::Ref, handle) => Value::from_slot(Some(ty), resolve(handle as usize)),
            (Type::Boolean, bits) => (bits as u8 != 0).into(),
            (_, bits) => Value::Bits(ty.narrow(bits)),
        };
        let mut arguments: Vec<Value> = method.signature().parameters().map(read).collect();
        match mode {
            STATIC => return thread.call(method, &arguments),
            NEW => arguments.insert(0, thread.allocate(ClassRef::from_slot(thread, resolve(subject))?)?.into()),
            _ => arguments.insert(0, Local::from_slot(thread, resolve(subject))?.into()),
        }
        match mode {
            VIRTUAL => thread.call_selected(method, &arguments),
            NEW => thread.call(method, &arguments).map(|_| arguments.swap_remove(0)),
            _ => thread.call(method, &arguments),
        }
    })
}

pub unsafe extern "C" fn with_list<const MODE: u8>(
    environment: Environment,
    subject: usize,
    method: MethodRef,
    list: &VaList,
) -> AnyResult {
    let thread = environment.thread();
    let mut list = *list;
    // SAFETY: JNI requires valid arguments of its callers.
    unsafe { call(thread, MODE, subject, method, |ty| list.next(ty)) }
}

pub unsafe extern "C" fn with_array<const MODE: u8>(
    environment: Environment,
    subject: usize,
    method: MethodRef,
    values: *const u64,
) -> AnyResult {
    let thread = environment.thread();
    let mut positions = 0..;
    // SAFETY: JNI requires valid arguments of its callers.
    unsafe { call(thread, MODE, subject, method, |_| *values.add(positions.next().unwrap_or_default())) }
}

#[unsafe(naked)]
pub unsafe extern "C" fn variadic<const MODE: u8>() {
    forward_variadic!(3, "rcx", with_list::<MODE>)
}

pub unsafe extern "C" fn nonvirtual_with_list(
    environment: Environment,
    object: usize,
    _class: usize,
    method: MethodRef,
    list: &VaList,
) -> AnyResult {
    // SAFETY: JNI requires valid arguments of its callers.
    unsafe { with_list::<NONVIRTUAL>(environment, object, method, list) }
}

pub unsafe extern "C" fn nonvirtual_with_array(
    environment: Environment,
    object: usize,
    _class: usize,
    method: MethodRef,
    values: *const u64,
) -> AnyResult {
    // SAFETY: JNI requires valid arguments of its callers.
    unsafe { with_array::<NONVIRTUAL>(environment, object, method, values) }
}

#[unsafe(naked)]
pub unsafe extern "C" fn nonvirtual_variadic() {
    forward_variadic!(4, "r8", nonvirtual_with_list)
}

/// HotSpot says more about a missing method if it knows the name, which is likely where the class has it.
fn has_method_named(class: ClassRef, name: &str) -> bool {
    class.ancestry().any(|class| class.methods().iter().any(|method| method.name() == name))
}

/// Without a name, it is a constructor.
fn method_id(
    thread: &Thread,
    class: ClassRef,
    name: Option<String>,
    descriptor: &str,
    is_static: bool,
) -> Result<usize> {
    class.initialize(thread)?;
    let name = name.as_deref().unwrap_or("<init>");
    let fits = |method: &MethodRef| {
        method.access.is_static() == is_static && (!name.starts_with('<') || method.holder == class)
    };
    let missing = || match has_method_named(class, name) {
        true => format!("{}{}.{name}{descriptor}", if is_static { "static " } else { "" }, class.descriptor()),
        false => name.into(),
    };
    let method = class.find_method(name, descriptor).filter(fits);
    Ok(method.ok_or_else(|| thread.throw(Exception::NoSuchMethod, missing()))?.address() as usize)
}

fn register(thread: &Thread, class: ClassRef, name: &str, descriptor: &str, function: usize) -> Result<()> {
    let method = class.find_method(name, descriptor).map(|method| method.current());
    let unwrap = |it: MethodRef| if it.access.is_native() { it } else { agents::wrapped_native(&it).unwrap_or(it) };
    let fault = match (method.map(unwrap), Signature::parse(descriptor)) {
        (Some(method), _) if method.access.is_native() => {
            method.native.function.store(function, Relaxed);
            event::emit(Event::NativeLinked { method, is_registered: true });
            return Ok(());
        }
        (Some(method), _) => format!("'{}' is not declared as native", method.source_name()),
        (None, Some(signature)) if has_method_named(class, name) => {
            format!("'{}' name or signature does not match", spell_method(&format!("{class}.{name}"), signature))
        }
        (None, _) => format!("{class}.{name}{descriptor} not found"),
    };
    Err(thread.throw(Exception::NoSuchMethod, format_args!("Method {fault}")))
}

c_functions! { #[inline(never)] {
    fn instance_method(thread, class: ClassRef, name: Option<String>, descriptor: String) -> usize {
        method_id(thread, class, name, &descriptor, false)
    }

    fn static_method(thread, class: ClassRef, name: Option<String>, descriptor: String) -> usize {
        method_id(thread, class, name, &descriptor, true)
    }

    fn register_natives(thread, class: ClassRef, entries: usize, count: i32) -> i32 {
        Ok(status((0..count.max(0) as usize).try_for_each(|index| {
            // SAFETY: JNI requires that many valid entries of its callers.
            let (name, descriptor, function) = unsafe {
                let entry = &*(entries as *const JNINativeMethod).add(index);
                (c_text(entry.name), c_text(entry.signature), entry.fnPtr as usize)
            };
            register(thread, class, &name, &descriptor, function)
        })))
    }

    fn unregister_natives(_, class: ClassRef) -> i32 {
        class.methods().iter().for_each(|method| method.current().native.function.store(0, Relaxed));
        Ok(jni_sys::JNI_OK)
    }
}}
