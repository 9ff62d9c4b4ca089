//! The native methods that no library has, and those that are too hot for a JNI call.

mod continuations;
mod counters;
mod flight_recorder;
pub mod handles;
mod inflater;
mod instrument;
mod jit_tests;
mod lang;
mod management;
mod memory;
mod scopes;
mod stack_walker;
#[cfg(test)]
mod tests;
mod threads;
mod vectors;

pub use self::management::notifications::note_collection;
use super::convert::Builtin;
use super::{foreign, invoke};
use crate::base::release;
use crate::model::{Intrinsic, MethodRef, is_library_event};
use crate::runtime::{agents, class_snapshot};

pub fn find(method: MethodRef) -> Option<Builtin> {
    if !method.holder.is_boot() {
        return jit_tests::find(method);
    }
    let intrinsic = Intrinsic::of_native(&method);
    let find_named = |name| find_in_boot_class(method.holder.name(), name, method.descriptor(), intrinsic);
    find_named(method.name()).or_else(|| find_named(agents::name_before_wrapping(&method)?))
}

fn find_in_boot_class(class: &str, name: &str, descriptor: &str, intrinsic: Option<Intrinsic>) -> Option<Builtin> {
    match intrinsic {
        Some(
            Intrinsic::UnsafeGet { .. }
            | Intrinsic::UnsafePut { .. }
            | Intrinsic::CompareAndSet(_)
            | Intrinsic::CompareAndExchange(_),
        ) => {
            return Some(memory::access);
        }
        Some(Intrinsic::RawBits(_)) => return Some(invoke::raw_bits),
        Some(Intrinsic::ArrayCopy) => return Some(invoke::copy_array),
        _ => {}
    }
    let in_class = match class {
        "java/lang/Object" => lang::object,
        "java/lang/Class" => lang::class,
        "java/lang/System"
        | "java/lang/StrictMath"
        | "java/lang/String"
        | "jdk/internal/misc/VM"
        | "jdk/internal/reflect/Reflection" => lang::others,
        "java/lang/Thread" => threads::thread,
        "jdk/internal/vm/Continuation" => continuations::continuation,
        "java/lang/VirtualThread" => continuations::virtual_threads,
        "jdk/internal/vm/ThreadSnapshot" => continuations::thread_snapshot,
        "java/lang/reflect/Array" => lang::array,
        "java/lang/StackStreamFactory$AbstractStackWalker" => stack_walker::walker(descriptor),
        "java/lang/StackFrameInfo" | "java/lang/LiveStackFrameInfo" | "java/lang/StackTraceElement" => {
            stack_walker::frame
        }
        "java/lang/Throwable" => lang::throwable,
        "java/lang/ref/Reference" | "java/lang/ref/PhantomReference" => lang::reference,
        "java/lang/invoke/MethodHandle" if name == "linkToNative" => return Some(foreign::link_to_native),
        "java/lang/invoke/MethodHandle" => return Some(invoke::polymorphic),
        "java/lang/invoke/VarHandle" if release().refuses_reflected_var_handles => return Some(invoke::polymorphic),
        "java/lang/invoke/MethodHandleNatives" => handles::natives,
        "jdk/internal/foreign/abi/NativeEntryPoint" => foreign::entry_point,
        "jdk/internal/foreign/abi/UpcallLinker" | "jdk/internal/foreign/abi/UpcallStubs" => foreign::upcall_stubs,
        "jdk/internal/misc/Unsafe" => memory::unsafe_methods,
        "jdk/internal/misc/ScopedMemoryAccess" => scopes::scoped,
        "jdk/internal/vm/vector/VectorSupport" => vectors::support,
        "java/util/zip/Inflater" if class_snapshot::is_for_program() => inflater::inflater,
        "jdk/internal/perf/Perf" => counters::perf,
        "jdk/jfr/internal/JVM" => flight_recorder::recorder_methods,
        "jdk/internal/event/Event" | "jdk/jfr/Event" => flight_recorder::event,
        "sun/instrument/InstrumentationImpl" => instrument::instrumentation,
        "sun/management/VMManagementImpl" => management::runtime,
        "sun/management/ClassLoadingImpl" => management::class_loading,
        "sun/management/MemoryImpl" => management::memory::memory,
        "sun/management/MemoryPoolImpl" => management::memory::pool,
        "sun/management/MemoryManagerImpl" | "sun/management/GarbageCollectorImpl" => management::memory::manager,
        "com/sun/management/internal/GarbageCollectorExtImpl" => management::notifications::collector,
        "com/sun/management/internal/GcInfoBuilder" => management::notifications::info_builder,
        "com/sun/management/internal/DiagnosticCommandImpl" => management::diagnostics::commands,
        "com/sun/management/internal/HotSpotDiagnostic" => management::diagnostics::hot_spot,
        "com/sun/management/internal/Flag" => management::flags::flag,
        "sun/management/ThreadImpl" => management::threads::threads,
        _ if is_library_event(class) => flight_recorder::event_class,
        _ => return None,
    };
    in_class(name)
}
