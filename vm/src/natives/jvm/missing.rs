//! The functions that are not implemented. Each names itself when it is called.

use once_cell::sync::Lazy;

use crate::java::exceptions::Exception;
use crate::natives::convert::{AnyResult, from_c};
use crate::stack::Role;
use crate::thread::Thread;

fn refuse(name: &str) -> AnyResult {
    let message = format!("{name} is not implemented in Lanner");
    let Some(thread) = Thread::try_current() else { crate::fatal(message) };
    from_c(thread, || Err::<(), _>(thread.throw(Exception::UnsupportedOperation, message)))
}

macro_rules! missing {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> AnyResult {
            refuse(stringify!($name))
        }
    )*};
}

/// The management libraries' table of functions. They ask only for its version; the beans that work are built in.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement() -> *const usize {
    const VERSION_ENTRY: usize = 2;
    extern "C" fn version() -> i32 {
        0x2003_0000
    }
    extern "C" fn other() -> AnyResult {
        let caller = Thread::try_current().and_then(|thread| thread.frames.top()).map(|frame| frame.role);
        if let Some(Role::Native(method)) = caller { refuse(&method.to_string()) } else { refuse("JVM_GetManagement") }
    }
    static TABLE: Lazy<[usize; 64]> = Lazy::new(|| {
        std::array::from_fn(
            |index| if index == VERSION_ENTRY { version as *const () } else { other as *const () } as usize,
        )
    });
    TABLE.as_ptr()
}

// The deprecated control of other threads.
missing! { JVM_StopThread JVM_SuspendThread JVM_ResumeThread }

// Class-data sharing, which the class library is told is off.
missing! {
    JVM_DefineArchivedModules JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_LogLambdaFormInvoker
    JVM_LookupLambdaProxyClassFromArchive JVM_RegisterLambdaProxyClassForArchiving
}
