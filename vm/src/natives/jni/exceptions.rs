//! JNI's functions for exceptions.

use jni_sys::JNI_OK;

use crate::class::ClassRef;
use crate::heap::Local;
use crate::java::exceptions::Exception;
use crate::java::known::known;
use crate::natives::convert::{AnyResult, from_c_with_pending};
use crate::thread::Thread;
use crate::{Result, args, crash, events};

fn take_pending(thread: &Thread) -> Option<Local> {
    thread.check_pending().err().map(|thrown| thread.catch(thrown))
}

pub extern "C" fn pending(thread: &Thread) -> AnyResult {
    from_c_with_pending(thread, || Ok(take_pending(thread).inspect(|exception| _ = thread.throw_object(exception))))
}

pub extern "C" fn is_pending(thread: &Thread) -> AnyResult {
    from_c_with_pending(thread, || Ok(thread.check_pending().is_err()))
}

pub extern "C" fn clear(thread: &Thread) -> AnyResult {
    from_c_with_pending(thread, || {
        take_pending(thread);
        Ok(())
    })
}

pub extern "C" fn describe(thread: &Thread) -> AnyResult {
    from_c_with_pending(thread, || {
        if let Some(exception) = take_pending(thread) {
            lanner_host::streams::print_error(&format!("Exception in thread \"{}\" ", thread.name()));
            _ = thread.call_virtual(known().throwable, "printStackTrace", "()V", args![exception]);
        }
        take_pending(thread);
        Ok(())
    })
}

fn print_stack(thread: &Thread) -> Result<()> {
    let here = thread.construct(known().throwable, "()V", &[])?;
    let trace =
        thread.call_exact(known().throwable, "getStackTrace", "()[Ljava/lang/StackTraceElement;", args![here])?;
    for element in thread.non_null(trace.object())?.elements() {
        let text = thread.call_virtual(known().object, "toString", "()Ljava/lang/String;", args![element])?;
        events::print(&format!("\tat {}\n", thread.non_null(text.object())?.text()));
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
        events::print(&format!("FATAL ERROR in native method: {}\n", message.unwrap_or_default()));
        _ = print_stack(thread);
        crash::abort_without_report()
    }
}}
