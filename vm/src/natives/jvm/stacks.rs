//! What looks at the current thread's stack: traces and callers.

use crate::model::ClassRef;
use crate::object::Local;
use crate::observe::options;
use crate::runtime::{MakeArrays, MakeStrings, backtrace, null_message};
use crate::thread::{Activation, Thread, activations};

/// The frames of the methods that called the running native one.
fn callers(thread: &Thread) -> impl Iterator<Item = Activation> {
    activations(thread).skip(1).filter(|frame| !frame.method.is_plumbing())
}

jvm_functions! {
    fn JVM_FillInStackTrace(thread, throwable: Local) -> () {
        backtrace::fill_in(thread, &throwable)
    }

    fn JVM_GetExtendedNPEMessage(thread, exception: Local) -> Option<Local> {
        let origin = backtrace::origin_of(&exception).filter(|_| options::explains_null_pointers());
        origin.and_then(null_message::explain).map(|message| thread.new_string(&message)).transpose()
    }

    /// The caller of the method that asks.
    fn JVM_GetCallerClass(thread) -> Option<ClassRef> {
        Ok(activations(thread).skip(2).find(|frame| !frame.method.is_plumbing()).map(|frame| frame.method.holder))
    }

    fn JVM_GetClassContext(thread) -> Local {
        let classes: Vec<_> = callers(thread).filter(|frame| !frame.method.access.is_native()).map(|frame| frame.method.holder).collect();
        thread.new_class_array(classes)
    }

    fn JVM_LatestUserDefinedLoader(thread) -> Option<Local> {
        let mut classes = callers(thread).map(|frame| frame.method.holder);
        Ok(classes.find(|class| !class.loader.is_builtin() && !class.is_reflection_accessor()).and_then(|class| thread.global(&class.loader.object)))
    }
}
