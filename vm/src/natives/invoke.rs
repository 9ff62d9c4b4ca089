//! Calls a native method, with its arguments in the slots of a frame.

use std::sync::atomic::Ordering::Relaxed;

use lanner_bytecode::Kind;
use lanner_classfile::Type;

use super::builtin::handles::call_polymorphic;
use super::convert::{Builtin, bits_of, resolve};
use super::{builtin, library};
use crate::event::{self, Event};
use crate::heap;
use crate::model::MethodRef;
use crate::object::{Local, RawRef, Value};
use crate::runtime::{Throw, objects};
use crate::thread::{Arguments, Frame, Result, Role, Thread, monitor, take_own_monitor};

/// # Safety
/// `arguments` holds the method's, at the top frame's `sp` or in free space.
pub unsafe fn invoke(thread: &Thread, method: MethodRef, arguments: *mut u64) -> Result<u64> {
    // SAFETY: the caller's promise. The frame makes the arguments roots.
    unsafe {
        let frame = thread.frames.push(Role::Native(method), arguments, method.argument_slots.into());
        take_own_monitor(thread, frame, method);
        // Compiled code takes any call for a poll.
        thread.poll();
        let result = match builtin_of(method) {
            Some(builtin) => {
                let bits = builtin(thread, method, arguments);
                thread.check_pending().map(|()| bits)
            }
            None => call_c(thread, method, frame),
        };
        // None of this reaches a safepoint unless it throws, so a reference in the result stays good.
        let result = result.and_then(|bits| thread.check_lost_page().and_then(|()| thread.check_stop()).map(|()| bits));
        monitor::exit_top(thread, frame.locks.get() as usize);
        thread.frames.pop(frame);
        result
    }
}

/// # Safety
/// `frame` is the method's.
unsafe fn call_c(thread: &Thread, method: MethodRef, frame: &Frame) -> Result<u64> {
    // SAFETY: a reference is passed as the address of its slot, which is a root while the frame lives.
    unsafe {
        let word = |(slot, kind)| match frame.locals.add(slot) {
            slot if kind == Kind::Ref && *slot != 0 => slot as u64,
            slot => *slot,
        };
        call_c_with(thread, method, method.argument_positions().map(word))
    }
}

/// For a built-in function that leaves some calls to the library's. The method gives no reference.
pub fn call_library(thread: &Thread, method: MethodRef, arguments: &[Value]) -> Result<u64> {
    let are_references = arguments.iter().map(|argument| matches!(argument, Value::Ref(_)));
    assert!(are_references.eq(method.arguments.iter().map(|&kind| kind == Kind::Ref)));
    let word = |argument: &Value| match argument {
        Value::Ref(Some(object)) => object.root_address() as u64,
        other => other.bits(),
    };
    // SAFETY: the kinds are checked, and each `Local` is a root.
    unsafe { call_c_with(thread, method, arguments.iter().map(word)) }
}

/// # Safety
/// `words` are the method's arguments, with the address of a root for each reference that is not null.
unsafe fn call_c_with(thread: &Thread, method: MethodRef, words: impl Iterator<Item = u64>) -> Result<u64> {
    if method.native.function.load(Relaxed) == 0 {
        method.native.function.store(library::find_native(thread, method)?, Relaxed);
        event::emit(Event::NativeLinked { method, is_registered: false });
    }
    let mut arguments = Arguments::default();
    arguments.push(Kind::Long, thread.environment.get() as u64);
    if method.access.is_static() {
        arguments.push(Kind::Ref, method.holder.mirror_slot().into());
    }
    method.arguments.iter().zip(words).for_each(|(&kind, word)| arguments.push(kind, word));
    // SAFETY: the caller's promise.
    thread.jni.in_new_frame(|| unsafe {
        let function = method.native.function.load(Relaxed);
        let bits = arguments.call_native(thread, function, method.result.map(Type::kind));
        thread.check_pending().map(|()| match method.result {
            Some(Type::Ref) => resolve(bits as usize),
            Some(Type::Boolean) => (bits as u8 != 0).into(),
            other => other.map_or(0, |ty| ty.narrow(bits)),
        })
    })
}

/// In `Binding::builtin`: the VM has no function of its own for the method.
const NOT_BUILT_IN: usize = 1;

/// The VM's own function for the method, which `Binding::builtin` then holds.
#[inline]
pub fn builtin_of(method: MethodRef) -> Option<Builtin> {
    let mut word = method.native.builtin.load(Relaxed);
    if word == 0 {
        word = builtin::find(method).map_or(NOT_BUILT_IN, |function| function as usize);
        method.native.builtin.store(word, Relaxed);
    }
    // SAFETY: only the line above writes the word.
    (word != NOT_BUILT_IN).then(|| unsafe { std::mem::transmute::<usize, Builtin>(word) })
}

/// `Float.floatToRawIntBits` and its kin.
///
/// # Safety
/// `slots` holds the method's one argument.
pub(super) unsafe extern "C" fn raw_bits(_: &Thread, _: MethodRef, slots: *mut u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { *slots }
}

/// `System.arraycopy`, which roots its arrays only to throw.
///
/// # Safety
/// `slots` holds its arguments.
pub(super) unsafe extern "C" fn copy_array(thread: &Thread, _: MethodRef, slots: *mut u64) -> u64 {
    // SAFETY: the caller's promise. The references are rooted before anything is thrown.
    let (arrays, [from, to, count]) = unsafe {
        let [source, from, target, to, count] = slots.cast::<[u64; 5]>().read();
        (RawRef::new(source).zip(RawRef::new(target)), [from, to, count].map(|bits| bits as i32))
    };
    bits_of(thread, || {
        let (source, target) = thread.non_null(arrays)?;
        if heap::try_copy_array(source, from, target, to, count) {
            return Ok(());
        }
        objects::copy_array(thread, &Local::of(source), from, &Local::of(target), to, count)
    })
}

/// # Safety
/// `slots` holds the arguments of a signature-polymorphic method.
pub(super) unsafe extern "C" fn polymorphic(thread: &Thread, method: MethodRef, slots: *mut u64) -> u64 {
    // SAFETY: the caller's promise.
    let value = |(slot, kind)| unsafe { Value::from_slot(Some(Type::from(kind)), *slots.add(slot)) };
    bits_of(thread, || call_polymorphic(thread, method, method.argument_positions().map(value).collect()))
}
