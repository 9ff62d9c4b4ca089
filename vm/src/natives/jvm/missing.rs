//! The functions that are not implemented, or that nothing calls. Each names itself when it is called.

use once_cell::sync::Lazy;

use crate::base::fatal;
use crate::model::Exception;
use crate::natives::convert::{AnyResult, from_c};
use crate::runtime::Throw;
use crate::thread::{Role, Thread};

fn refuse(name: &str) -> AnyResult {
    let message = format!("{name} is not implemented in Lanner");
    let throw =
        |thread: &Thread| from_c(thread, || Err::<(), _>(thread.throw(Exception::UnsupportedOperation, &message)));
    Thread::in_native_code(throw).unwrap_or_else(|| fatal(&message))
}

macro_rules! missing {
    ($($name:ident)*) => {$(
        exported! { fn $name() -> AnyResult { refuse(stringify!($name)) } }
    )*};
}

exported! {
    /// The management libraries' table of functions. They ask only for its version; the beans that work are built in.
    fn JVM_GetManagement() -> *const usize {
        const VERSION_ENTRY: usize = 2;
        extern "C" fn version() -> i32 {
            0x2003_0000
        }
        extern "C" fn other() -> AnyResult {
            let caller = Thread::in_native_code(|thread| thread.frames.top().map(|frame| frame.role)).flatten();
            if let Some(Role::Native(method)) = caller { refuse(&method.to_string()) } else { refuse("JVM_GetManagement") }
        }
        static TABLE: Lazy<[usize; 64]> = Lazy::new(|| {
            std::array::from_fn(
                |index| if index == VERSION_ENTRY { version as *const () } else { other as *const () } as usize,
            )
        });
        TABLE.as_ptr()
    }
}

// Class-data sharing, which the class library is told is off.
missing! {
    JVM_DefineArchivedModules JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_LogLambdaFormInvoker
    JVM_LookupLambdaProxyClassFromArchive JVM_RegisterLambdaProxyClassForArchiving
}

// The libraries name these for native methods that are built in.
missing! {
    JVM_CallStackWalk JVM_CreateThreadSnapshot JVM_CurrentCarrierThread JVM_CurrentThread
    JVM_EnsureMaterializedForStackWalk_func JVM_ExpandStackFrameInfo JVM_FindScopedValueBindings
    JVM_GetNextThreadIdOffset JVM_GetStackTrace JVM_HoldsLock JVM_InitStackTraceElement JVM_InitStackTraceElementArray
    JVM_MoreStackWalk JVM_RegisterContinuationMethods JVM_ScopedValueCache JVM_SetCurrentThread JVM_SetScopedValueCache
    JVM_SetStackWalkContinuation JVM_Sleep JVM_SleepNanos JVM_TakeVirtualThreadListToUnblock
    JVM_VirtualThreadDisableSuspend JVM_VirtualThreadEnd JVM_VirtualThreadHideFrames JVM_VirtualThreadMount
    JVM_VirtualThreadPinnedEvent JVM_VirtualThreadStart JVM_VirtualThreadUnmount
}

// It is for `libinstrument.so`, whose work the VM does itself.
missing! { JVM_PrintWarningAtDynamicAgentLoad }
