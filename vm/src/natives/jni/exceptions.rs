//! JNI's functions for exceptions.

use jni_sys::JNI_OK;
use lanner_host::streams::print;

use crate::model::{ClassRef, Exception, known};
use crate::natives::convert::{AnyResult, Environment, from_c_with_pending};
use crate::object::{Local, args};
use crate::observe::crash;
use crate::runtime::{CallJava, Throw};
use crate::thread::{Result, Thread};

pub extern "C" fn pending(environment: Environment) -> AnyResult {
    let thread = environment.thread();
    from_c_with_pending(thread, || Ok(thread.pending.get(thread)))
}

pub extern "C" fn is_pending(environment: Environment) -> AnyResult {
    let thread = environment.thread();
    from_c_with_pending(thread, || Ok(thread.check_pending().is_err()))
}

pub extern "C" fn clear(environment: Environment) -> AnyResult {
    let thread = environment.thread();
    from_c_with_pending(thread, || {
        thread.take_pending();
        Ok(())
    })
}

pub extern "C" fn describe(environment: Environment) -> AnyResult {
    let thread = environment.thread();
    from_c_with_pending(thread, || {
        if let Some(exception) = thread.take_pending() {
            lanner_host::streams::print_error(&format!("Exception in thread \"{}\" ", thread.name()));
            _ = thread.call_virtual(known().throwable, "printStackTrace", "()V", args![exception]);
        }
        thread.take_pending();
        Ok(())
    })
}

fn print_stack(thread: &Thread) -> Result<()> {
    let here = thread.construct(known().throwable, "()V", &[])?;
    let trace =
        thread.call_exact(known().throwable, "getStackTrace", "()[Ljava/lang/StackTraceElement;", args![here])?;
    for element in thread.non_null(trace.object())?.elements() {
        let text = thread.call_virtual(known().object, "toString", "()Ljava/lang/String;", args![element])?;
        print(&format!("\tat {}\n", thread.non_null(text.object())?.text()));
    }
    Ok(())
}

c_functions! { #[inline(never)] {
    fn throw(thread, exception: Local) -> i32 {
        thread.throw_object(&exception);
        Ok(JNI_OK)
    }

    fn throw_new(thread, class: ClassRef, message: Option<String>) -> i32 {
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        match class.declared_method("<init>", descriptor) {
            Some(_) => thread.throw_new(class, message.as_deref()),
            None => {
                let parameter = message.map_or("", |_| "java.lang.String");
                thread.throw(Exception::NoSuchMethod, format_args!("{class}: method 'void <init>({parameter})' not found"))
            }
        };
        Ok(JNI_OK)
    }

    fn fatal_error(thread, message: Option<String>) -> () {
        print(&format!("FATAL ERROR in native method: {}\n", message.unwrap_or_default()));
        _ = print_stack(thread);
        crash::abort_without_report()
    }
}}
