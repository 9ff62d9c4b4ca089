//! The JDK's verifier for class files without stack maps, `libverify.so`, and what it asks about a class.
//!
//! It names a method or field by its position in the class file, and checks a pool entry's tag before it asks for it.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};

use lanner_classfile::{Code, Kind, Member, MemberRef, Pool, Reader, Signature, text};
use libloading::Library;
use once_cell::sync::OnceCell;

use super::libraries::load_failure;
use crate::base::jdk;
use crate::model::{ClassRef, Exception, Revision, RevisionRef};
use crate::runtime::{Throw, find_for_verifier};
use crate::thread::{Arguments, Result, Thread};

/// The address of `VerifyClassForMajorVersion`.
fn verifier(thread: &Thread) -> Result<usize> {
    static LIBRARY: OnceCell<Library> = OnceCell::new();
    let path = jdk().library_folder().join("libverify.so");
    // SAFETY: it is the JDK's own library, and the symbol is read only as an address.
    let found = unsafe {
        let library = LIBRARY.get_or_try_init(|| Library::new(&path));
        library.and_then(|library| library.get::<*const ()>("VerifyClassForMajorVersion")).map(|it| *it as usize)
    };
    found.map_err(|error| {
        thread.throw(Exception::Verify, format_args!("Could not load {}: {}", path.display(), load_failure(&error)))
    })
}

thread_local! {
    /// The library knows only the class, which may have other revisions.
    static SUBJECT: Cell<Option<RevisionRef>> = const { Cell::new(None) };
}

pub fn verify_with_library(thread: &Thread, revision: RevisionRef) -> Result<()> {
    let outer = SUBJECT.replace(Some(revision));
    let outcome = run_library(thread, revision.class);
    SUBJECT.set(outer);
    outcome
}

/// The revision that is being verified, or else the class's first.
fn revision_of(class: ClassRef) -> RevisionRef {
    SUBJECT.get().filter(|revision| revision.class == class).unwrap_or(class.definition)
}

fn run_library(thread: &Thread, class: ClassRef) -> Result<()> {
    const ACCEPTED: u8 = 1;
    const OUT_OF_MEMORY: u8 = 2;
    const MALFORMED: u8 = 3;
    let (function, mirror, mut message) = (verifier(thread)?, thread.mirror(class), [0u8; 256]);
    let mut arguments = Arguments::default();
    arguments.push(Kind::Long, std::ptr::from_ref(thread) as u64);
    arguments.push(Kind::Ref, mirror.root_address() as u64);
    arguments.push(Kind::Long, message.as_mut_ptr() as u64);
    arguments.push(Kind::Int, message.len() as u64);
    arguments.push(Kind::Int, revision_of(class).file().major_version.into());
    // SAFETY: these are its parameters: the environment, the class, a buffer with its length, and the version.
    let verdict = thread.jni.in_new_frame(|| unsafe { arguments.call_native(thread, function, Some(Kind::Int)) }) as u8;
    thread.check_pending()?;
    let exception = match verdict {
        ACCEPTED => return Ok(()),
        OUT_OF_MEMORY => Exception::OutOfMemory,
        MALFORMED => Exception::ClassFormat,
        _ => Exception::Verify,
    };
    Err(thread.throw(exception, CStr::from_bytes_until_nul(&message).unwrap_or_default().to_string_lossy()))
}

/// A C string for `JVM_ReleaseUTF` to free.
fn c_string(name: &str) -> usize {
    CString::new(text::to_modified_utf8(&text::to_utf16(name))).unwrap_or_default().into_raw() as usize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_ReleaseUTF(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: it came from `c_string`.
        drop(unsafe { CString::from_raw(text) });
    }
}

/// # Safety
/// The library has made room for the items at `target`.
unsafe fn copy_out<T: Copy>(target: usize, items: &[T]) {
    if !items.is_empty() {
        // SAFETY: the caller's promise.
        unsafe { (target as *mut T).copy_from_nonoverlapping(items.as_ptr(), items.len()) }
    }
}

fn pool(revision: &Revision) -> &Pool<'_> {
    &revision.file().pool
}

fn text_at(revision: &Revision, index: u16) -> &str {
    pool(revision).utf8(index).unwrap_or_default()
}

/// Its texts are empty if the entry is no field or method.
fn member_at(revision: &Revision, index: i32) -> MemberRef<'_> {
    let blank = MemberRef { class_index: 0, class: "", name: "", descriptor: "", is_interface: false };
    pool(revision).field(index as u16).or_else(|_| pool(revision).method(index as u16)).unwrap_or(blank)
}

/// The flags of the member that `holder` itself declares, or -1.
fn modifiers(wanted: MemberRef, holder: &Revision, members: &[Member]) -> i32 {
    let is_wanted =
        |it: &&Member| text_at(holder, it.name) == wanted.name && text_at(holder, it.descriptor) == wanted.descriptor;
    members.iter().find(is_wanted).map_or(-1, |member| member.access.0.into())
}

fn method(revision: &Revision, index: i32) -> &Member<'_> {
    &revision.file().methods[index as usize]
}

/// Empty for a method without code.
fn code(revision: &Revision, index: i32) -> Code<'_> {
    let content = method(revision, index).attributes.find(pool(revision), "Code");
    content.and_then(|content| Code::parse(content, pool(revision)).ok()).unwrap_or_default()
}

fn declared_exceptions(revision: &Revision, index: i32) -> Vec<u16> {
    let content = method(revision, index).attributes.find(pool(revision), "Exceptions");
    content.and_then(|content| Reader::new(content).list(Reader::u16).ok()).unwrap_or_default()
}

jvm_functions! {
    fn JVM_FindClassFromClass(thread, name: String, _: bool, from: ClassRef) -> ClassRef {
        find_for_verifier(thread, from, &name)
    }

    fn JVM_IsSameClassPackage(_, class: ClassRef, other: ClassRef) -> bool {
        Ok(class.shares_package_with(&other))
    }

    fn JVM_GetClassNameUTF(_, class: ClassRef) -> usize {
        Ok(c_string(pool(&revision_of(class)).class_name(revision_of(class).file().this_class).unwrap_or(class.name())))
    }

    fn JVM_GetClassCPEntriesCount(_, class: ClassRef) -> i32 {
        Ok(pool(&revision_of(class)).entries().len() as i32)
    }

    fn JVM_GetClassCPTypes(_, class: ClassRef, tags: usize) -> () {
        // SAFETY: the library has asked for the count.
        unsafe { copy_out(tags, &pool(&revision_of(class)).entries().map(|entry| entry.tag()).collect::<Vec<_>>()) };
        Ok(())
    }

    fn JVM_GetCPClassNameUTF(_, class: ClassRef, index: i32) -> usize {
        Ok(c_string(pool(&revision_of(class)).class_name(index as u16).unwrap_or_default()))
    }

    fn JVM_GetCPFieldClassNameUTF(_, class: ClassRef, index: i32) -> usize {
        Ok(c_string(member_at(&revision_of(class), index).class))
    }

    fn JVM_GetCPFieldSignatureUTF(_, class: ClassRef, index: i32) -> usize {
        Ok(c_string(member_at(&revision_of(class), index).descriptor))
    }

    fn JVM_GetCPFieldModifiers(_, class: ClassRef, index: i32, holder: ClassRef) -> i32 {
        Ok(modifiers(member_at(&revision_of(class), index), &revision_of(holder), &revision_of(holder).file().fields))
    }

    fn JVM_GetCPMethodClassNameUTF(_, class: ClassRef, index: i32) -> usize {
        Ok(c_string(member_at(&revision_of(class), index).class))
    }

    fn JVM_GetCPMethodNameUTF(_, class: ClassRef, index: i32) -> usize {
        Ok(c_string(member_at(&revision_of(class), index).name))
    }

    fn JVM_GetCPMethodSignatureUTF(_, class: ClassRef, index: i32) -> usize {
        Ok(c_string(member_at(&revision_of(class), index).descriptor))
    }

    fn JVM_GetCPMethodModifiers(_, class: ClassRef, index: i32, holder: ClassRef) -> i32 {
        Ok(modifiers(member_at(&revision_of(class), index), &revision_of(holder), &revision_of(holder).file().methods))
    }

    fn JVM_GetClassFieldsCount(_, class: ClassRef) -> i32 {
        Ok(revision_of(class).file().fields.len() as i32)
    }

    fn JVM_GetFieldIxModifiers(_, class: ClassRef, index: i32) -> i32 {
        Ok(revision_of(class).file().fields[index as usize].access.0.into())
    }

    fn JVM_GetClassMethodsCount(_, class: ClassRef) -> i32 {
        Ok(revision_of(class).file().methods.len() as i32)
    }

    fn JVM_GetMethodIxModifiers(_, class: ClassRef, index: i32) -> i32 {
        Ok(method(&revision_of(class), index).access.0.into())
    }

    fn JVM_GetMethodIxNameUTF(_, class: ClassRef, index: i32) -> usize {
        Ok(c_string(text_at(&revision_of(class), method(&revision_of(class), index).name)))
    }

    fn JVM_GetMethodIxSignatureUTF(_, class: ClassRef, index: i32) -> usize {
        Ok(c_string(text_at(&revision_of(class), method(&revision_of(class), index).descriptor)))
    }

    fn JVM_IsConstructorIx(_, class: ClassRef, index: i32) -> bool {
        Ok(text_at(&revision_of(class), method(&revision_of(class), index).name) == "<init>")
    }

    /// Every method that the library is told of comes from the file.
    fn JVM_IsVMGeneratedMethodIx(_) -> bool {
        Ok(false)
    }

    fn JVM_GetMethodIxArgsSize(_, class: ClassRef, index: i32) -> i32 {
        let revision = revision_of(class);
        let method = method(&revision, index);
        let parameters = Signature::parse(text_at(&revision, method.descriptor)).map_or(0, Signature::parameter_slots);
        Ok(parameters as i32 + i32::from(!method.access.is_static()))
    }

    fn JVM_GetMethodIxLocalsCount(_, class: ClassRef, index: i32) -> i32 {
        Ok(code(&revision_of(class), index).max_locals.into())
    }

    fn JVM_GetMethodIxMaxStack(_, class: ClassRef, index: i32) -> i32 {
        Ok(code(&revision_of(class), index).max_stack.into())
    }

    fn JVM_GetMethodIxByteCodeLength(_, class: ClassRef, index: i32) -> i32 {
        Ok(code(&revision_of(class), index).bytecode.len() as i32)
    }

    fn JVM_GetMethodIxByteCode(_, class: ClassRef, index: i32, bytes: usize) -> () {
        // SAFETY: the library has asked for the length.
        unsafe { copy_out(bytes, code(&revision_of(class), index).bytecode) };
        Ok(())
    }

    fn JVM_GetMethodIxExceptionTableLength(_, class: ClassRef, index: i32) -> i32 {
        Ok(code(&revision_of(class), index).exception_table.len() as i32)
    }

    fn JVM_GetMethodIxExceptionTableEntry(_, class: ClassRef, index: i32, row: i32, target: usize) -> () {
        let entry = code(&revision_of(class), index).exception_table[row as usize];
        // SAFETY: the library's structure is these four ints.
        unsafe { copy_out(target, &[entry.start, entry.end, entry.handler, entry.catch_type].map(i32::from)) };
        Ok(())
    }

    fn JVM_GetMethodIxExceptionsCount(_, class: ClassRef, index: i32) -> i32 {
        Ok(declared_exceptions(&revision_of(class), index).len() as i32)
    }

    fn JVM_GetMethodIxExceptionIndexes(_, class: ClassRef, index: i32, indices: usize) -> () {
        // SAFETY: the library has asked for the count.
        unsafe { copy_out(indices, &declared_exceptions(&revision_of(class), index)) };
        Ok(())
    }
}
