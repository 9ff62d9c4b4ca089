//! The functions that are not implemented. Each names itself when it is called.

use crate::java::exceptions::Exception;
use crate::natives::convert::{AnyResult, from_c};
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

// Management, and agents.
missing! { JVM_GetManagement JVM_InitAgentProperties }

// The deprecated control of other threads.
missing! { JVM_StopThread JVM_SuspendThread JVM_ResumeThread }

// Class-data sharing, which the class library is told is off.
missing! {
    JVM_DefineArchivedModules JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_LogLambdaFormInvoker
    JVM_LookupLambdaProxyClassFromArchive JVM_RegisterLambdaProxyClassForArchiving
}

// The parts of `ConstantPool` that the class library does not use.
missing! {
    JVM_ConstantPoolGetClassAtIfLoaded JVM_ConstantPoolGetClassRefIndexAt JVM_ConstantPoolGetFieldAt
    JVM_ConstantPoolGetFieldAtIfLoaded JVM_ConstantPoolGetMemberRefInfoAt JVM_ConstantPoolGetMethodAt
    JVM_ConstantPoolGetMethodAtIfLoaded JVM_ConstantPoolGetNameAndTypeRefIndexAt JVM_ConstantPoolGetNameAndTypeRefInfoAt
    JVM_ConstantPoolGetTagAt
}
