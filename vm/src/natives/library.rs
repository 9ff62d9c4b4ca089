//! Finds a native method's C function (JNI specification, chapter 2).

use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;

use lanner_classfile::text;

use super::jvm::libraries::in_libjava;
use super::refused;
use crate::base::release;
use crate::model::{Exception, MethodRef, known};
use crate::object::args;
use crate::runtime::{CallJava, MakeStrings, Throw, agents};
use crate::thread::{Result, Thread};

pub(super) fn mangle(name: &str) -> String {
    let mut mangled = String::new();
    for unit in text::to_utf16(name) {
        match u8::try_from(unit).map(char::from) {
            Ok(plain) if plain.is_ascii_alphanumeric() => mangled.push(plain),
            Ok('/') => mangled.push('_'),
            Ok('_') => mangled.push_str("_1"),
            Ok(';') => mangled.push_str("_2"),
            Ok('[') => mangled.push_str("_3"),
            _ => _ = write!(mangled, "_0{unit:04x}"),
        }
    }
    mangled
}

pub fn find_native(thread: &Thread, method: MethodRef) -> Result<usize> {
    if method.holder.is_boot()
        && let Some(feature) = refused::feature_of(&format!("{}.{}", method.holder.name(), method.name()))
    {
        let message = format!("{feature} is not implemented in Lanner: {method}");
        return Err(thread.throw(Exception::UnsupportedOperation, message));
    }
    let former_name = agents::name_before_wrapping(&method);
    let former = former_name.and_then(|name| method.holder.declared_method(name, method.descriptor()));
    // A library may have registered it before an agent renamed it.
    if let Some(address @ 1..) = former.map(|former| former.native.function.load(Relaxed)) {
        return Ok(address);
    }
    for name in [Some(method.name()), former_name].into_iter().flatten() {
        if let Some(address) = find_function(thread, method, name)? {
            return Ok(address);
        }
    }
    Err(thread.throw(Exception::UnsatisfiedLink, format_args!("'{}'", method.source_name())))
}

fn find_function(thread: &Thread, method: MethodRef, name: &str) -> Result<Option<usize>> {
    let short = format!("Java_{}_{}", mangle(method.holder.name()), mangle(name));
    let long = format!("{short}__{}", mangle(&method.signature().parameter_descriptors().collect::<String>()));
    if let Some(address) = [&short, &long].into_iter().filter(|_| method.holder.is_boot()).find_map(|it| in_libjava(it))
    {
        return Ok(Some(address));
    }
    for name in [short, long] {
        let (loader, name) = (thread.global(&method.holder.loader.object), thread.new_string(&name)?);
        let descriptor = release().find_native_descriptor;
        // The longer form checks that the class may call native code, and names the method if it may not.
        let arguments = match descriptor.contains("Ljava/lang/Class;") {
            true => Vec::from(args![loader, thread.mirror(method.holder), name, thread.new_string(method.name())?]),
            false => Vec::from(args![loader, name]),
        };
        match thread.call_static(known().class_loader, "findNative", descriptor, &arguments)?.bits() {
            0 => {}
            address => return Ok(Some(address as usize)),
        }
    }
    Ok(None)
}
