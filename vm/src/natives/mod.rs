//! Native methods, and native code's ways back into the VM.
//!
//! - `builtin`: native methods that the VM implements itself, called without JNI.
//! - `jni`: the JNI function table.
//! - `jvm`: the `JVM_*` functions that the JDK's libraries import from `libjvm.so`, which this executable stands in for.

#[macro_use]
mod convert;
mod builtin;
pub mod jni;
mod jvm;
mod library;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lanner_classfile::{Kind, Type};
use once_cell::sync::OnceCell;

pub use jvm::old_verifier::verify_with_library;
pub use jvm::signals::{prepare as prepare_signals, start_dispatcher as start_signal_dispatcher};
pub use jvm::system::{nano_time, properties as system_properties, property as system_property};
pub use library::in_libjava;

use crate::Result;
use crate::class::MethodRef;
use crate::heap::Local;
use crate::interpreter::{self, Value};
use crate::jit::stubs::Arguments;
use crate::stack::{Frame, Role};
use crate::thread::{Thread, monitor};

/// What a native method runs.
#[derive(Default)]
pub struct Binding {
    builtin: OnceCell<Option<builtin::Builtin>>,
    /// The C function; 0 until it is registered or first called.
    function: AtomicUsize,
}

pub fn prepare_process() -> std::result::Result<(), String> {
    jvm::system::raise_file_limit();
    library::open_libjava()
}

/// # Safety
/// `arguments` holds the method's, at the top frame's `sp` or in free space.
pub unsafe fn invoke(thread: &Thread, method: MethodRef, arguments: *mut u64) -> Result<u64> {
    // SAFETY: the caller's promise. The frame makes the arguments roots.
    unsafe {
        let frame = thread.frames.push(Role::Native(method), arguments, method.argument_slots.into());
        interpreter::take_own_monitor(thread, frame, method);
        let result = match method.native.builtin.get_or_init(|| builtin::find(method)) {
            Some(builtin) => builtin(thread, method, arguments),
            None => call_c(thread, method, frame),
        };
        let result = result.and_then(|value| thread.check_lost_page().map(|()| value));
        monitor::exit_top(thread, frame.locks.get() as usize);
        thread.frames.pop(frame);
        result.map(|value| value.bits())
    }
}

/// # Safety
/// `frame` is the method's.
unsafe fn call_c(thread: &Thread, method: MethodRef, frame: &Frame) -> Result<Value> {
    if method.native.function.load(Relaxed) == 0 {
        method.native.function.store(library::find_native(thread, method)?, Relaxed);
    }
    let mut arguments = Arguments::default();
    arguments.push(Kind::Long, std::ptr::from_ref(thread) as u64);
    let class = method.access.is_static().then(|| method.holder.mirror());
    class.iter().for_each(|class| arguments.push(Kind::Ref, class.slot().as_ptr() as u64));
    let mark = thread.jni.mark();
    // SAFETY: a reference is passed as the address of its slot, which is a root while the frame lives.
    let result = unsafe {
        for (slot, kind) in method.argument_positions() {
            let slot = frame.locals.add(slot);
            arguments.push(kind, if kind == Kind::Ref && *slot != 0 { slot as u64 } else { *slot });
        }
        let function = method.native.function.load(Relaxed);
        thread.jni.is_outside.set(true);
        let bits = thread.in_native(|| arguments.call(thread, function, 0, method.result.map(Type::kind)));
        thread.jni.is_outside.set(false);
        thread.check_pending().map(|()| match method.result {
            Some(Type::Ref) => Value::Ref(Local::from_bits(jni::resolve(bits as usize))),
            Some(Type::Boolean) => (bits as u8 != 0).into(),
            other => Value::Bits(other.map_or(0, |ty| ty.narrow(bits))),
        })
    };
    thread.jni.release_to(mark);
    result
}
