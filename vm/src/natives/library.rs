//! Finds a native method's C function (JNI specification, chapter 2).

use std::fmt::Write;

use lanner_classfile::text;
use libloading::Library;
use once_cell::sync::OnceCell;

use crate::class::MethodRef;
use crate::java::exceptions::Exception;
use crate::java::known::known;
use crate::thread::Thread;
use crate::{Result, args, vm};

/// The only library that the VM opens. The class library asks for the others.
static LIBJAVA: OnceCell<Library> = OnceCell::new();

pub fn open_libjava() -> std::result::Result<(), String> {
    let path = vm().jdk.library_folder().join("libjava.so");
    // SAFETY: it is the JDK's own library, and its imports bind to this executable.
    let opened = LIBJAVA.get_or_try_init(|| unsafe { Library::new(&path) });
    opened.map(drop).map_err(|error| format!("Could not load {}: {}", path.display(), load_failure(&error)))
}

/// The dynamic linker's own words.
pub fn load_failure(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}

fn mangle(name: &str) -> String {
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

pub fn in_libjava(name: &str) -> Option<usize> {
    // SAFETY: the symbol is read only as an address.
    unsafe { LIBJAVA.get()?.get::<*const ()>(name) }.ok().map(|symbol| *symbol as usize)
}

pub fn find_native(thread: &Thread, method: MethodRef) -> Result<usize> {
    let short = format!("Java_{}_{}", mangle(method.holder.name), mangle(method.name));
    let long = format!("{short}__{}", mangle(&method.signature().parameter_descriptors().collect::<String>()));
    if let Some(address) = [&short, &long].into_iter().filter(|_| method.holder.is_boot()).find_map(|it| in_libjava(it))
    {
        return Ok(address);
    }
    for name in [short, long] {
        let arguments = args![method.holder.loader.object.get(), thread.new_string(&name)?];
        match thread
            .call_static(known().class_loader, "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/String;)J", arguments)?
            .bits()
        {
            0 => {}
            address => return Ok(address as usize),
        }
    }
    Err(thread.throw(Exception::UnsatisfiedLink, format_args!("'{}'", method.source_name())))
}
