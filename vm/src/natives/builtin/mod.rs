//! The native methods that no library has, and those that are too hot for a JNI call.

mod counters;
mod flight_recorder;
mod handles;
mod lang;
mod management;
mod memory;

use lanner_classfile::Type;

use crate::Result;
use crate::class::MethodRef;
use crate::interpreter::Value;
use crate::jit::intrinsics::Intrinsic;
use crate::thread::Thread;

pub(super) use handles::set_method;

/// # Safety
/// The pointer is to the method's argument slots, which are roots.
pub type Builtin = unsafe fn(&Thread, MethodRef, *mut u64) -> Result<Value>;

pub fn find(method: MethodRef) -> Option<Builtin> {
    if !method.holder.is_boot() {
        return None;
    }
    match method.intrinsic {
        Some(
            Intrinsic::UnsafeGet { .. }
            | Intrinsic::UnsafePut { .. }
            | Intrinsic::CompareAndSet(_)
            | Intrinsic::CompareAndExchange(_),
        ) => {
            return Some(memory::access);
        }
        // SAFETY: the method has one argument.
        Some(Intrinsic::RawBits(_)) => return Some(|_, _, slots| Ok(Value::Bits(unsafe { *slots }))),
        Some(Intrinsic::ArrayCopy) => return Some(lang::copy_array),
        _ => {}
    }
    let in_class = match method.holder.name {
        "java/lang/Object" => lang::object,
        "java/lang/Class" => lang::class,
        "java/lang/System"
        | "java/lang/Thread"
        | "java/lang/StrictMath"
        | "java/lang/reflect/Array"
        | "java/lang/String"
        | "jdk/internal/reflect/Reflection" => lang::others,
        "java/lang/Throwable" => lang::throwable,
        "java/lang/ref/Reference" | "java/lang/ref/PhantomReference" => lang::reference,
        "java/lang/invoke/MethodHandle" => return Some(handles::call_polymorphic),
        "java/lang/invoke/MethodHandleNatives" => handles::natives,
        "jdk/internal/misc/Unsafe" => memory::unsafe_methods,
        "jdk/internal/misc/ScopedMemoryAccess" => memory::scoped,
        "jdk/internal/perf/Perf" => counters::perf,
        "jdk/jfr/internal/JVM" => flight_recorder::recorder_methods,
        "jdk/internal/event/Event" | "jdk/jfr/Event" => flight_recorder::event,
        "sun/management/VMManagementImpl" => management::runtime,
        "sun/management/ClassLoadingImpl" => management::class_loading,
        "sun/management/MemoryImpl" => management::memory::memory,
        "sun/management/MemoryPoolImpl" => management::memory::pool,
        "sun/management/MemoryManagerImpl" | "sun/management/GarbageCollectorImpl" => management::memory::manager,
        "sun/management/ThreadImpl" => management::threads::threads,
        _ => return None,
    };
    in_class(method.name)
}

/// # Safety
/// `slots` holds the method's arguments.
unsafe fn argument_values(method: MethodRef, slots: *mut u64) -> Vec<Value> {
    // SAFETY: the caller's promise.
    method
        .argument_positions()
        .map(|(slot, kind)| unsafe { Value::from_slot(Some(Type::from(kind)), *slots.add(slot)) })
        .collect()
}
